"""The evaluator against XLA's CPU back end, on ops that the corpus has no values for."""

import re
import tempfile
import unittest
from pathlib import Path

import jax
import numpy as np

from tests.xla.common import corpus, hlo_opt, needs_corpus, oracle_module

CALLEES = """
add { x = f32[] parameter(0)  y = f32[] parameter(1)  ROOT r = f32[] add(x, y) }
ge { x = f32[] parameter(0)  y = f32[] parameter(1)  ROOT r = pred[] compare(x, y), direction=GE }
"""
SEED = 5


def random_bits():
    for algorithm, words in [("three_fry", 2), ("philox", 2), ("philox", 3), ("default", 2)]:
        for shape in ["u32[]", "u32[3,4]", "u32[3,5]", "u64[5]", "u16[7]", "u8[2,3]"]:
            state = f"u64[{words}]"
            yield [state], f"({state}, {shape}) rng-bit-generator(a), algorithm=rng_{algorithm}"


def solves():
    for side, shape in [("true", "f32[2,3,4]"), ("false", "f32[2,4,3]")]:
        for lower in ["true", "false"]:
            for transpose in ["NO_TRANSPOSE", "TRANSPOSE"]:
                options = f"left_side={side}, lower={lower}, transpose_a={transpose}"
                yield ["f32[2,3,3]", shape], f"{shape} triangular-solve(a, b), {options}"


def cholesky(lower):
    return ["f32[4,9]"], (
        "f32[4,4] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={1}\n"
        f"s = f32[4,4] cholesky(r), lower={lower}"
    )


NORM = "epsilon=9, feature_index=1"
IMAGE, FEATURES = "f32[2,3,4]", "f32[3]"
CASES = [
    *random_bits(),
    *solves(),
    cholesky("true"),
    cholesky("false"),
    (["f32[2,6,5]"], "c64[2,6,3] fft(a), fft_type=RFFT, fft_length={6,5}"),
    (["c64[8,7]"], "c64[8,7] fft(a), fft_type=IFFT, fft_length={8,7}"),
    (["c64[3,4]"], "f32[3,6] fft(a), fft_type=IRFFT, fft_length={6}"),
    (["f32[3,9]"], "(f32[3,2], s32[3,2]) topk(a), k=2, largest=true"),
    ([IMAGE, *[FEATURES] * 2], f"({IMAGE}, f32[3], f32[3]) batch-norm-training(a, b, c), {NORM}"),
    ([IMAGE, *[FEATURES] * 4], f"{IMAGE} batch-norm-inference(a, b, c, d, e), {NORM}"),
    (
        [IMAGE, *[FEATURES] * 3, IMAGE],
        f"({IMAGE}, f32[3], f32[3]) batch-norm-grad(a, b, c, d, e), {NORM}",
    ),
    (
        ["f32[2,5,4]", "f32[3,2,6]"],
        "f32[2,3,6] convolution(a, b), dim_labels=b0f_0io->b0f, feature_group_count=2, "
        "window={size=3 stride=2 pad=1_-1 lhs_dilate=2 rhs_dilate=2 rhs_reversal=1}",
    ),
    (
        ["f32[4,5,3]", "f32[2,3,4]"],
        "f32[2,4,4] convolution(a, b), dim_labels=b0f_0io->b0f, batch_group_count=2, "
        "window={size=2}",
    ),
    (
        ["f32[5]", "f32[]"],
        "f32[10] reduce-window(a, b), window={size=2 pad=1_1 lhs_dilate=2}, to_apply=add",
    ),
    (
        ["f32[6]", "f32[3]", "f32[]"],
        "f32[6] select-and-scatter(a, b, c), window={size=3 stride=2 pad=1_0}, "
        "select=ge, scatter=add",
    ),
    (
        ["f32[2,3,4,3]", "s32[3,5,2]"],
        "f32[3,2,5,2] gather(a, b), offset_dims={1}, collapsed_slice_dims={2}, "
        "start_index_map={2}, index_vector_dim=3, operand_batching_dims={0,3}, "
        "start_indices_batching_dims={2,0}, slice_sizes={1,2,1,1}",
    ),
    (["c64[9]", "c64[9]"], "c64[9] power(a, b)"),
    (["c64[9]", "c64[9]"], "c64[9] atan2(a, b)"),
    (["c64[9]"], "c64[9] log-plus-one(a)"),
    (["f32[64]"], "f8e4m3fn[64] convert(a)\ns = f32[64] convert(r)"),
]

# Modules on which XLA's own evaluator differs from its back end.
DISPUTED = {
    "dynamic_padder_test": [15, 19, 31, 34, 35, 44, 45],
    "gather_expander_test": [9],
    "layout_normalization_test": [80, 82],
}


def literal(shape, array):
    def values(part):
        if part.ndim:
            return "{" + ", ".join(map(values, part)) + "}"
        return f"({part.real}, {part.imag})" if part.dtype.kind == "c" else str(part)

    return f"{shape} {values(array)}\n"


def module_text(shapes, body):
    lines = [f"{'abcde'[i]} = {shape} parameter({i})" for i, shape in enumerate(shapes)]
    return "\n".join(["HloModule m", CALLEES, "ENTRY e {", *lines, "r = " + body, "}"])


def numbers(text):
    return re.findall(
        r"-?(?:inf|nan|[\d.]+(?:e[-+]?\d+)?)", re.sub(r"\w+\[.*?\]|/\*.*?\*/", "", text)
    )


@needs_corpus
class EvaluatorTest(unittest.TestCase):
    def test_agrees_with_the_cpu_back_end(self):
        for shapes, body in CASES:
            with self.subTest(body), tempfile.TemporaryDirectory() as folder, jax.enable_x64():
                self.compare(Path(folder), module_text(shapes, body))

    def test_sides_with_the_back_end_against_xlas_evaluator(self):
        for name, cases in DISPUTED.items():
            for case in cases:
                [path] = corpus(f"xla-tests/{name}").glob(f"{case}_*.hlo")
                with self.subTest(path), tempfile.TemporaryDirectory() as folder, jax.enable_x64():
                    self.compare(Path(folder), path.read_text())

    def compare(self, folder, text):
        module = folder / "module.hlo"
        module.write_text(text)
        xla = oracle_module()
        program = xla.Program(str(module), as_is=False)
        rng = np.random.default_rng(SEED)
        arrays = [xla.random_array(shape, SEED, rng) for shape in program.parameters]
        shapes = [str(shape).partition("{")[0] for shape in program.parameters]
        (folder / "arguments").write_text("".join(map(literal, shapes, arrays)))
        ours = numbers(hlo_opt(module, "--stage=value", f"--arguments={folder}/arguments").stdout)
        results = [result.ravel() for result in program.run(SEED)[1]]
        parts = [x.view(np.float32) if x.dtype.kind == "c" else x for x in results]
        theirs = [value for part in parts for value in part.tolist()]
        if all(result.dtype.kind in "iu" for result in results):
            self.assertEqual([*map(int, ours)], theirs)
        else:
            np.testing.assert_allclose([*map(float, ours)], theirs, rtol=1e-4, atol=1e-5)
