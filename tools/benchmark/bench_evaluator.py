"""The evaluator against XLA's, on the JAX programs that both run.

Both get the same arguments, and times are those of the whole process. XLA's start-up,
which is most of its time on a small program, is shown as a run that only verifies.
"""

import statistics
import tempfile
import time
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, run, xla_peer

SLOW_MS = 2000  # XLA runs a program that takes longer only once.


def main() -> None:
    rows: list[tuple[str, float, float, float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        arguments = Path(folder, "arguments")
        for path in sorted(corpus("jax").glob("*.hlo")):
            if path.name.endswith(".opt.hlo"):
                continue
            start = time.perf_counter()
            values = run(xla_peer(), "eval", path, check=False)
            first_ms = (time.perf_counter() - start) * 1e3
            if values.returncode:
                continue
            arguments.write_text("".join(values.stdout.splitlines(keepends=True)[:-1]))
            command: list[str | Path] = [HLO_OPT, path, "--stage=value", f"--arguments={arguments}"]
            if run(*command, check=False).returncode:
                print(f"XLA runs {path.stem}, but Hoist does not.")
                continue
            ours, start_up = best_figures(command, [xla_peer(), "check", path], repeats=3)
            if first_ms < SLOW_MS:
                (again,) = best_figures([xla_peer(), "eval", path], repeats=2)
                first_ms = min(first_ms, again["wall_ms"])
            ratio = first_ms / ours["wall_ms"]
            rows.append((path.stem, first_ms, start_up["wall_ms"], ours["wall_ms"], ratio))
    print_table(["program", "XLA ms", "of which start-up", "Hoist ms", "XLA / Hoist"], rows)
    mean = statistics.geometric_mean(row[-1] for row in rows)
    print(f"Geometric mean of the ratios: {mean:.1f}")
