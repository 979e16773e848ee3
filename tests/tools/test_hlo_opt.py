"""hlo-opt and hlo-reduce as commands: exit statuses, files and flags."""

import os
import re
import signal
import subprocess

import pytest

from tests.xla.common import hlo_opt, needs_corpus
from tools.benchmark.harness import HLO_OPT, ROOT, corpus, figures, run

EXAMPLE = ROOT / "examples/train_step.hlo"
HLO_REDUCE = HLO_OPT.with_name("hlo-reduce")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, r"in\.hlo: error: cannot read: No such file"),
        (b"", r"in\.hlo(:1:1)?: error: .*empty"),
        (EXAMPLE.read_bytes()[:900], r"in\.hlo:\d+:\d+: error: "),
        (b"\x89PNG\r\n\x1a\n\0\0\0\xff", r"in\.hlo(:\d+:\d+)?: error: "),
        (
            b"ENTRY e {\n  a = f32[2] parameter(0)\n  ROOT b = f32[3] negate(a)\n}",
            r"in\.hlo:3:\d+: error: b: .*\n.*negate.*\n +\^",
        ),
    ],
)
def test_bad_input_is_located_and_leaves_the_output_alone(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "in.hlo").write_bytes(contents)
    (tmp_path / "out.hlo").write_text("precious")
    before = sorted(os.listdir(tmp_path))
    result = hlo_opt(tmp_path / "in.hlo", "--platform=tpu", "-o", tmp_path / "out.hlo", check=False)
    assert result.returncode == 1
    assert re.search(message, result.stderr), result.stderr
    assert (tmp_path / "out.hlo").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == before


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--pases=dce", "did you mean '--passes'"),
        ("--passes=dec", "did you mean 'dce'"),
        ("--stage=cots", "did you mean 'cost'"),
        ("--platform=tpu-v5", "did you mean"),
        ("--threads=0", "a whole number from 1"),
        ("--memory-limit=lots", "16GiB"),
        ("--verify=some", "none, default or strict"),
        ("--xla_dump_hlo_pass_re=(", "not a regular expression"),
        ("-o", "needs a value"),
    ],
)
def test_a_wrong_command_line_exits_with_2(flag, message):
    result = hlo_opt(EXAMPLE, flag, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_main_job_summarizes_and_times(tmp_path):
    result = hlo_opt(
        EXAMPLE, "--platform=tpu-v5e", "--timing", "--check", "-o", tmp_path / "out.hlo"
    )
    assert "is_scheduled=true" in (tmp_path / "out.hlo").read_text()
    assert "fits" in result.stderr
    phases = "parse verify simplify copy-insertion schedule assign print".split()
    assert {f"{phase}_ms" for phase in phases} <= figures(result.stderr).keys()


def test_lists_passes_sorted_on_one_line():
    names = hlo_opt("--list-passes").stdout.removesuffix("\n").split(",")
    assert names == sorted(names)
    assert {"dce", "conditional-code-motion", "optimize", "fusion", "rematerialization"} <= set(
        names
    )


def test_xla_flags_are_ignored_with_a_warning():
    assert "--xla_gpu_foo is XLA's own" in hlo_opt(EXAMPLE, "--xla_gpu_foo=1").stderr


def test_a_split_file_keeps_its_line_numbers(tmp_path):
    part = "ENTRY e {\n  ROOT a = f32[] parameter(0)\n}\n"
    (tmp_path / "two.hlo").write_text(part + "// -----\n" + part)
    assert hlo_opt(tmp_path / "two.hlo", "--split-input-file").stdout.count("HloModule") == 2
    (tmp_path / "two.hlo").write_text(
        part + "// -----\n" + part.replace("parameter(0)", "negate(b)")
    )
    assert "two.hlo:6:" in hlo_opt(tmp_path / "two.hlo", "--split-input-file", check=False).stderr


def test_dumps_and_disables_passes(tmp_path):
    hlo_opt(
        EXAMPLE,
        "--passes=cse,dce",
        f"--xla_dump_to={tmp_path}",
        "--xla_dump_hlo_pass_re=.*",
        "--xla_disable_hlo_passes=cse",
    )
    labels = ["0000.after_dce", "after_optimizations", "before_optimizations"]
    assert sorted(os.listdir(tmp_path)) == [
        f"module_0000.train_step.{label}.txt" for label in labels
    ]


def test_a_full_disk_is_an_error_and_leaves_no_half_file(tmp_path):
    assert "No space left" in hlo_opt(EXAMPLE, "-o", "/dev/full", check=False).stderr
    result = run(
        "sh",
        "-c",
        'ulimit -f 1; exec "$@"',
        "sh",
        HLO_OPT,
        EXAMPLE,
        "-o",
        tmp_path / "out.hlo",
        check=False,
    )
    assert (result.returncode, os.listdir(tmp_path)) == (1, [])


def test_a_killed_run_leaves_no_file(tmp_path):
    with subprocess.Popen(
        [HLO_OPT, "-", "-o", tmp_path / "out.hlo"], stdin=subprocess.PIPE
    ) as process:
        # More than a pipe holds, so the tool has opened its output and is reading.
        process.stdin.write(b" " * (1 << 20))
        process.stdin.flush()
        process.kill()
    assert os.listdir(tmp_path) == []


def test_a_closed_pipe_ends_the_run():
    reader, writer = os.pipe()
    os.close(reader)
    assert (
        subprocess.run([HLO_OPT, EXAMPLE], stdout=writer, timeout=60).returncode == -signal.SIGPIPE
    )
    os.close(writer)


def test_writes_through_a_link_and_over_its_input(tmp_path):
    (tmp_path / "real.hlo").write_bytes(EXAMPLE.read_bytes())
    (tmp_path / "link.hlo").symlink_to("real.hlo")
    hlo_opt(tmp_path / "link.hlo", "-o", tmp_path / "link.hlo")
    assert (tmp_path / "link.hlo").is_symlink()
    assert (tmp_path / "real.hlo").read_text() == hlo_opt(EXAMPLE).stdout


@needs_corpus
def test_output_does_not_depend_on_the_thread_count():
    path = corpus("models/llama31_8b_bf16_1x8.hlo")
    assert len({hlo_opt(path, "--platform=tpu", f"--threads={n}").stdout for n in (1, 2, 7)}) == 1


def reduce(path, test, *flags):
    result = run(HLO_REDUCE, path, f"--test={test}", *flags)
    return result.stdout, *map(
        int, re.search(r"reduced to (\d+) in (\d+) runs", result.stderr).groups()
    )


def test_reduce_keeps_the_failure():
    text, instructions, _ = reduce(EXAMPLE, "! grep -q ' tanh(' {}")
    assert "f32[2,2]{1,0} tanh(" in text
    assert instructions == 2


def test_reduce_keeps_to_the_same_message():
    test = "grep -o -m1 ' reduce(' {}; exit 3"
    assert " reduce(" in reduce(EXAMPLE, test, "--match=reduce")[0]
    assert " reduce(" not in reduce(EXAMPLE, test)[0]


def test_reduce_needs_a_command_that_fails():
    assert "does not fail" in run(HLO_REDUCE, EXAMPLE, "--test=true", check=False).stderr
    assert "cannot be run" in run(HLO_REDUCE, EXAMPLE, "--test=no-such-command", check=False).stderr


@needs_corpus
def test_reduce_takes_a_large_dump_down_to_one_op():
    text, instructions, runs = reduce(
        corpus("models/llama31_8b_bf16_1x8.hlo"), "! grep -q ' dot(' {}"
    )
    assert " dot(" in text
    assert instructions < 20
    assert runs <= 1000
