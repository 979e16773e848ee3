import functools
import gc
import logging
import re
import shutil
import warnings
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax._src import compiler
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import hoist.jax
from tools.benchmark import programs
from tools.benchmark.harness import ROOT

# A silent fall-back would make every comparison below pass.
pytestmark = pytest.mark.filterwarnings("error::hoist.HoistWarning")


@pytest.fixture(autouse=True)
def default_precision():
    with jax.enable_x64(False):
        yield


def assert_same(function, *arguments, **options):
    def copies():
        return jax.tree.map(jnp.copy, arguments)

    ours, theirs = (
        hoist.jax.jit(function, **options)(*copies()),
        jax.jit(function, **options)(*copies()),
    )
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5)
        assert a.sharding.is_equivalent_to(b.sharding, a.ndim)


def test_a_result_is_not_split_for_being_equal_to_one_that_is():
    mesh = Mesh(np.array(jax.devices()[:2]), ("x",))
    split, whole = (NamedSharding(mesh, spec) for spec in (PartitionSpec("x"), PartitionSpec()))

    def both(a):
        return lax.with_sharding_constraint(2 * jnp.cos(a), split), jnp.cos(a)

    assert_same(both, jax.device_put(jnp.ones((4, 4)), whole))


def branchy(flag, w, x):
    return lax.cond(flag > 0, lambda: jnp.tanh(x @ w).sum(), lambda: (x * x).sum())


W, X = programs.normal(8, 8), programs.normal(4, 8)


@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_programs_with_choices_keep_their_results(name):
    function, arguments, donated = programs.PROGRAMS[name]()
    assert_same(function, *arguments, donate_argnums=donated)


@pytest.mark.parametrize("flag", [0, 1])
def test_gradients(flag):
    assert_same(jax.grad(branchy, argnums=(1, 2)), flag, W, X)
    inside = jax.grad(hoist.jax.jit(branchy), argnums=1)(flag, W, X)
    np.testing.assert_allclose(inside, jax.grad(branchy, argnums=1)(flag, W, X), rtol=1e-5)


def test_pytrees_static_arguments_and_one_compilation_each():
    seen = []

    @hoist.jax.jit(
        passes=["simplify", lambda module: seen.append(module.name)], static_argnames="n"
    )
    def scale(tree, n):
        return {"out": [tree["a"] * n]}

    results = [float(scale({"a": 2.0}, n=n)["out"][0]) for n in (3, 3, 4, 3)]
    assert (results, len(seen)) == ([6, 6, 8, 6], 2)


def test_the_passes_really_decide_what_runs():
    def negate_result(module):
        module.entry.root = module.entry.add("negate", [module.entry.root])

    assert hoist.jax.jit(jnp.exp, passes=negate_result)(0.0) == -1
    assert jax.jit(jnp.exp)(0.0) == 1


def test_a_donated_buffer_is_reused():
    state = jnp.ones(4096) + 1
    address = state.unsafe_buffer_pointer()
    step = hoist.jax.jit(lambda s, go: lax.cond(go, lambda: s * 3, lambda: s), donate_argnums=0)
    result = step(state, True)
    assert state.is_deleted()
    assert (result.unsafe_buffer_pointer(), result[0]) == (address, 6)


@pytest.mark.parametrize("shardy", [True, False])
def test_sharding_on_four_devices(shardy):
    mesh = Mesh(np.array(jax.devices()[:4]), ("data",))
    rows, columns = (
        NamedSharding(mesh, PartitionSpec(*spec)) for spec in (["data"], [None, "data"])
    )

    def step(flag, w, x):
        y = lax.cond(flag > 0, lambda: lax.with_sharding_constraint(x @ w, columns), lambda: x)
        total = jax.shard_map(
            lambda part: lax.psum(part, "data"),
            mesh=mesh,
            in_specs=PartitionSpec("data"),
            out_specs=PartitionSpec(),
        )(y)
        return x + y, total

    jax.config.update("jax_use_shardy_partitioner", shardy)
    try:
        assert_same(step, 1, W, jax.device_put(X, rows))
        assert_same(step, 0, W, X, in_shardings=(None, None, rows), out_shardings=(columns, None))
        donated = jax.device_put(X, rows) + 1
        hoist.jax.jit(step, donate_argnums=2)(1, W, donated)
        assert donated.is_deleted()
    finally:
        jax.config.update("jax_use_shardy_partitioner", True)


def test_callbacks_still_run():
    heard = []
    hoist.jax.jit(lambda x: jax.debug.callback(heard.append, x, ordered=True))(5)
    jax.effects_barrier()
    assert heard == [5]


