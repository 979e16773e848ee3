"""How much faster hoist.jax.jit is than jax.jit, from plain Python source, on the usual path."""

import time
import warnings
from typing import Any

from tools.benchmark import wheel
from tools.benchmark.harness import alternating_medians, print_table

SECONDS_A_PROGRAM = 0.8


def compare(theirs: Any, ours: Any, arguments: tuple[Any, ...]) -> list[float]:
    import jax

    def seconds(function: Any) -> float:
        # Fresh copies, since some are donated.
        copies = jax.block_until_ready(jax.tree.map(jax.numpy.copy, arguments))
        start = time.perf_counter()
        jax.block_until_ready(function(*copies))
        return time.perf_counter() - start

    old, new = alternating_medians(
        lambda: seconds(theirs), lambda: seconds(ours), SECONDS_A_PROGRAM
    )
    return [old * 1e3, new * 1e3, old / new]


def main() -> None:
    wheel.install()
    import jax

    import hoist.jax
    from tools.benchmark.programs import PROGRAMS

    warnings.simplefilter("error", hoist.HoistWarning)
    rows: list[list[object]] = []
    with jax.enable_x64(False):
        for name, make in PROGRAMS.items():
            function, arguments, donated = make()
            theirs, ours = (
                jit(function, donate_argnums=donated) for jit in (jax.jit, hoist.jax.jit)
            )
            rows.append([name, *compare(theirs, ours, arguments)])
    print_table(["program", "jax.jit, ms", "hoist.jax.jit, ms", "gain"], rows)
