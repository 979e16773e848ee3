"""What ten times the input costs.

Each shape runs at a tenth of its size and at its full size. Time is the whole
process's and memory its peak, each the lowest of five alternating runs.
"""

import os
import tempfile
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, Skipped, best_figures, print_table, run
from tools.benchmark.stress import SHAPES, Stress


def command_for(stress: Stress, size: int, folder: Path) -> list[str | Path]:
    text, path = folder / f"{size}.hlo", folder / f"{size}{stress.suffix}"
    text.write_text(stress.make(size))
    if path != text:
        run(HLO_OPT, text, "-o", path)
    return [HLO_OPT, path, *stress.flags.split(), "--timing", "-o", os.devnull]


def main() -> None:
    rows: list[list[object]] = []
    for name, stress in SHAPES.items():
        sizes = (stress.size // 10, stress.size)
        with tempfile.TemporaryDirectory() as folder:
            try:
                small, full = best_figures(*(command_for(stress, n, Path(folder)) for n in sizes))
            except Skipped as reason:
                print(f"{name}: skipped, {reason}.\n")
                continue
        figures = [round(full["wall_ms"]), round(full["peak_kib"] / 1024)]
        ratios = [full[key] / small[key] for key in ("wall_ms", "peak_kib")]
        rows.append([name, f"`{stress.flags}`", stress.size, *figures, *ratios])
    growths = ["time over a tenth's", "memory over a tenth's"]
    print_table(["shape", "job", "size", "ms", "MiB", *growths], rows)
