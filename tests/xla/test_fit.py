"""Real XLA gives the same results for what `fit` makes of the small steps and the hazards."""

import json
import os
import subprocess

import pytest

from tests.xla.common import hlo_opt, oracle
from tools.benchmark.harness import CORPUS, ROOT, xla_gpu

PATTERNS = ("steps/*.small.mlir", "field/*.small.mlir", "hazards/fit/*.mlir")
PATHS = sorted(path for pattern in PATTERNS for path in CORPUS.glob(pattern)) if CORPUS else []
SHARDED = [
    path
    for path in PATHS
    if ".small" in path.name and "mhlo.num_partitions = 1 " not in path.read_text()
]
EXAMPLE = ROOT / "examples/sharded_step.mlir"
GPU = "--platform=gpu-h100"


def curve_of(path):
    return json.loads(hlo_opt(path, GPU, "--stage=fit-curve", "--json").stdout)["plans"]


def squeezed(path, folder):
    """One module for each set of methods on the curve."""
    limits = {
        frozenset(row["method"] for row in plan["savings"]): plan["limit"]
        for plan in curve_of(path)[1:]
    }
    for limit in list(limits.values())[-int(os.environ.get("HOIST_CASES", "1")) :]:
        hlo_opt(path, GPU, "--passes=fit", f"--memory-limit={limit}", "-o", folder / "fitted.mlir")
        yield folder / "fitted.mlir"


def wide(path):
    text = path.read_text()
    return [] if "threefry" in text or "rng_bit_generator" in text else ["--wide"]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_values_stay(path, tmp_path):
    for fitted in squeezed(path, tmp_path):
        result = oracle("run-same", path, fitted, "--seeds=1", *wide(path))
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.xla_gpu
@pytest.mark.parametrize("path", SHARDED, ids=lambda path: path.stem)
def test_values_stay_after_the_gpus_passes(path, tmp_path):
    name = "while-loop-all-reduce-code-motion"
    for i, fitted in enumerate(squeezed(path, tmp_path)):
        dump = tmp_path / str(i)
        # A pass that changes nothing dumps nothing, unless its name is matched exactly.
        flags = (
            f"--xla_dump_to={dump} --xla_dump_hlo_pass_re={name} --xla_dump_large_constants=true"
        )
        command = [xla_gpu(), fitted]
        subprocess.run(
            command, env=os.environ | {"XLA_FLAGS": flags}, capture_output=True, check=True
        )
        result = oracle(
            "run-split", path, max(dump.glob(f"*after_{name}*")), "--seeds=1", *wide(path)
        )
        assert result.returncode == 0, result.stdout + result.stderr


def test_every_limit_on_the_curve_can_be_asked_for(tmp_path):
    given, *plans = curve_of(EXAMPLE)
    assert plans[-1]["temp_bytes"] < given["temp_bytes"] / 4
    for plan in plans:
        output = tmp_path / "fitted.mlir"
        hlo_opt(EXAMPLE, GPU, "--passes=fit", f"--memory-limit={plan['limit']}", "-o", output)
        totals = json.loads(hlo_opt(output, GPU, "--stage=buffer-assignment", "--json").stdout)
        assert totals["total_bytes"] <= plan["limit"]


def test_a_limit_too_low_gets_the_least_that_can_be(tmp_path):
    least = curve_of(EXAMPLE)[-1]["limit"]
    output = tmp_path / "fitted.mlir"
    result = hlo_opt(EXAMPLE, GPU, "--passes=fit", "--memory-limit=1GiB", "-o", output, check=False)
    assert result.returncode == 1
    assert f"({least} bytes" in result.stderr
    assert not output.exists()


def test_a_module_that_fits_comes_back_untouched():
    plain = hlo_opt(EXAMPLE, "--format=stablehlo").stdout
    assert hlo_opt(EXAMPLE, GPU, "--passes=fit", "--format=stablehlo").stdout == plain


@pytest.mark.parametrize("flags", [[GPU], ["--passes=rematerialization"], []], ids=str)
def test_the_other_routes_cut_a_scans_residuals_too(flags):
    result = hlo_opt(EXAMPLE, *flags, "--memory-limit=7GiB", "-o", os.devnull)
    assert "instead of" in result.stderr
    assert "rounding" not in result.stderr
