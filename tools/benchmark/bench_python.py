"""The Python package against jaxlib's HloModule, in one process.

Each figure is jaxlib's time over Hoist's: the median of alternating runs. Hoist verifies what it
reads, as it does by default, and jaxlib does not.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from tools.benchmark import wheel
from tools.benchmark.harness import alternating_medians, corpus, print_table

MODULES = [
    "jax/convnet_train",
    "jax/transformer_adam",
    "models/llama31_405b_bf16_64x8",
    "steps/resnet",
    "steps/decoder_one_chip",
    "models/llama31_8b_bf16_1x8",
]
SECONDS_A_PAIR = 0.4


def ratio(theirs: Callable[[], object], ours: Callable[[], object]) -> float:
    def seconds(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        result = action()
        took = time.perf_counter() - start
        del result  # Freeing is not timed.
        return took

    old, new = alternating_medians(partial(seconds, theirs), partial(seconds, ours), SECONDS_A_PAIR)
    return old / new


def walk_theirs(module: Any) -> list[object]:
    return [(i.name, i.opcode) for c in module.computations() for i in c.instructions()]


def walk_ours(module: Any) -> list[object]:
    return [(i.name, i.opcode) for c in module.computations for i in c.instructions]


def main() -> None:
    corpus()
    wheel.install()
    from jaxlib import _hlo

    import hoist

    from_proto = _hlo.HloModule.from_serialized_hlo_module_proto
    rows: list[list[Any]] = []
    for name in MODULES:
        text = corpus(f"{name}.hlo").read_text()
        theirs = _hlo.hlo_module_from_text(text)
        proto = theirs.as_serialized_hlo_module_proto()
        ours = hoist.parse(proto)
        pairs: list[tuple[Callable[[], object], Callable[[], object]]] = [
            (partial(_hlo.hlo_module_from_text, text), partial(hoist.parse, text)),
            (partial(_hlo.hlo_module_from_text, text), partial(hoist.parse, text, verify=False)),
            (theirs.to_string, ours.to_text),
            (partial(from_proto, proto), partial(hoist.parse, proto)),
            (theirs.as_serialized_hlo_module_proto, ours.to_proto),
            (partial(walk_theirs, theirs), partial(walk_ours, ours)),
        ]
        rows.append([name.split("/")[1], ours.instruction_count, *(ratio(*two) for two in pairs)])
    medians = [statistics.median(column) for column in list(zip(*rows, strict=True))[2:]]
    jobs = [
        "parse text",
        "without verifying",
        "print text",
        "read a proto",
        "write a proto",
        "walk",
    ]
    print_table(["module", "instructions", *jobs], [*rows, ["median", "", *medians]])
