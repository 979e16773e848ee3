"""The evaluator against XLA's, on the JAX programs that both run.

Both get the same arguments. A time is that of the whole process, less that of a run
which only reads and verifies the module, so that XLA's start-up does not count.
"""

import math
import tempfile
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, run, xla_peer


def main() -> None:
    rows: list[tuple[str, float, float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        arguments = Path(folder, "arguments")
        for path in sorted(corpus("jax").glob("*.hlo")):
            if path.name.endswith(".opt.hlo"):
                continue
            values = run(xla_peer(), "eval", path, check=False)
            if values.returncode:
                continue
            arguments.write_text("".join(values.stdout.splitlines(keepends=True)[:-1]))
            command: list[str | Path] = [HLO_OPT, path, "--stage=value", f"--arguments={arguments}"]
            if run(*command, check=False).returncode:
                print(f"XLA runs {path.stem}, but Hoist does not.")
                continue
            ours, theirs, start_up = best_figures(
                command, [xla_peer(), "eval", path], [xla_peer(), "check", path], repeats=2
            )
            xla_ms = max(theirs["wall_ms"] - start_up["wall_ms"], 0.01)
            rows.append((path.stem, xla_ms, ours["wall_ms"], xla_ms / ours["wall_ms"]))
    print_table(["program", "XLA ms", "Hoist ms", "XLA / Hoist"], rows)
    mean = math.exp(sum(math.log(row[3]) for row in rows) / len(rows))
    print(f"Geometric mean of the ratios: {mean:.1f}")
