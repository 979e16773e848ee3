"""Memory planning against XLA: working bytes, speed, and the price of a memory limit."""

import json
import re
import statistics
import tempfile
from pathlib import Path

from tools.benchmark.harness import (
    HLO_OPT,
    best_figures,
    corpus,
    figures,
    print_table,
    run,
    xla_oracle,
    xla_peer,
)

STEPS = ("copy-insertion", "schedule", "assign")
LARGE = ("llama31_8b_bf16_1x8.hlo", "mixtral_8x7b_bf16_1x8.hlo")


def working_bytes(totals: dict[str, float]) -> int:
    return int(totals["total_bytes"] - totals["parameter_bytes"] - totals["constant_bytes"])


def our_totals(path: Path, *flags: str) -> dict[str, float]:
    report = run(HLO_OPT, path, "--stage=buffer-assignment", "--json", *flags).stdout
    return {name: value for name, value in json.loads(report).items() if name.endswith("_bytes")}


def xla_totals(path: Path) -> dict[str, float]:
    """Empty if XLA cannot plan the module."""
    result = run(xla_peer(), "memory", path, check=False)
    return {} if result.returncode else figures(result.stdout)


def xla_temporary_bytes(path: Path) -> int:
    """What XLA's CPU compiler needs for the module."""
    output = run(xla_oracle(), "run-time", path, "--repeats=1").stdout
    return int(re.findall(r"temp_bytes=(\d+)", output)[0])


def unoptimized_programs() -> list[Path]:
    return [path for path in sorted(corpus("jax").glob("*.hlo")) if ".opt." not in path.name]


def working_byte_rows(paths: list[Path]) -> list[tuple[str, int, int, float]]:
    rows = []
    for path in paths:
        if theirs := xla_totals(path):
            ours, xla = working_bytes(our_totals(path)), working_bytes(theirs)
            rows.append((path.stem, ours, xla, ours / xla))
    return rows


def working_byte_tables() -> None:
    header = ["working bytes", "Hoist", "XLA", "ratio"]
    models = working_byte_rows(sorted(corpus("models").glob("*.hlo")))
    mean = statistics.geometric_mean(row[3] for row in models)
    print_table(header, [*models, ("geometric mean", "", "", mean)])
    programs = working_byte_rows(unoptimized_programs())
    print_table(header, [*programs, ("mean", "", "", statistics.mean(row[3] for row in programs))])


def speed_table() -> None:
    rows = []
    for name in LARGE:
        path = corpus("models") / name
        ours, theirs = best_figures(
            [HLO_OPT, path, "--stage=buffer-assignment", "--timing", "-o", "/dev/null"],
            [xla_peer(), "time", path, *STEPS],
            repeats=3,
        )
        times = [[side[f"{step}_ms"] for step in STEPS] for side in (ours, theirs)]
        rows.append([path.stem, *times[0], *times[1], sum(times[1]) / sum(times[0])])
    columns = [f"{side} {step} ms" for side in ("Hoist", "XLA") for step in STEPS]
    print_table(["model", *columns, "times faster"], rows)


def flops(path: Path) -> float:
    return float(json.loads(run(HLO_OPT, path, "--stage=cost", "--json").stdout)["flops"])


def limit_table(scratch: Path) -> None:
    path, output = corpus("models") / LARGE[0], scratch / "fitted.hlo"
    theirs = xla_totals(path)
    inputs = int(theirs["parameter_bytes"] + theirs["constant_bytes"])
    passes = "--passes=copy-insertion,hlo-memory-scheduler,rematerialization{guard=false}"
    rows = []
    for share in (0.6, 0.5, 0.4):
        limit = inputs + int(share * working_bytes(theirs))
        run(HLO_OPT, path, passes, f"--memory-limit={limit}", "-o", output)
        ratio = working_bytes(our_totals(output)) / working_bytes(theirs)
        rows.append([share, ratio, 100 * (flops(output) / flops(path) - 1)])
    print_table([f"{path.stem}: share of XLA's asked for", "reached", "% more flops"], rows)


def main() -> None:
    working_byte_tables()
    speed_table()
    with tempfile.TemporaryDirectory() as scratch:
        limit_table(Path(scratch))
