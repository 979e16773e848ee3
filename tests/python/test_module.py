import os
import subprocess
import sys
from pathlib import Path

import pytest

import hoist
from tools.benchmark.harness import ROOT

EXAMPLE = ROOT / "examples/train_step.hlo"
SMALL = """
HloModule small
sum {
  a = s32[] parameter(0)
  b = s32[] parameter(1)
  ROOT c = s32[] add(a, b)
}
ENTRY main {
  x = s32[4] parameter(0)
  twice = s32[4] add(x, x), metadata={op_name="double" source_file="f.py" source_line=3}
  ROOT y = s32[4] negate(twice)
}"""


def shift_instead_of_adding(module):
    for instruction in module.instructions:
        if instruction.opcode == "add" and len(set(instruction.operands)) == 1:
            parent = instruction.parent
            ones = parent.add(
                "broadcast", [parent.add_constant("s32[] 1")], instruction.shape, "dimensions={}"
            )
            instruction.replace_all_uses_with(
                parent.add("shift-left", [instruction.operands[0], ones])
            )
            instruction.remove()


def test_walks():
    twice = hoist.parse(SMALL).find("twice")
    assert (twice.opcode, twice.op_name, twice.source_line) == ("add", "double", "f.py:3")
    assert (twice.shape.element_type, twice.shape.dimensions) == ("s32", (4,))
    assert twice.users == [twice.parent.root]
    assert [operand.index for operand in twice.operands] == [0, 0]


def test_a_python_pass_runs_in_a_checked_pipeline():
    module = hoist.parse(SMALL)
    assert module.run_passes(["cse", shift_instead_of_adding, "dce"], check=True)
    assert module.entry.root.operands[0].opcode == "shift-left"


def test_a_wrong_python_pass_is_caught_and_undone():
    made = []

    def wrong(module):
        made.append(module.entry.add("abs", [module.entry.root]))
        module.entry.root = made[0]

    module = hoist.parse(SMALL)
    before, root = module.to_text(), module.entry.root
    with pytest.raises(hoist.Error, match="wrong"):
        module.run_passes(wrong, check=True)
    assert (module.to_text(), module.entry.root) == (before, root)
    module.entry.add("sign", [root])
    assert not made[0].is_live


def test_an_exception_in_a_pass_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        hoist.parse(SMALL).run_passes(lambda module: 1 // 0)


def test_adds_an_op_with_a_callee():
    module = hoist.parse(SMALL)
    entry = module.entry
    entry.root = entry.add(
        "reduce",
        [entry.root, entry.add_constant("s32[] 0")],
        attributes="dimensions={0}, to_apply=sum",
    )
    assert (str(entry.root.shape), entry.root.callees[0].name) == ("s32[]", "sum")


def test_stale_handles_raise():
    module = hoist.parse(SMALL)
    combiner, twice = module.computations[0], module.find("twice")
    module.run_passes([shift_instead_of_adding, "dce"])
    for use in (
        lambda: twice.shape,
        lambda: combiner.root,
        lambda: module.entry.add("abs", [twice]),
    ):
        with pytest.raises(hoist.StaleHandleError):
            use()


def test_handles_keep_their_module_alive():
    assert hoist.parse(SMALL).entry.root.operands[0].name == "twice"


def test_bad_edits_raise():
    module, other = hoist.parse(SMALL), hoist.parse(SMALL)
    root = module.entry.root
    for edit in (
        root.remove,
        lambda: root.set_operand(1, root),
        lambda: root.set_operand(0, other.entry.root),
        lambda: root.set_operand(0, module.find("a")),
        lambda: module.entry.add("ad", [root, root]),
    ):
        with pytest.raises(hoist.Error):
            edit()
    module.find("twice").set_operand(0, root)
    with pytest.raises(hoist.Error):
        module.run_passes("simplify")


def test_errors_are_located():
    with pytest.raises(hoist.Error, match=r"<text>:11:\d+: error"):
        hoist.parse(SMALL.replace("negate(twice)", "negate(thrice)"))


def test_reports_leave_the_module_alone_and_the_main_job_does_not(tmp_path):
    module = hoist.load(EXAMPLE)
    before = module.to_text()
    assert module.cost()["flops"] > 2 * 1024 * 256 * 128
    assert module.memory("tpu-v5e")["temp_bytes"] > 0
    assert "<iframe" in module.report()._repr_html_()
    assert module.to_text() == before
    assert "fits" in module.compile("tpu-v5e")
    module.save(tmp_path / "out.pb")
    assert "is_scheduled=true" in hoist.load(tmp_path / "out.pb").to_text()
    assert hoist.parse(module.to_proto()).instruction_count == module.instruction_count


def test_the_wheel_brings_the_commands():
    tool = Path(os.environ["HOIST_SITE"], "bin/hlo-opt")
    assert hoist.__version__ in subprocess.check_output([tool, "--version"], text=True)
    assert " fusion(" in subprocess.check_output([tool, EXAMPLE, "--platform=tpu-v5e"], text=True)


@pytest.mark.parametrize("order", ["hoist, jax", "jax, hoist"])
def test_lives_with_jaxlib_in_either_import_order(order):
    script = f"import {order}; print(hoist.parse(jax.jit(abs).lower(1.0)).entry.root.opcode)"
    environment = os.environ | {"PYTHONPATH": os.environ["HOIST_SITE"]}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        == "abs\n"
    )
