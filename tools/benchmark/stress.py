"""Modules that grow in one direction each, to find what is quadratic or recursive.

Each function takes a size and gives the module's text.
"""

import re
from collections.abc import Callable, Iterable

from tools.benchmark.harness import corpus

UNARY = ("tanh", "sine", "exponential")


def entry(lines: Iterable[str], before: str = "") -> str:
    return f"HloModule stress\n{before}ENTRY main {{\n" + "\n".join(lines) + "\n}\n"


def tuple_shape(count: int) -> str:
    return f"({', '.join(['f32[8]'] * count)})"


def chain(length: int) -> str:
    steps = (f"v{i + 1} = f32[8] {UNARY[i % 3]}(v{i})" for i in range(length))
    return entry(["v0 = f32[8] parameter(0)", *steps])


def many_users(count: int) -> str:
    steps = (f"v{i + 1} = f32[8] {('add', 'multiply')[i % 2]}(v{i}, x)" for i in range(count))
    return entry(["x = f32[8] parameter(0)", "v0 = f32[8] parameter(1)", *steps])


def wide_tuple(width: int) -> str:
    lines = [f"p = {tuple_shape(width)} parameter(0)"]
    for i in range(width):
        lines += [f"e{i} = f32[8] get-tuple-element(p), index={i}", f"v{i} = f32[8] tanh(e{i})"]
    return entry(
        [*lines, f"t = {tuple_shape(width)} tuple({', '.join(f'v{i}' for i in range(width))})"]
    )


def many_computations(count: int) -> str:
    callees = "".join(
        f"c{i} {{\np{i} = f32[8] parameter(0)\nk{i} = f32[] constant({i + 2})\n"
        f"b{i} = f32[8] broadcast(k{i}), dimensions={{}}\nr{i} = f32[8] atan2(p{i}, b{i})\n}}\n"
        for i in range(count)
    )
    calls = (f"v{i + 1} = f32[8] call(v{i}), to_apply=c{i}" for i in range(count))
    return entry(["v0 = f32[8] parameter(0)", *calls], callees)


def nested(depth: int) -> str:
    """Loops and conditionals in turn, each inside the last."""
    state = "(pred[], f32[8])"
    test = f"test {{\nt = {state} parameter(0)\ngo = pred[] get-tuple-element(t), index=0\n}}\n"
    leaf = (
        f"n0 {{\ns0 = {state} parameter(0)\nx = f32[8] get-tuple-element(s0), index=1\ny = f32[8] tanh(x)\n"
        f"first = f32[1] slice(y), slice={{[0:1]}}\none = f32[] reshape(first)\nhalf = f32[] constant(0.5)\n"
        f"more = pred[] compare(one, half), direction=GT\nout = {state} tuple(more, y)\n}}\n"
    )

    def level(i: int) -> list[str]:
        inner = (
            f"while(s{i}), condition=test, body=n{i - 1}"
            if i % 2
            else f"conditional(f{i}, s{i}, s{i}), true_computation=n{i - 1}, false_computation=n0"
        )
        return [
            f"s{i} = {state} parameter(0)",
            f"f{i} = pred[] get-tuple-element(s{i}), index=0",
            f"r{i} = {state} {inner}",
        ]

    levels = "".join(f"n{i} {{\n" + "\n".join(level(i)) + "\n}\n" for i in range(1, depth))
    return entry(level(depth), test + leaf + levels)


def choices(count: int) -> str:
    """Each select needs all those before it on one side only."""
    lines = ["i = s32[] parameter(0)", "v0 = f32[128,128] parameter(1)"]
    for i in range(count):
        lines += [
            f"k{i} = s32[] constant({i})",
            f"p{i} = pred[] compare(i, k{i}), direction=GT",
            f"b{i} = pred[128,128] broadcast(p{i}), dimensions={{}}",
            f"d{i} = f32[128,128] dot(v{i}, v0), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}",
            f"v{i + 1} = f32[128,128] select(b{i}, d{i}, v0)",
        ]
    return entry(lines)


def large_constant(size_in_bytes: int) -> str:
    count = size_in_bytes // 4
    values = ", ".join([", ".join(str(i / 8) for i in range(1000))] * (count // 1000))
    shape = f"f32[{count}]"
    return entry(
        [
            f"x = {shape} parameter(0)",
            f"c = {shape} constant({{{values}}})",
            f"y = {shape} add(x, c)",
        ]
    )


def repeated_llama(times: int) -> str:
    """Copies of the training step on arguments of their own, so that none merge."""
    text = corpus("models/llama31_8b_bf16_1x8.hlo").read_text().partition("\n")[2]
    signature = re.findall(r"^ENTRY (%\S+) \((.*)\) -> (.*) \{$", text, re.MULTILINE)[0]
    shapes = re.findall(r": (\w+\[[\d,]*\])", signature[1])
    copies, lines = [], []
    for i in range(times):
        copies.append(re.sub(r"%(?=[\w.-])", f"%c{i}_", text).replace("\nENTRY ", "\n"))
        names = [f"a{i}_{j}" for j in range(len(shapes))]
        lines += [
            f"{name} = {shape} parameter({i * len(shapes) + j})"
            for j, (name, shape) in enumerate(zip(names, shapes, strict=True))
        ]
        lines.append(f"r{i} = call({', '.join(names)}), to_apply=%c{i}_{signature[0][1:]}")
    return entry(
        [*lines, f"all = tuple({', '.join(f'r{i}' for i in range(times))})"], "".join(copies)
    )


# Each with its full size.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "chain": (chain, 1_000_000),
    "users of one value": (many_users, 100_000),
    "tuple elements": (wide_tuple, 100_000),
    "computations": (many_computations, 50_000),
    "nesting depth": (nested, 990),
    "chained choices": (choices, 20_000),
    "constant bytes": (large_constant, 200_000_000),
    "Llama 8B copies": (repeated_llama, 10),
}
