"""How much faster XLA's CPU back end runs a program after --passes=optimize.

Both versions are compiled and run by xla-oracle's own code, in turn, and the
medians compared. Seeds 0 and 1 set the scalars that pick the branch.
"""

import os
import statistics
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from tools.benchmark.harness import (
    HLO_OPT,
    alternating_medians,
    corpus,
    load_script,
    print_table,
    run,
    xla_oracle,
)

SEEDS = (0, 1)
SECONDS_A_SEED = 0.6
XLA_FLAG = "--xla_cpu_copy_insertion_use_region_analysis=true"


def write_own_programs(oracle: ModuleType, folder: Path) -> list[Path]:
    import jax

    from tools.benchmark.programs import PROGRAMS

    paths = []
    for name, make in PROGRAMS.items():
        function, arguments, donated = make()
        computation: Any = (
            jax.jit(function, donate_argnums=donated).lower(*arguments).compiler_ir("hlo")
        )
        paths.append(folder / f"{name}.hlo")
        paths[-1].write_text(oracle.full_text(computation.get_hlo_module()))
    return paths


def speedup(before: Any, after: Any, seed: int) -> tuple[float, float]:
    """Milliseconds before, and how many times faster after."""
    old, new = alternating_medians(
        lambda: before.run(seed)[0], lambda: after.run(seed)[0], SECONDS_A_SEED
    )
    return old * 1e3, old / new


def measure(oracle: ModuleType, path: Path, folder: Path) -> list[Any]:
    optimized = folder / "optimized.hlo"
    run(HLO_OPT, path, "--passes=optimize", "-o", optimized)
    before, after = (oracle.Program(str(each), False) for each in (path, optimized))
    same = not any(
        oracle.difference(x, y, None)
        for seed in SEEDS
        for x, y in zip(before.run(seed)[1], after.run(seed)[1], strict=True)
    )
    gains = [speedup(before, after, seed) for seed in SEEDS]
    temps = [
        each.executable.get_compiled_memory_stats().temp_size_in_bytes for each in (before, after)
    ]
    return [path.stem, gains[1][0], *(gain for _, gain in gains), *temps, "yes" if same else "NO"]


def gain_from_flag(path: Path) -> list[Any]:
    """XLA reads its flags once, so each side is a process of its own."""

    def milliseconds(flags: str) -> float:
        printed = run(
            "env", f"XLA_FLAGS={flags}", xla_oracle(), "run-time", path, "--seed=1", "--repeats=3"
        ).stdout
        return float(printed.split()[1].removeprefix("min_ms="))

    return [path.stem, milliseconds("") / milliseconds(XLA_FLAG)]


def main() -> None:
    import jax

    oracle = load_script(xla_oracle().with_name("xla_oracle.py"))
    wanted = os.environ.get("HOIST_PROGRAMS", "").split()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        own = write_own_programs(oracle, folder)
        jax.config.update("jax_enable_x64", True)
        # Programs with tokens or callbacks cannot run outside JAX.
        others = [
            path
            for path in sorted(corpus("jax").glob("*.hlo"))
            if ".opt." not in path.name
            and "callback" not in path.read_text()
            and "token[]" not in path.read_text()
        ]
        twins = ("cond_expensive_operand", "while_cond_rare_update")
        chosen = [
            path
            for path in others
            if " conditional(" in path.read_text() and path.stem not in twins
        ]
        groups = {
            "Rewrites known to pay": [
                corpus(f"wins/{stem}.before.hlo")
                for stem in ("sink_expensive_operand", "rare_update_in_loop")
            ],
            "The corpus's other programs with conditionals": chosen,
            "Our own programs": own,
            "Programs without a conditional": [
                path for path in others if path not in chosen and path.stem not in twins
            ],
        }
        for title, paths in groups.items():
            rows = [
                measure(oracle, path, folder)
                for path in paths
                if not wanted or any(word in path.stem for word in wanted)
            ]
            if not rows:
                continue
            mean = statistics.geometric_mean(gain for row in rows for gain in row[2:4])
            print(f"{title}: geometric mean {mean:.2f}\n")
            print_table(
                [
                    "program",
                    "XLA alone, ms",
                    "gain, seed 0",
                    "gain, seed 1",
                    "temporary bytes before",
                    "after",
                    "same results",
                ],
                rows,
            )
        if not wanted:
            print(f"What XLA gains by itself from {XLA_FLAG}, where copies are the cost:\n")
            copying = [path for path in own if path.stem in ("expert_statistics", "replay_buffer")]
            print_table(
                ["program", "gain"],
                map(gain_from_flag, [corpus("wins/rare_update_in_loop.before.hlo"), *copying]),
            )
