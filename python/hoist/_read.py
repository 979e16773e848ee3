"""Gets a Module from text, protos, files and JAX's objects."""

import os
import re
from typing import Any

from hoist import _native
from hoist._module import Module, pass_on

_MLIR_START = re.compile(r"\s*(#\w+ = |module\b.*\{|func\.func )")
_MLIR_BYTECODE = b"ML\xefR"


def _read(contents: bytes | None, name: str, module: str | None, verify: bool) -> Module:
    native, messages = _native.load(contents, name, module or "")
    pass_on(messages)
    result = Module(native)
    if verify:
        result.verify()
    return result


def stablehlo_to_proto(source: str | bytes, *, tuple_arguments: bool = False) -> bytes:
    try:
        from jaxlib import _jax
    except ImportError as error:
        raise _native.Error("this is StableHLO, and reading it takes jaxlib") from error
    try:
        computation = _jax.mlir.mlir_module_to_xla_computation(
            source, use_tuple_args=tuple_arguments, return_tuple=False
        )
    except RuntimeError as error:
        raise _native.Error(f"jaxlib cannot read this StableHLO: {error}") from error
    return bytes(computation.as_serialized_hlo_module_proto())


def _unwrap(source: Any) -> str | bytes:
    if isinstance(source, str | bytes):
        return source
    if hasattr(source, "compiler_ir"):  # jax.stages.Lowered
        source = source.compiler_ir("hlo")
    elif hasattr(source, "runtime_executable"):  # jax.stages.Compiled, whose text elides constants
        source = source.runtime_executable().hlo_modules()[0]
    if not hasattr(source, "as_serialized_hlo_module_proto"):
        raise TypeError(
            f"expected HLO or StableHLO text, proto bytes, or a JAX Lowered or Compiled, not {type(source).__name__}"
        )
    return bytes(source.as_serialized_hlo_module_proto())


def parse(source: Any, *, module: str | None = None, verify: bool = True) -> Module:
    """Takes HLO or StableHLO text, a serialized proto, or a JAX Lowered or Compiled.

    `module` picks one where the text is a log with several.
    """
    contents = _unwrap(source)
    if (
        _MLIR_START.match(contents)
        if isinstance(contents, str)
        else contents.startswith(_MLIR_BYTECODE)
    ):
        contents = stablehlo_to_proto(contents)
    if isinstance(contents, str):
        return _read(contents.encode(), "<text>", module, verify)
    return _read(contents, "<bytes>.pb", module, verify)


def load(path: str | os.PathLike[str], *, module: str | None = None, verify: bool = True) -> Module:
    """Reads whatever hlo-opt does: text, a proto, a log or a dump folder."""
    return _read(None, os.fspath(path), module, verify)
