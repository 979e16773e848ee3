"""Advice that comes from `fit` names the change, and the change saves what it promised."""

import pytest

from tests.report.common import stage, write
from tools.benchmark.harness import HLO_OPT, run

jax = pytest.importorskip("jax")
jnp = jax.numpy
LAYERS, ROWS, WIDTH = 12, 32768, 512


def layer(x, w):
    return x + jnp.tanh(jax.nn.silu(x @ w) @ w) @ w


def scanned(wrap, weights, x):
    return jax.lax.scan(lambda x, w: (wrap(layer)(x, w), None), x, jnp.stack(weights))[0]


def unrolled(wrap, weights, x):
    for w in weights:
        x = wrap(layer)(x, w)
    return x


def step_file(folder, model, wrap=lambda f: f, rows=ROWS):
    def loss(weights, x):
        return jnp.square(model(wrap, weights, x)).mean()

    weights = [jax.ShapeDtypeStruct((WIDTH, WIDTH), "float32")] * LAYERS
    x = jax.ShapeDtypeStruct((rows, WIDTH), "float32")
    lowered = jax.jit(jax.value_and_grad(loss)).lower(weights, x)
    return write(folder / "step.mlir", lowered.as_text(debug_info=True))


@pytest.mark.parametrize(
    ("model", "words", "line"),
    [(scanned, "the body of the scan at", 1), (unrolled, "layer, which is called at", 2)],
)
def test_the_first_advice_comes_true(model, words, line, tmp_path):
    before = stage("buffer-assignment", step_file(tmp_path, model), "--platform=gpu-h100")
    advice = before["advice"][0]
    assert advice["source"].endswith(f"test_fit_advice.py:{model.__code__.co_firstlineno + line}")
    assert advice["text"].startswith(f"Checkpoint {words} {advice['source']}")
    assert "enough" not in advice
    assert len(set(advice["instructions"])) == len(advice["instructions"])
    step = step_file(tmp_path, model, jax.checkpoint)
    after = stage("buffer-assignment", step, "--platform=gpu-h100")
    saved = before["total_bytes"] - after["total_bytes"]
    assert saved == pytest.approx(advice["bytes_saved"], rel=0.2)


def test_advice_says_whether_it_is_enough(tmp_path):
    step = step_file(tmp_path, unrolled, rows=8 * ROWS)
    report = stage("buffer-assignment", step, "--platform=tpu-v5e")
    assert report["total_bytes"] > report["capacity_bytes"]
    first = report["advice"][0]
    assert (first["kind"], first["enough"]) == ("checkpoint", True)
    assert first["added_seconds"] != 0
    assert (
        "too much" in run(HLO_OPT, step, "--platform=tpu-v5e", "--stage=buffer-assignment").stdout
    )


def test_fit_is_offered_where_a_checkpoint_is_not_enough(tmp_path):
    def wide(wrap, weights, x):
        return jnp.tanh(unrolled(wrap, weights, x) @ jnp.tile(weights[0], (1, 256))).sum(-1)

    step = step_file(tmp_path, wide, rows=2 * ROWS)
    advice = stage("buffer-assignment", step, "--platform=tpu-v5e")["advice"]
    assert [one["kind"] for one in advice if one["enough"]] == ["fit"]
