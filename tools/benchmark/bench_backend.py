"""The whole TPU job on each model, and what fusion saves."""

import tempfile
from pathlib import Path

from tools.benchmark.harness import (
    HLO_OPT,
    best_figures,
    corpus,
    figures,
    print_table,
    run,
    xla_peer,
)

# As near as XLA comes without a TPU: it has no layouts and no fusion to do here.
XLA_STEPS = ["verify", "simplify", "copy-insertion", "schedule", "assign"]
TARGET_PASSES = ["layout-assignment", "fusion", "reshapes-to-bitcasts"]
GIB = 2**30


def bytes_accessed(module: Path) -> float:
    return figures(run(xla_peer(), "cost", module).stdout)["bytes_accessed"]


def milliseconds(timings: dict[str, float]) -> float:
    return sum(value for name, value in timings.items() if name != "wall_ms" and "_ms" in name)


def main() -> None:
    times: list[list[object]] = []
    traffic: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.hlo")
        for model in sorted(corpus("models").glob("*.hlo")):
            ours, theirs = best_figures(
                [HLO_OPT, model, "--platform=tpu-v5e", "--timing", "-o", output],
                [xla_peer(), "time", model, *XLA_STEPS],
                repeats=3,
            )
            target = sum(ours[f"{name}_ms"] for name in TARGET_PASSES)
            xla = milliseconds(theirs)
            times.append([model.stem, ours["wall_ms"], target, xla, xla / ours["wall_ms"]])
            before, after = bytes_accessed(model), bytes_accessed(output)
            traffic.append([model.stem, before / GIB, after / GIB, before / after])
    print_table(["model", "whole job, ms", "layouts and fusion, ms", "XLA, ms", "speed-up"], times)
    print_table(["model", "GiB moved, as XLA counts", "after", "ratio"], traffic)
