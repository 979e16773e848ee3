"""The simplifier against XLA's: instructions left, and time, on each model dump."""

import re
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, run, xla_peer

INSTRUCTION = re.compile(r"^  \S.* = ", re.MULTILINE)


def instructions_after(path: Path, passes: str) -> int:
    return len(INSTRUCTION.findall(run(HLO_OPT, path, f"--passes={passes}").stdout))


def main() -> None:
    rows = []
    for path in sorted(corpus("models").glob("*.hlo")):
        ours, theirs = best_figures(
            [HLO_OPT, path, "--passes=simplify", "--timing", "-o", "/dev/null"],
            [xla_peer(), "time", path, "simplify"],
        )
        rows.append(
            [
                path.stem,
                int(theirs["instructions"]),
                int(theirs["instructions_after"]),
                instructions_after(path, "simplify"),
                instructions_after(path, "simplify{fast-math=true}"),
                theirs["simplify_ms"],
                ours["simplify_ms"],
                theirs["simplify_ms"] / ours["simplify_ms"],
            ]
        )
    print_table(
        ["model", "before", "XLA", "exact", "fast math", "XLA ms", "Hoist ms", "speed-up"], rows
    )
