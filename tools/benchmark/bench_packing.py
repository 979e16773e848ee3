"""hlo-pack on hard problems that fit in 1,048,576 bytes, and on long made-up training steps.

MiniMalloc is timed beside it if HOIST_MINIMALLOC names its binary.
"""

import os
import random
import re
import tempfile
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, run

HLO_PACK = HLO_OPT.with_name("hlo-pack")
CAPACITY = 1 << 20


def hard_problems(scratch: Path) -> None:
    peer = os.environ.get("HOIST_MINIMALLOC")
    output = scratch / "packed.csv"
    rows: list[list[object]] = []
    totals = [0.0, 0.0] if peer else [0.0]
    for path in sorted(corpus("packing").glob("*.csv")):
        commands = [[str(HLO_PACK), str(path), f"--capacity={CAPACITY}", f"--o={output}"]]
        if peer:
            commands.append(
                [peer, f"--input={path}", f"--capacity={CAPACITY}", f"--output={output}"]
            )
        times = [best["wall_ms"] for best in best_figures(*commands, repeats=1 if peer else 3)]
        totals = [total + time for total, time in zip(totals, times, strict=True)]
        rows.append([path.name, len(path.read_text().splitlines()) - 1, *times])
    header = ["problem", "buffers", "hlo-pack ms", *(["MiniMalloc ms"] if peer else [])]
    print_table(header, [*rows, ["all", "", *totals]])


def training_step(count: int) -> str:
    """Activations that are freed roughly in reverse, among short-lived values."""
    draw = random.Random(count)
    lines = ["id,lower,upper,size"]
    for time in range(count):
        kept = time < count // 2 and draw.randrange(8) == 0
        end = count - time + draw.randrange(200) if kept else time + draw.randint(1, 30)
        lines.append(f"{time},{time},{end},{draw.randint(1, 3) << draw.randint(6, 24)}")
    return "\n".join(lines)


def long_problems(scratch: Path) -> None:
    rows = []
    for count in (30_000, 1_000_000):
        path = scratch / "step.csv"
        path.write_text(training_step(count))
        command = [str(HLO_PACK), str(path), "--effort=1", f"--o={scratch / 'packed.csv'}"]
        _, height, bound = map(int, re.findall(r"\d+", run(*command).stderr))
        time = best_figures(command, repeats=3)[0]["wall_ms"]
        rows.append([count, 100 * (height / bound - 1), time])
    print_table(["buffers", "% over the bound", "ms with reading and writing"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        long_problems(Path(folder))
        hard_problems(Path(folder))
