"""Runs Hoist between JAX's lowering and XLA's compiler.

JAX's public hook is called only after fusion and copy insertion, too late for
these rewrites. So the function that hands a module to XLA is wrapped, once. It
passes every module straight on, but for those whose name carries a mark from
hoist.jax.jit. Everything before that point (pytrees, static arguments, dispatch)
and after it (the persistent cache) stays JAX's own.
"""

import contextlib
import functools
import inspect
import itertools
import re
import warnings
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from hoist._module import HoistWarning, Passes
from hoist._read import parse, stablehlo_to_proto

_MARK = re.compile(r"_hoist(\d+)")
# The trip through HLO keeps these in another form. It loses the other attributes
# of arguments and results, such as donation and memory kinds.
_CARRIED = {"sdy.sharding", "mhlo.sharding", "tf.aliasing_output"}


@dataclass(eq=False)
class Request:
    name: str
    passes: Passes | None
    schedule: bool
    warned: bool = False


_requests: weakref.WeakValueDictionary[int, Request] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def register(request: Request) -> str:
    """Returns the name to give the function."""
    number = next(_numbers)
    _requests[number] = request
    return f"{request.name}_hoist{number}"


def default_passes(platform: str) -> str:
    return f"optimize{{target={platform if platform in ('cpu', 'tpu') else 'gpu'}}}"


def _restore_attributes(original: Any, converted: Any) -> None:
    from jaxlib.mlir import ir

    for name in original.operation.attributes:
        if name not in converted.operation.attributes:
            converted.operation.attributes[name] = original.operation.attributes[name]
    old, new = (ir.SymbolTable(module.operation)["main"] for module in (original, converted))
    if old.attributes["function_type"] != new.attributes["function_type"]:
        raise NotImplementedError("its signature does not survive the trip through HLO")
    for key in ("arg_attrs", "res_attrs"):
        if key not in old.attributes:
            continue
        before: Any = old.attributes[key]
        after: Any = new.attributes[key] if key in new.attributes else [[]] * len(before)
        merged = [
            {each.name: each.attr for each in lost if each.name not in _CARRIED}
            | {each.name: each.attr for each in kept}
            for lost, kept in zip(before, after, strict=True)
        ]
        new.attributes[key] = ir.ArrayAttr.get([ir.DictAttr.get(each) for each in merged])


def _drop_gspmd_results(module: Any) -> None:
    """Shardy's shardings come back from HLO with GSPMD's beside them. One of those on
    a function's result makes XLA take the whole module for GSPMD's."""
    from jaxlib.mlir import ir

    for function in module.body.operations:
        if "res_attrs" in function.attributes:
            kept = [
                {each.name: each.attr for each in result if each.name != "mhlo.sharding"}
                for result in function.attributes["res_attrs"]
            ]
            function.attributes["res_attrs"] = ir.ArrayAttr.get(
                [ir.DictAttr.get(each) for each in kept]
            )


def _optimize(request: Request, platform: str, original: Any) -> Any:
    from jaxlib import _hlo, _jax
    from jaxlib.mlir import ir

    module = parse(stablehlo_to_proto(original.operation.get_asm(enable_debug_info=True)))
    module.run_passes(default_passes(platform) if request.passes is None else request.passes)
    text = _jax.mlir.xla_computation_to_mlir_module(_hlo.XlaComputation(module.to_proto()))
    with original.context, ir.Location.unknown():
        converted = ir.Module.parse(text)
        _restore_attributes(original, converted)
        if any(each.operation.name == "sdy.mesh" for each in original.body.operations):
            _drop_gspmd_results(converted)
        # The mark differs between runs, and must not reach the persistent cache's key.
        name = _MARK.sub("", ir.StringAttr(original.operation.attributes["sym_name"]).value)
        converted.operation.attributes["sym_name"] = ir.StringAttr.get(
            name + ("_scheduled" if request.schedule else "")
        )
    return converted


def _reschedule(proto: bytes) -> bytes | None:
    module = parse(proto)
    # Returning any bytes makes jaxlib drop donation.
    if not module.name.endswith("_scheduled") or module._native.donates:
        return None
    before = module.memory()["total_bytes"]
    module.run_passes("hlo-memory-scheduler")
    return module.to_proto() if module.memory()["total_bytes"] < before else None


@contextlib.contextmanager
def _scheduling(platform: str) -> Iterator[None]:
    from jax.extend import xla

    stage = xla.PipelineStage.POST_SCHEDULER
    xla.register_hlo_module_transformation(
        _reschedule, name="hoist", stage=stage, platforms=platform
    )
    try:
        yield
    finally:
        xla.clear_hlo_module_transformation("hoist", stage, platform)


def _compile(
    original: Callable[..., Any], backend: Any, computation: Any, *args: Any, **kwargs: Any
) -> Any:
    marks = _MARK.findall(str(computation.operation.attributes["sym_name"]))
    request = _requests.get(int(marks[-1])) if marks else None
    if request is not None:
        try:
            optimized = _optimize(request, backend.platform, computation)
            with _scheduling(backend.platform) if request.schedule else contextlib.nullcontext():
                return original(backend, optimized, *args, **kwargs)
        except Exception as error:  # Whatever went wrong, the user's program must run.
            if not request.warned:
                request.warned = True
                warnings.warn(
                    f"{request.name} is compiled by plain jax.jit: {error}",
                    HoistWarning,
                    stacklevel=2,
                )
    return original(backend, computation, *args, **kwargs)


@functools.cache
def install() -> str | None:
    """Returns what is in the way, if anything is."""
    from jax._src import compiler

    original = getattr(compiler, "compile_or_get_cached", None)
    if original is None or list(inspect.signature(original).parameters)[:2] != [
        "backend",
        "computation",
    ]:
        return "this version of JAX does not compile as 0.10.2 does"
    vars(compiler)["compile_or_get_cached"] = functools.wraps(original)(
        functools.partial(_compile, original)
    )
    return None
