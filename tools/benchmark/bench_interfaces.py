"""Each feature through each interface, on a small and a large step, in milliseconds.

The command is timed as a whole process, which reads the step first. C++ is the part of that in the
library's calls for the feature, by --timing. Python starts from a parsed module. Each figure is the
lowest of three runs. The sections `speed`, `python`, `stablehlo`, `gpu` and `fit` have XLA beside them.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from tools.benchmark import wheel
from tools.benchmark.harness import HLO_OPT, best_figures, best_milliseconds, corpus, print_table

STEPS = ["field/ragged_experts.small.mlir", "field/keras_efficientnet_fp16.mlir"]
GPU = "gpu-h100"
ON_GPU = f"--platform={GPU}"
FIT = "fit{limit=LIMIT required=false}"

FEATURES: dict[str, tuple[list[str], Callable[[Any, str], object]]] = {
    "write HLO": (["-o", "FOLDER/out.hlo"], lambda module, _: module.to_text()),
    "write StableHLO": (["-o", "FOLDER/out.mlir"], lambda module, _: module.to_stablehlo()),
    "write a proto": (["-o", "FOLDER/out.pb"], lambda module, _: module.to_proto()),
    "`optimize`": (["--passes=optimize"], lambda module, _: module.copy().run_passes("optimize")),
    "`partition`": (
        ["--passes=partition"],
        lambda module, _: module.copy().run_passes("partition"),
    ),
    "finish for a TPU": (
        ["--platform=tpu-v5e"],
        lambda module, _: module.copy().compile("tpu-v5e"),
    ),
    "memory on a GPU": (
        [ON_GPU, "--stage=buffer-assignment"],
        lambda module, _: module.memory(GPU),
    ),
    "cost": ([ON_GPU, "--stage=cost"], lambda module, _: module.cost(GPU)),
    "communication": (
        [ON_GPU, "--stage=communication"],
        lambda module, _: module.communication(GPU),
    ),
    "the page": ([ON_GPU, "--stage=html"], lambda module, _: module.report(GPU)),
    "`fit`, to half the temporaries": (
        [f"--passes={FIT}"],
        lambda module, limit: module.copy().run_passes(FIT.replace("LIMIT", limit)),
    ),
}


def main() -> None:
    corpus()
    wheel.install()
    import hoist

    rows: list[list[object]] = [[name] for name in FEATURES]
    for step in map(corpus, STEPS):
        module = hoist.load(step)
        memory = module.memory(GPU)
        limit = str(memory["total_bytes"] - memory["temp_bytes"] // 2)
        for row, (flags, call) in zip(rows, FEATURES.values(), strict=True):
            writes = "-o" in flags
            with tempfile.TemporaryDirectory() as folder:
                words = [flag.replace("LIMIT", limit).replace("FOLDER", folder) for flag in flags]
                words += [] if writes else ["-o", os.devnull]
                [times] = best_figures([HLO_OPT, step, *words, "--timing"], repeats=3)
            row += [
                times["wall_ms"],
                times["print_ms" if writes else "job_ms"],
                best_milliseconds(partial(call, module, limit)),
            ]
    routes = [
        f"{size}: {way}" for size in ("small", "large") for way in ("command", "C++", "Python")
    ]
    print_table(["", *routes], rows)
