"""hoist.jax.report."""

from collections.abc import Callable
from typing import Any

import jax

from hoist import _jax_hook
from hoist._module import Report
from hoist._read import parse


def report(
    fun: Callable[..., Any], /, *args: Any, platform: str | None = None, **kwargs: Any
) -> Report:
    """The page of memory, cost and communication for fun(*args, **kwargs).

    With a `platform`, such as "gpu-h100", it is for that chip, which need not be
    present. Without one it is of the module after `optimize`, and has no times.
    `fun` may be jitted already, which is how to give it static or donated arguments.
    """
    jitted: Any = fun if hasattr(fun, "lower") else jax.jit(fun)
    if platform is None:
        passes = _jax_hook.default_passes(jax.default_backend())
        return parse(jitted.lower(*args, **kwargs)).report(passes=passes)
    # Some ops are lowered differently for each kind of chip.
    family = platform.lower().partition("-")[0]
    kind = {"tpu": "tpu", "gpu": "cuda", "cuda": "cuda"}.get(family, "cpu")
    lowered = jitted.trace(*args, **kwargs).lower(lowering_platforms=(kind,))
    return parse(lowered).report(platform)
