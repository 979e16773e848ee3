"""What someone who knows XLA's hlo-opt types, and the bounds behind hlo_test."""

import json
import subprocess

import pytest

from tests.xla.common import hlo_opt
from tools.benchmark.harness import HLO_OPT, ROOT

EXAMPLE = ROOT / "examples/train_step.hlo"
BARE = "HloModule m\nENTRY e { p = f32[2,3]{0,1} parameter(0)\n ROOT n = f32[2,3] negate(p) }"


def piped(contents, *flags):
    return subprocess.run([HLO_OPT, *flags], input=contents, capture_output=True)


def test_the_header_names_the_entrys_layout():
    printed = piped(BARE.encode()).stdout
    assert printed.startswith(
        b"HloModule m, entry_computation_layout={(f32[2,3]{0,1})->f32[2,3]{1,0}}\n"
    )
    assert piped(printed).stdout == printed


@pytest.mark.parametrize("name", [[], ["-"], ["/dev/stdin"]])
@pytest.mark.parametrize("ending", ["hlo", "pb", "pbtxt", "mlir"])
def test_a_pipe_carries_any_format(name, ending, tmp_path):
    path = tmp_path / f"in.{ending}"
    hlo_opt(EXAMPLE, "-o", path)
    flags = ["--format=" + ending] if ending.startswith("pb") else []
    result = piped(path.read_bytes(), *name, *flags, "--passes=dce")
    assert result.stdout.decode() == hlo_opt(path, "--passes=dce").stdout, result.stderr


def test_without_a_file_or_a_pipe_it_does_not_wait():
    result = subprocess.run([HLO_OPT], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 2 and "no input file" in result.stderr


@pytest.mark.parametrize(
    ("name", "chip"),
    [("CUDA", "gpu-h100"), ("cuda", "gpu-h100"), ("GPU", "gpu-h100"), ("TPU", "tpu-v5e")],
)
def test_xlas_names_for_platforms(name, chip):
    assert f" on {chip}\n" in hlo_opt(EXAMPLE, f"--platform={name}").stderr


def test_every_listed_platform_is_taken():
    for name in hlo_opt("--list-platforms").stdout.split():
        assert piped(BARE.encode(), f"--platform={name}").returncode == 0, name


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--stage=llvm", "stage 'llvm': it stops short of machine code"),
        ("--stage=llvm-before-optimizations", "stage 'llvm-before-optimizations'"),
        ("--stage=ptx", "stage 'ptx'"),
        ("--stage=hlo-backend", "stage 'hlo-backend': --platform"),
        ("--platform=cpu", "platform 'cpu'"),
        ("--platform=ROCM", "platform 'ROCM'"),
        ("--xla_gpu_target_config_filename=a.txtpb", "flag '--xla_gpu_target_config_filename'"),
        ("--xla_enable_hlo_passes_only=dce", "flag '--xla_enable_hlo_passes_only'"),
        ("--xla_dump_hlo_as_proto", "flag '--xla_dump_hlo_as_proto': --emit-proto"),
    ],
)
def test_what_only_xla_has_is_refused_by_name(flag, message):
    result = hlo_opt(EXAMPLE, flag, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Hoist lacks XLA's " + message in result.stderr


@pytest.mark.parametrize(
    ("stage", "figure", "flag"),
    [
        ("buffer-assignment", "total_bytes", "--max-bytes"),
        ("cost", "flops", "--max-flops"),
        ("cost", "seconds", "--max-seconds"),
    ],
)
def test_a_bound_holds_at_the_figure_and_fails_below(stage, figure, flag):
    command = [EXAMPLE, "--platform=tpu-v5e", f"--stage={stage}"]
    found = json.loads(hlo_opt(*command, "--json").stdout)[figure]
    hlo_opt(*command, f"{flag}={found * (1 + 1e-9)}")
    result = hlo_opt(*command, f"{flag}={found * 0.999}", check=False)
    assert result.returncode == 1 and f"{figure} is " in result.stderr


@pytest.mark.parametrize(
    ("size", "status"),
    [("16GiB", 0), ("16 GB", 0), ("16e9", 0), ("1G", 0), ("16KiB", 1), ("0", 1), ("lots", 2)],
)
def test_bytes_are_bounded_in_the_sizes_of_memory_limit(size, status):
    result = hlo_opt(EXAMPLE, "--stage=buffer-assignment", f"--max-bytes={size}", check=False)
    assert result.returncode == status, result.stderr


def test_a_bound_that_cannot_be_judged_fails():
    kernel = b'ENTRY e { ROOT k = f32[] custom-call(), custom_call_target="mystery" }'
    result = piped(kernel, "--stage=cost", "--max-flops=1e9")
    assert result.returncode == 1 and b"mystery" in result.stderr
    assert (
        "needs --platform"
        in hlo_opt(EXAMPLE, "--stage=cost", "--max-seconds=1", check=False).stderr
    )
    assert hlo_opt(EXAMPLE, "--max-bytes=1", check=False).returncode == 2
