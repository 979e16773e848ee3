"""Reading StableHLO, against MLIR's own parser and against jaxlib's conversion to HLO.

Each figure is the lowest of several alternating runs, and each ratio is jaxlib's over Hoist's.
"""

import os
from functools import partial
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, best_milliseconds, corpus, print_table

STEPS = ["steps/decoder_data_parallel", "steps/serving", "field/keras_efficientnet_fp16"]
TURNS = 15


def main() -> None:
    from jax.interpreters.mlir import make_ir_context
    from jaxlib import _jax
    from jaxlib.mlir import ir

    convert = partial(
        _jax.mlir.mlir_module_to_xla_computation, use_tuple_args=False, return_tuple=False
    )
    rows: list[list[object]] = []
    for step in STEPS:
        path = corpus(f"{step}.mlir")
        text = path.read_text()
        command: list[str | Path] = [HLO_OPT, path, "--timing", "-o", os.devnull]
        parse = partial(ir.Module.parse, text, make_ir_context())
        turns = [
            (
                best_figures(command, repeats=1)[0]["parse_ms"],
                best_milliseconds(parse, repeats=1),
                best_milliseconds(partial(convert, text), repeats=1),
            )
            for _ in range(TURNS)
        ]
        ours, parsed, converted = map(min, zip(*turns, strict=True))
        rows.append([path.stem, ours, parsed, parsed / ours, converted, converted / ours])
    print_table(["step", "Hoist, ms", "MLIR, ms", "ratio", "to HLO, ms", "ratio"], rows)
