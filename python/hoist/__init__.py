"""Reads, edits, optimizes and explains HLO modules. hoist.jax has the JAX plug-in."""

import importlib
from types import ModuleType

from hoist import _native
from hoist._module import HoistWarning, Module, Pass, Passes, Report
from hoist._native import Computation, Error, Instruction, Shape, StaleHandleError
from hoist._read import load, parse

__version__ = _native.version
__all__ = [
    "Computation",
    "Error",
    "HoistWarning",
    "Instruction",
    "Module",
    "Pass",
    "Passes",
    "Report",
    "Shape",
    "StaleHandleError",
    "load",
    "parse",
]


def __getattr__(name: str) -> ModuleType:
    # JAX is optional, and slow to import.
    if name == "jax":
        return importlib.import_module("hoist.jax")
    raise AttributeError(f"module 'hoist' has no attribute {name!r}")
