"""The memory that we predict for an H100 and the time that takes, against XLA's GPU compiler.

Our time is the whole process's, the lowest of three runs. XLA's is its compile alone.
"""

import json
import os
import tempfile
from pathlib import Path
from statistics import geometric_mean

from tools.benchmark.harness import (
    HLO_OPT,
    best_figures,
    corpus,
    figures,
    print_table,
    run,
    xla_gpu,
)

PLATFORM = "--platform=gpu-h100"
MIB = 2**20
# It points into the process that lowered it, so XLA cannot compile the file.
NOT_COMPILED = "cudnn_attention_fsdp"


def steps() -> list[Path]:
    found = [path for folder in ("steps", "field") for path in corpus(folder).glob("*.mlir")]
    whole = [path for path in found if ".small" not in path.name and path.stem != NOT_COMPILED]
    return [*sorted(whole), corpus("models/maxtext_train_step.hlo")]


def plan(module: Path, *flags: str) -> dict[str, int]:
    totals: dict[str, int] = json.loads(
        run(HLO_OPT, module, "--stage=buffer-assignment", "--json", *flags).stdout
    )
    return totals


def main() -> None:
    rows: list[list[object]] = []
    of_finished: list[list[object]] = []
    sooner, by_order = [], []
    with tempfile.TemporaryDirectory() as folder:
        finished = Path(folder, "finished.hlo")
        for step in steps():
            xla = figures(run(xla_gpu(), step, "-o", finished).stdout)
            ours = plan(step, PLATFORM)
            [timing] = best_figures([HLO_OPT, step, PLATFORM, "-o", os.devnull], repeats=3)
            sooner.append(xla["compile_seconds"] * 1e3 / timing["wall_ms"])
            row: list[object] = [step.stem]
            for key in ("total_bytes", "temp_bytes"):
                row += [round(xla[key] / MIB), ours[key] / xla[key]]
            rows.append([*row, xla["compile_seconds"], round(timing["wall_ms"]), round(sooner[-1])])

            as_given = plan(finished)["temp_bytes"]
            by_order.append(
                plan(finished, "--passes=hlo-memory-scheduler")["temp_bytes"] / as_given
            )
            of_finished.append([step.stem, as_given / xla["temp_bytes"], by_order[-1]])
    sizes = ["XLA's total, MiB", "ours over it", "XLA's temporaries, MiB", "ours over them"]
    print_table(
        ["step", *sizes, "XLA, s", "ours, ms", "times sooner"],
        [*rows, ["geometric mean", *[""] * 6, round(geometric_mean(sooner))]],
    )
    print_table(
        ["XLA's finished module", "our plan's temporaries over XLA's", "our order over XLA's"],
        [*of_finished, ["geometric mean", "", geometric_mean(by_order)]],
    )
