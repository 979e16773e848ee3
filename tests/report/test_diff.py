"""--stage=diff names the cause, whatever else has moved."""

import subprocess
import sys

import pytest

from tests.report.common import SCAN, stage, write
from tools.benchmark.harness import HLO_OPT, run

PROGRAM = """import sys, jax, jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
mesh = Mesh(jax.devices(), ("data",))
def array(shape, *spec):
    return jax.ShapeDtypeStruct(shape, "bfloat16", sharding=NamedSharding(mesh, P(*spec)))
def layer(x, w):
    q = (x @ w).reshape(*x.shape[:2], HEADS, -1)
    odds = jax.nn.softmax(jnp.einsum("bthd,bshd->bhts", q, q).astype(TYPE))  # softmax
    x = jnp.einsum("bhts,bshd->bthd", odds, q).reshape(x.shape).astype(w.dtype)
    return HOLD(x, NamedSharding(mesh, P("data")))  # hold
def step(weights, x):
    def loss(weights):
        y = x
        for w in weights:
            y = WRAP(layer)(y, w)
        return y.sum()
    return [w - g for w, g in zip(weights, jax.grad(loss)(weights))]
lowered = jax.jit(step, donate_argnums=DONATE).lower([array((256, 256))] * 4, array((8, 512, 256)))
open(sys.argv[1], "w").write(lowered.as_text(debug_info=True))
"""
BASE = {
    "HEADS": "4",
    "TYPE": '"bfloat16"',
    "HOLD": "jax.lax.with_sharding_constraint",
    "WRAP": "(lambda f: f)",
    "DONATE": "0",
}
EDITS = {
    "nothing": {},
    "heads": {"HEADS": "8"},
    "type": {"TYPE": '"float32"'},
    "donation": {"DONATE": "()"},
    "constraint": {"HOLD": "(lambda x, _: x + 0)"},
    "checkpoint": {"WRAP": "jax.checkpoint"},
}
SHIFT = 3


def line_of(mark):
    number = next(i for i, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith(mark))
    return f"train.py:{number + SHIFT}"


@pytest.fixture(scope="module")
def diff_after(tmp_path_factory):
    """Each edit also moves every line, and is lowered in a folder of its own."""
    pytest.importorskip("jax")
    folder = tmp_path_factory.mktemp("steps")
    script = ["import jax, runpy, sys", "jax.config.update('jax_num_cpu_devices', 4)"]
    for name, edit in {"base": {}, **EDITS}.items():
        text = PROGRAM if name == "base" else "\n" * SHIFT + PROGRAM
        for word, value in (BASE | edit).items():
            text = text.replace(word, value)
        source = write(folder / name / "train.py", text)
        script.append(f"sys.argv[1:] = [{str(folder / name / 'step.mlir')!r}]")
        script.append(f"runpy.run_path({str(source)!r})")
    run(sys.executable, "-c", "\n".join(script))
    baseline = f"--baseline={folder / 'base/step.mlir'}"
    return lambda name: stage("diff", folder / name / "step.mlir", baseline, "--platform=gpu-h100")


def test_moved_lines_are_no_change(diff_after):
    diff = diff_after("nothing")
    assert diff["memory"] == diff["time"] == diff["communication"] == diff["causes"] == []
    assert diff["total_bytes"]["before"] == diff["total_bytes"]["after"] > 0


@pytest.mark.parametrize(
    ("edit", "source"),
    [
        ("heads", line_of("softmax")),
        ("type", line_of("softmax")),
        ("checkpoint", line_of("softmax")),
        ("donation", "(results that no donated argument holds)"),
    ],
)
def test_the_first_rows_of_memory_name_the_cause(edit, source, diff_after):
    diff = diff_after(edit)
    assert any(row["source"].endswith(source) for row in diff["memory"][:3])
    total = diff["total_bytes"]
    changes = [row["after"] - row["before"] for row in diff["memory"]]
    assert sum(changes) == total["after"] - total["before"]
    assert changes == sorted(changes, key=abs, reverse=True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("type", "made bf16, makes f32"),
        ("donation", "is no longer donated"),
        ("constraint", "has lost its sharding constraint"),
        ("checkpoint", "is now recomputed"),
    ],
)
def test_the_edit_is_put_in_words(edit, words, diff_after):
    assert words in diff_after(edit)["causes"][0]["text"]


def test_renamed_instructions_are_no_change(tmp_path):
    renamed = tmp_path / "renamed.hlo"
    run(HLO_OPT, SCAN, "--canonical-names", f"--o={renamed}")
    diff = stage("diff", renamed, f"--baseline={SCAN}")
    assert diff["memory"] == diff["time"] == []
    assert "seconds" not in diff


def test_a_baseline_of_another_name_is_used_with_a_warning():
    result = run(HLO_OPT, SCAN, f"--baseline={SCAN}", "--baseline-module=other", "--stage=diff")
    assert "the baseline has no module 'other'" in result.stderr


def test_growth_fails_with_the_diff(tmp_path):
    longer = write(tmp_path / "m.hlo", SCAN.read_text().replace("f32[8,", "f32[9,"))
    command = [HLO_OPT, longer, "--stage=diff", f"--baseline={SCAN}"]
    failed = subprocess.run([*command, "--max-growth=5%"], capture_output=True, text=True)
    assert failed.returncode == 1
    assert "f32[8,64,64] -> f32[9,64,64]" in failed.stderr
    assert "train.py:12" in run(*command, "--max-growth=15").stdout


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--stage=diff"], 2, "needs --baseline"),
        (["--stage=diff", "--baseline=BROKEN"], 1, "broken.hlo:2:"),
        (["--stage=diff", "--baseline=BROKEN", "--o=BROKEN"], 2, "one would be lost"),
        (["--stage=diff", "--baseline=BROKEN", "--max-growth=nan"], 2, "a percentage"),
        (["--baseline=BROKEN"], 2, "needs --stage=diff"),
    ],
)
def test_misuse_is_named(flags, status, words, tmp_path):
    broken = write(tmp_path / "broken.hlo", "HloModule m\nENTRY e { x = f32[ }\n")
    flags = [flag.replace("BROKEN", str(broken)) for flag in flags]
    result = subprocess.run([HLO_OPT, SCAN, *flags], capture_output=True, text=True)
    assert result.returncode == status
    assert words in result.stderr