def test_falls_back_with_one_warning():
    function = hoist.jax.jit(jnp.sin, passes=lambda module: 1 // 0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = [function(jnp.zeros(n)).sum() for n in (1, 2)]
    assert results == [0, 0]
    assert [str(each.message).count("plain jax.jit") for each in caught] == [1]


def test_a_lowered_function_outlives_its_jit():
    seen = []
    lowered = hoist.jax.jit(lambda x: x + 1, passes=[seen.append]).lower(1.0)
    gc.collect()
    assert (lowered.compile()(1.0), len(seen)) == (2, 1)


def test_an_unchanged_module_reaches_xla_as_jax_s_own_object(monkeypatch):
    given = []
    compile_and_load = compiler.backend_compile_and_load
    monkeypatch.setattr(
        compiler,
        "backend_compile_and_load",
        lambda backend, module, *rest: (
            given.append(module) or compile_and_load(backend, module, *rest)
        ),
    )
    for changes in (False, True):
        lowered = hoist.jax.jit(jnp.cos, passes=lambda module, answer=changes: answer).lower(1.0)
        lowered.compile()
        assert (given[-1] is lowered.compiler_ir()) != changes


def test_the_log_says_what_changed_and_where(caplog):
    def rarely(flag, x):
        return jnp.where(flag, jnp.tanh(x @ x @ x).sum(), 0.0)

    with caplog.at_level(logging.INFO, "hoist"):
        hoist.jax.jit(rarely)(True, jnp.ones((256, 256)))
    assert re.search(r"test_jax.py:\d+: select-to-conditional", caplog.text)


def test_it_looks_like_its_function_and_lets_it_go():
    def scale(x, times):
        """Scales."""
        return x * times

    jitted = hoist.jax.jit(scale, static_argnames="times")
    assert (jitted.__name__, jitted.__doc__, jitted.__wrapped__) == ("scale", "Scales.", scale)
    assert jitted(2, 3) == 6 and jitted.eval_shape(2, 3).shape == ()
    alive = weakref.ref(scale)
    del scale
    assert jitted(2.0, 4) == 8
    del jitted
    gc.collect()
    assert alive() is None


def test_partials_methods_and_objects_trace_as_often_as_under_jax():
    class Model:
        def __init__(self):
            self.traces = 0

        def __call__(self, x, scale=1):
            self.traces += 1
            return x * scale

        @hoist.jax.jit(static_argnums=0)
        def method(self, x):
            return self(x)

    for wrap in (lambda model: model, functools.partial, lambda model: model.__call__):
        counts = []
        for jit in (jax.jit, hoist.jax.jit):
            model = Model()
            function = wrap(model)
            assert [jit(function)(3) for _ in range(3)] == [3, 3, 3]
            counts.append(model.traces)
        assert counts[0] == counts[1]
    assert Model().method(5) == 5


def test_a_fault_of_the_program_raises_jax_s_own_error():
    call = jax.ffi.ffi_call("no_such_kernel", jax.ShapeDtypeStruct((), jnp.float32))
    with pytest.raises(jax.errors.JaxRuntimeError, match="no_such_kernel"):
        hoist.jax.jit(call)(1.0)


def test_reads_bytecode(tmp_path):
    exported = jax.export.export(jax.jit(branchy))(1, W, X)
    (tmp_path / "step.mlirbc").write_bytes(exported.mlir_module_serialized)
    for module in (hoist.parse(exported), hoist.load(tmp_path / "step.mlirbc")):
        assert "stablehlo.case" in module.to_stablehlo()
    with pytest.raises(hoist.Error, match="bytecode"):
        hoist.parse(exported.mlir_module_serialized[:40])


def test_parses_what_jax_gives():
    lowered = jax.jit(branchy).lower(1, W, X)
    for source in (lowered, lowered.as_text(), lowered.as_text(debug_info=True), lowered.compile()):
        assert "conditional" in {
            instruction.opcode for instruction in hoist.parse(source).instructions
        }


def test_report_names_the_source():
    assert "test_jax.py" in hoist.jax.report(branchy, 1, W, X).html


@pytest.mark.parametrize("platform", ["gpu-h100", "tpu-v5e"])
def test_report_is_for_a_chip_that_is_not_here(platform):
    assert f"Fits {platform}" in hoist.jax.report(branchy, 1, W, X, platform=platform).html


@pytest.mark.parametrize(("platform", "op"), [("CUDA", "cosine"), ("TPU-v5e", "tanh")])
def test_report_is_lowered_for_the_chip_however_it_is_spelled(platform, op):
    def by_chip(x):
        return lax.platform_dependent(x, cuda=jnp.cos, tpu=jnp.tanh, default=jnp.sin)

    assert f'"{op}"' in hoist.jax.report(by_chip, X, platform=platform).html


@pytest.mark.parametrize("page", ["docs/dumps.md", "docs/python.md"])
def test_the_manual_s_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/train_step.hlo", "model.hlo")
    for block in re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    ):
        exec(block, {})
    written = [
        path for path in tmp_path.iterdir() if path.suffix != ".html" and path.name != "model.hlo"
    ]
    assert written and all(hoist.load(path).instruction_count > 1 for path in written)


def test_wrapping_a_function_again_does_not_trace_it_again():
    traces = []

    def step(x):
        traces.append(x)
        return x * 2

    for _ in range(3):
        hoist.jax.jit(step)(jnp.ones(3))
    assert len(traces) == 1

    @functools.wraps(step)
    def other(x):
        return x * 3

    assert hoist.jax.jit(other)(jnp.ones(3))[0] == 3


def test_devices_that_disagree_in_a_partly_manual_region_keep_working_together():
    mesh = Mesh(np.array(jax.devices()[:4]).reshape(2, 2), ("manual", "automatic"))

    def block(x):
        spread = lax.with_sharding_constraint(x, PartitionSpec(None, "automatic"))
        return jnp.where(x[0, 0] > 0, jnp.sin(spread @ spread.T @ spread), x)

    rows = PartitionSpec("manual")
    signs = jnp.concatenate([jnp.ones((256, 256)), -jnp.ones((256, 256))]) / 256
    with jax.set_mesh(mesh):
        assert_same(
            jax.shard_map(block, in_specs=rows, out_specs=rows, axis_names={"manual"}),
            jax.device_put(signs, NamedSharding(mesh, PartitionSpec("manual", "automatic"))),
        )
