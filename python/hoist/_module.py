"""A module, and what can be asked of one."""

import html
import json
import logging
import os
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hoist import _native

# A pass of your own. It may return False to say that it changed nothing.
Pass = Callable[["Module"], bool | None]
# Text as for hlo-opt --passes, a function, or a list of either.
Passes = str | Pass | Sequence[str | Pass]

_log = logging.getLogger("hoist")


class HoistWarning(UserWarning):
    """Something was kept as it was, left unchecked, or done without Hoist."""


@dataclass(frozen=True, repr=False)
class Report:
    """One self-contained page, which a notebook shows inline."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        style = "width:100%;height:800px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def pass_on(messages: list[str]) -> None:
    """Warnings become Python's; notes, such as explanations, go to the "hoist" logger."""
    for message in messages:
        if "warning: " in message.partition("\n")[0]:
            warnings.warn(message, HoistWarning, stacklevel=4)
        else:
            _log.info("%s", message)


class Module:
    """An HLO module. Get one from hoist.parse or hoist.load."""

    def __init__(self, native: _native.Module) -> None:
        self._native = native

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def entry(self) -> _native.Computation:
        return self._native.entry

    @property
    def computations(self) -> list[_native.Computation]:
        """Callees before their callers."""
        return self._native.computations

    @property
    def instructions(self) -> list[_native.Instruction]:
        """Of all computations."""
        return [each for computation in self.computations for each in computation.instructions]

    @property
    def instruction_count(self) -> int:
        return self._native.instruction_count

    def find(self, name: str) -> _native.Instruction | None:
        return self._native.find(name)

    def copy(self) -> "Module":
        return Module(self._native.copy())

    def to_text(self, *, metadata: bool = True, canonical_names: bool = False) -> str:
        return self._native.serialize(".hlo", metadata, canonical_names).decode()

    def to_proto(self) -> bytes:
        """A serialized HloModuleProto."""
        return self._native.serialize(".pb", True, False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a proto to .pb or .pbtxt, and otherwise as text; whole or not at all."""
        self._native.save(os.fspath(path))

    def verify(self, *, strict: bool = False) -> None:
        self._run(None, verify="strict" if strict else "default")

    def run_passes(
        self, passes: Passes, *, platform: str | None = None, check: bool = False
    ) -> bool:
        """Returns whether the module changed. After an error it is as it was.

        With `check`, the module is evaluated before and after every pass.
        """
        return self._run(passes, platform=platform, check=check)[0]

    def compile(self, platform: str, *, memory_limit: int | str | None = None) -> str:
        """Finishes the module for a chip, as hlo-opt --platform does. Returns the summary."""
        return self._run(None, platform=platform, memory_limit=memory_limit)[1]

    def cost(self, platform: str | None = None) -> dict[str, Any]:
        """As hlo-opt --stage=cost --json. Like the other reports, it works on a copy."""
        return dict(json.loads(self._run(None, stage="cost", json=True, platform=platform)[1]))

    def memory(self, platform: str | None = None) -> dict[str, Any]:
        """As hlo-opt --stage=buffer-assignment --json."""
        return dict(
            json.loads(self._run(None, stage="buffer-assignment", json=True, platform=platform)[1])
        )

    def report(self, platform: str | None = None, *, passes: Passes | None = None) -> Report:
        """As hlo-opt --stage=html."""
        return Report(self._run(passes, stage="html", platform=platform)[1])

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Module {self.name}, {self.instruction_count} instructions>"

    def _run(self, passes: Passes | None, **options: object) -> tuple[bool, str]:
        functions: dict[str, Callable[[], bool]] = {}

        def name_of(step: str | Pass) -> str:
            if isinstance(step, str):
                return step
            stem = re.sub(r"[^\w.-]", "", getattr(step, "__name__", ""), flags=re.ASCII)
            name = f"python.{len(functions)}.{stem}"
            functions[name] = lambda: step(self) is not False
            return name

        if passes is not None:
            steps = [passes] if isinstance(passes, str) or callable(passes) else passes
            options["passes"] = ",".join(map(name_of, steps))
        flags = [
            f"--{key.replace('_', '-')}={value}"
            for key, value in options.items()
            if value is not None
        ]
        changed, output, messages = self._native.run(flags, functions)
        pass_on(messages)
        return changed, output
