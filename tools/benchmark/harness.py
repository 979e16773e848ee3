"""What the benchmark's sections share: the tools, the corpus, timing and tables."""

import csv
import importlib.util
import os
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[2]
HLO_OPT = Path(os.environ.get("HOIST_HLO_OPT", ROOT / "bazel-bin/tools/hlo-opt"))
CORPUS = Path(os.environ["HOIST_CORPUS"]).resolve() if os.environ.get("HOIST_CORPUS") else None
LEAST_TURNS = 5


class Skipped(Exception):
    """A section cannot run here."""


def corpus(relative: str = "") -> Path:
    if CORPUS is None:
        raise Skipped("HOIST_CORPUS is not set")
    return CORPUS / relative


def xla_peer() -> Path:
    return corpus().parent / "xla/xla-peer"


def xla_oracle() -> Path:
    return corpus().parent / "xla/xla-oracle"


def xla_gpu() -> Path:
    return corpus().parent / "xla/xla-gpu"


def recorded_figures() -> dict[Path, dict[str, dict[str, float]]]:
    """What XLA's GPU compiler gave for the corpus's steps, by step and remedy."""
    steps: dict[Path, dict[str, dict[str, float]]] = {}
    for folder in ("steps", "field"):
        with corpus(f"{folder}/XLA.tsv").open() as table:
            for row in csv.DictReader(table, delimiter="\t"):
                step, remedy = corpus(f"{folder}/{row.pop('step')}.mlir"), row.pop("remedy")
                steps.setdefault(step, {})[remedy] = {key: float(row[key]) for key in row}
    return steps


def load_script(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    return script


def run(*command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if check and result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result


def figures(text: str) -> dict[str, float]:
    """The "name number" lines that hlo-opt --timing and xla-peer print."""
    found = {}
    for words in map(str.split, text.splitlines()):
        if len(words) == 2 and words[1].replace(".", "", 1).isdigit():
            found[words[0]] = float(words[1])
    return found


def best_figures(*commands: Sequence[str | Path], repeats: int = 5) -> list[dict[str, float]]:
    """Runs the commands in turn, and gives for each the lowest of every figure.

    "wall_ms" is the whole process. The lowest is the run that noise hurt least.
    """
    best: list[dict[str, float]] = [{} for _ in commands]
    for _ in range(repeats):
        for command, lowest in zip(commands, best, strict=True):
            start = time.perf_counter()
            result = run(*command)
            wall = {"wall_ms": (time.perf_counter() - start) * 1e3}
            for name, value in (figures(result.stdout + result.stderr) | wall).items():
                lowest[name] = min(value, lowest.get(name, value))
    return best


def best_milliseconds(work: Callable[[], object], repeats: int = 3) -> float:
    return 1e3 * min(timeit.repeat(work, number=1, repeat=repeats))


def alternating_medians(
    theirs: Callable[[], float], ours: Callable[[], float], seconds: float
) -> tuple[float, float]:
    """Takes two measurements in turn for that long. The first turn only warms up."""
    theirs(), ours()
    turns: list[tuple[float, float]] = []
    end = time.perf_counter() + seconds
    while len(turns) < LEAST_TURNS or time.perf_counter() < end:
        turns.append((theirs(), ours()))
    old, new = map(statistics.median, zip(*turns, strict=True))
    return old, new


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, with floats to two decimals."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.2f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
    print()
