"""Conditional code motion: growth with size, and the cost of scoring a candidate."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, run, xla_peer

PASS = "conditional-code-motion"
ARRAY = "f32[64]"


def many_conditionals(count: int) -> str:
    """A chain in which, by turns, a tail moves out and a user moves in. One tuple reads all."""
    lines = ["HloModule many_conditionals"]
    entry = ["ENTRY main {", "flag = pred[] parameter(0)", f"v0 = {ARRAY} parameter(1)"]
    for i in range(count):
        for name, op in (("left", "sine"), ("right", "cosine")):
            # The constant keeps CSE from merging one conditional's branches with another's.
            lines += [
                f"{name}{i} {{",
                f"p = {ARRAY} parameter(0)",
                f"k = f32[] constant({i})",
                f"wide = {ARRAY} broadcast(k), dimensions={{}}",
                f"sum = {ARRAY} add(p, wide)",
                f"own = {ARRAY} {op}(sum)",
                f"tail = {ARRAY} {'negate' if i % 2 or name == 'left' else 'abs'}(own)",
                f"ROOT t = ({ARRAY}) tuple(tail)",
                "}",
            ]
        entry += [
            f"c{i} = ({ARRAY}) conditional(flag, v{i}, v{i}), "
            f"true_computation=left{i}, false_computation=right{i}",
            f"r{i} = {ARRAY} get-tuple-element(c{i}), index=0",
            f"v{i + 1} = {ARRAY} tanh(r{i})",
        ]
    shape = "(" + ", ".join([ARRAY] * count) + ")"
    root = f"ROOT all = {shape} tuple({', '.join(f'v{i + 1}' for i in range(count))})"
    return "\n".join([*lines, *entry, root, "}"])


def many_results(count: int, right_tail: str) -> str:
    """One conditional. Its tails move out if they are alike, and else its users move in."""
    shape = "(" + ", ".join([ARRAY] * count) + ")"
    lines = ["HloModule many_results"]
    for name, op, tail in (("left", "sine", "negate"), ("right", "cosine", right_tail)):
        lines += [f"{name} {{", f"p = {shape} parameter(0)"]
        for i in range(count):
            lines += [
                f"x{i} = {ARRAY} get-tuple-element(p), index={i}",
                f"own{i} = {ARRAY} {op}(x{i})",
                f"v{i} = {ARRAY} {tail}(own{i})",
            ]
        lines += [f"ROOT t = {shape} tuple({', '.join(f'v{i}' for i in range(count))})", "}"]
    lines += [
        "ENTRY main {",
        "flag = pred[] parameter(0)",
        f"p = {shape} parameter(1)",
        f"c = {shape} conditional(flag, p, p), true_computation=left, false_computation=right",
    ]
    for i in range(count):
        lines += [f"r{i} = {ARRAY} get-tuple-element(c), index={i}", f"v{i} = {ARRAY} tanh(r{i})"]
    return "\n".join(
        [*lines, f"ROOT t = {shape} tuple({', '.join(f'v{i}' for i in range(count))})", "}"]
    )


def timed(path: Path, options: str) -> list[str | Path]:
    return [
        HLO_OPT,
        path,
        f"--passes={PASS}{{{options}}}",
        "--timing",
        "--threads=1",
        "-o",
        "/dev/null",
    ]


def growth(folder: Path) -> None:
    kinds: dict[str, Callable[[int], str]] = {
        "conditionals": many_conditionals,
        "results, moving out": lambda count: many_results(count, "negate"),
        "results, moving in": lambda count: many_results(count, "abs"),
    }
    rows = []
    for kind, make in kinds.items():
        paths = [folder / f"{count}.hlo" for count in (1_000, 10_000)]
        for path in paths:
            path.write_text(make(int(path.stem)))
        for policy in ("xla", "cost"):
            commands = [timed(path, f"policy={policy}") for path in paths]
            small, large = (best[f"{PASS}_ms"] for best in best_figures(*commands))
            rows.append([kind, policy, small, large, large / small])
    print_table(["growing in", "policy", "1,000: ms", "10,000: ms", "ratio"], rows)


def scoring(folder: Path) -> None:
    """On the largest of XLA's own test modules for this pass, and on the one it sweeps."""
    source = corpus("../seeds/002_02fe311df6981f28.txt").read_text()
    modules = dict(re.findall(r'TEST_F\(\w+, (\w+)\).*?R"\((.*?)\)";', source, re.DOTALL))
    rows = []
    for name in ("MultipleIndependentMoveIns", "TestMultipleConfigurationFlags"):
        path = folder / f"{name}.hlo"
        path.write_text(modules[name])
        command = timed(path, "search=true")
        count = int(re.findall(r"scored (\d+)", run(*command).stderr)[0])
        ours, xla = best_figures(command, [xla_peer(), "time", path, "verify"])
        each = ours[f"{PASS}_ms"] / count
        rows.append([name, count, each * 1e3, xla["parse_ms"] * 1e3, xla["parse_ms"] / each])
    print_table(["module", "candidates", "µs a candidate", "XLA's parse: µs", "ratio"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
        scoring(Path(folder))
