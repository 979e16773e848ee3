"""What ten times the input costs, for the whole --platform=tpu-v5e job.

Each shape runs at a tenth of its size and at its full size. Time is the whole
process's and memory its peak, each the lowest of three runs.
"""

import os
import tempfile
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, Skipped, best_figures, print_table
from tools.benchmark.stress import SHAPES


def main() -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stress.hlo")
        for name, (make, size) in SHAPES.items():
            costs = []
            try:
                for scaled in (size // 10, size):
                    path.write_text(make(scaled))
                    [best] = best_figures(
                        [HLO_OPT, path, "--platform=tpu-v5e", "--timing", "-o", os.devnull],
                        repeats=3,
                    )
                    costs.append((best["wall_ms"], best["peak_kib"] / 1024))
            except Skipped as reason:
                print(f"{name}: skipped, {reason}.\n")
                continue
            (small_ms, small_mib), (ms, mib) = costs
            rows.append([name, size, round(ms), round(mib), ms / small_ms, mib / small_mib])
    print_table(
        ["shape", "size", "ms", "MiB", "time over a tenth's", "memory over a tenth's"], rows
    )
