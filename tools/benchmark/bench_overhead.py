"""What hoist.jax.jit, with its default passes, adds to lowering and compiling, and to a call.

The steps are the corpus's, on the CPU. Each time is the lowest of alternating runs. XLA's own time
varies by more than Hoist takes, so Hoist's work is also timed alone.
"""

import time
import timeit
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from tools.benchmark import wheel
from tools.benchmark.harness import best_milliseconds, corpus, load_script, print_table

RUNS = 3


def steps_with(jit: Callable[..., Any]) -> dict[str, Callable[[bool], Any]]:
    import jax

    steps = load_script(corpus("make_steps.py"))
    vars(steps)["jax"] = SimpleNamespace(**vars(jax) | {"jit": jit})
    return dict(steps.STEPS)


def compile_seconds(make: Callable[[bool], Any]) -> float:
    import jax

    jax.clear_caches()
    jitted, arguments = make(False)
    start = time.perf_counter()
    jitted.lower(*arguments).compile()
    return time.perf_counter() - start


def own_seconds(make: Callable[[bool], Any]) -> float:
    import jax

    from hoist._jax_hook import Options, _compile_with

    jitted, arguments = make(False)
    module = jitted.lower(*arguments).compiler_ir("stablehlo")
    backend = jax.devices()[0].client

    def work() -> object:
        return _compile_with(Options(), backend, module, [], lambda _: None)

    return best_milliseconds(work) / 1e3


def call_microseconds(jit: Callable[..., Any]) -> float:
    import jax

    function, x = jit(lambda x: x + 1), jax.numpy.ones(8)
    function(x)
    return min(timeit.repeat(lambda: function(x), number=1000, repeat=20)) * 1e3


def main() -> None:
    corpus()
    wheel.install()
    import jax

    import hoist.jax

    warnings.simplefilter("error", hoist.HoistWarning)
    theirs, ours = steps_with(jax.jit), steps_with(hoist.jax.jit)
    rows: list[list[object]] = []
    for name in theirs:
        jax.config.update("jax_use_shardy_partitioner", not name.endswith("_gspmd"))
        times = [(compile_seconds(theirs[name]), compile_seconds(ours[name])) for _ in range(RUNS)]
        old, new = map(min, zip(*times, strict=True))
        rows.append([name, old, new / old, f"{own_seconds(theirs[name]) / old:.1%}"])
    jax.config.update("jax_use_shardy_partitioner", True)
    print_table(["step", "jax.jit, s", "hoist.jax.jit over that", "Hoist's own work"], rows)
    calls = [call_microseconds(jit) for jit in (jax.jit, hoist.jax.jit)]
    print_table(["a later call through jax.jit, µs", "through hoist.jax.jit"], [calls])
