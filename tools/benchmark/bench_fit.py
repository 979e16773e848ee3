"""What XLA's GPU compiler needs for the steps that `fit` writes, against the user's own remedies.

Each figure is ours over the remedy's. Time is our estimate for the two modules that XLA finished.
`fit` is timed as a whole process, and XLA's compile alone, of the step as written.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from tools.benchmark import wheel
from tools.benchmark.bench_gpu import NOT_COMPILED, PLATFORM, plan
from tools.benchmark.harness import (
    HLO_OPT,
    best_figures,
    best_milliseconds,
    corpus,
    figures,
    print_table,
    recorded_figures,
    run,
    xla_gpu,
)

Figures = dict[str, float]
Command = list[str | Path]
MIB = 2**20
# Our flops count more than XLA's, such as those of fused attention.
FLOPS_IN_DOUBT = 0.045


class Judge:
    """Compiles each distinct module once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[bytes, Figures] = {}

    def __call__(self, module: Path) -> Figures:
        text = module.read_bytes()
        if text not in self._known:
            finished = self.folder / "finished.hlo"
            xla = figures(run(xla_gpu(), module, "-o", finished).stdout)
            cost = run(HLO_OPT, finished, PLATFORM, "--passes=dce", "--stage=cost", "--json")
            self._known[text] = xla | {"seconds": json.loads(cost.stdout)["seconds"]}
        return self._known[text]

    def fit(self, step: Path, limit: float) -> Figures:
        fitted = self.folder / "fitted.mlir"
        command: Command = [HLO_OPT, step, PLATFORM, "--passes=fit", f"--memory-limit={limit:.0f}"]
        [timing] = best_figures([*command, "-o", fitted], repeats=1)
        return self(fitted) | {"fit_seconds": timing["wall_ms"] / 1e3}

    def remedy(self, step: Path, name: str) -> Figures:
        python: Command = [xla_gpu(), "python", corpus("make_steps.py")]
        run(*python, self.folder, f"{step.stem}:{name}")
        return self(self.folder / f"{step.stem}.{name}.mlir")


def recorded() -> dict[Path, dict[str, Figures]]:
    return {step: rows for step, rows in recorded_figures().items() if step.stem != NOT_COMPILED}


def ratio(ours: Figures, theirs: Figures, key: str) -> float | str:
    return f"{ours[key] / theirs[key]:.3f}" if theirs.get(key) else ""


def as_good_as_the_user(judge: Judge) -> None:
    rows = []
    for step, remedies in recorded().items():
        for name in sorted(remedies.keys() - {"none"}):
            theirs = remedies[name]
            if step.parent.name == "steps":
                theirs = theirs | {"seconds": judge.remedy(step, name)["seconds"]}
            ours = judge.fit(step, theirs["total_bytes"])
            keys = ("total_bytes", "flops", "sent_bytes", "seconds")
            share = ours["fit_seconds"] / judge(step)["compile_seconds"]
            ratios = [ratio(ours, theirs, key) for key in keys]
            rows.append([step.stem, name, *ratios, int(ours["unknown_loops"]), share])
    header = ["step", "remedy", "total", "flops", "bytes sent", "time"]
    print_table([*header, "unknown loops", "`fit` over one compile"], rows)


def least(judge: Judge, step: Path, given: Figures, flops: float, sent: float) -> Figures:
    """The smallest plan within those flops and bytes sent that takes under 1.6 times as long."""
    first, *plans = json.loads(run(HLO_OPT, step, PLATFORM, "--stage=fit-curve", "--json").stdout)[
        "plans"
    ]
    most = {
        "flops": first["flops"] * (flops / given["flops"] + FLOPS_IN_DOUBT),
        "bytes_sent": first["bytes_sent"] * sent / max(given["sent_bytes"], 1),
        "seconds": first["seconds"] * 1.6,
    }
    for point in reversed(plans):
        if any(point[key] > bound for key, bound in most.items()):
            continue
        ours = judge.fit(step, point["limit"])
        if ours["flops"] > flops:
            most["flops"] = point["flops"] * 0.998
        elif ours["sent_bytes"] > sent:
            most["bytes_sent"] = point["bytes_sent"] * 0.99
        else:
            return ours | {"limit": point["limit"]}
    raise RuntimeError(f"no plan for {step.stem} is within its bounds")


def better_than_the_user(judge: Judge) -> None:
    maxtext = corpus("models/maxtext_train_step.hlo")
    rows: list[list[object]] = []
    for step, remedies in (recorded() | {maxtext: {"none": judge(maxtext)}}).items():
        given = remedies["none"]
        if "keep_nothing" in remedies:
            flops = remedies["keep_nothing"]["flops"]
        elif step == maxtext or "remat" in step.stem:
            flops = given["flops"] * (4 / 3 if step == maxtext else 1.01)
        else:
            continue
        sent = 1.1 * max(each["sent_bytes"] for each in remedies.values())
        best = min(each["temp_bytes"] for each in remedies.values())
        ours = least(judge, step, given, flops, sent)
        sizes = [round(each / MIB) for each in (ours["limit"], best, ours["temp_bytes"])]
        growth = [ratio(ours, judge(step), key) for key in ("flops", "sent_bytes", "seconds")]
        share = ours["fit_seconds"] / judge(step)["compile_seconds"]
        rows.append([step.stem, *sizes, ours["temp_bytes"] / best, *growth, share])
    names = ["limit, MiB", "the user's least temporaries, MiB", "ours, MiB", "ours over theirs"]
    growths = [f"{name} over the step's" for name in ("flops", "bytes sent", "time")]
    print_table(["step", *names, *growths, "`fit` over one compile"], rows)


def on_the_cpu() -> None:
    wheel.install()
    import jax

    import hoist.jax
    from hoist._jax_fit import needed_bytes
    from tools.benchmark.fit_models import transformer

    def measured(name: str, jit: Any, checkpoint: bool = False, **options: Any) -> list[Any]:
        step, arguments = transformer(
            layers=12, batch=32, length=128, width=128, scan=True, checkpoint=checkpoint
        )
        compiled = jit(step, **options).lower(*arguments).compile()
        total = needed_bytes(compiled.runtime_executable())
        took = best_milliseconds(lambda: jax.block_until_ready(compiled(*arguments)))
        return [name, total / MIB, compiled.memory_analysis().temp_size_in_bytes / MIB, round(took)]

    rows = [measured("as written", jax.jit), measured("`jax.checkpoint`", jax.jit, checkpoint=True)]
    total, temporaries = rows[-1][1:3]
    for share in (1, 0.5):
        limit = int((total - (1 - share) * temporaries) * MIB)
        rows.append(
            measured(f"`memory_limit`, {limit / MIB:.0f} MiB", hoist.jax.jit, memory_limit=limit)
        )
    print_table(["on the CPU", "total, MiB", "temporaries, MiB", "a step, ms"], rows)

    rows = []
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        for layers in (8, 80):
            step, arguments = transformer(layers=layers, batch=2, length=8, width=8)
            large = jax.ShapeDtypeStruct((64, 2048, 8), "float32")
            Path(file.name).write_text(jax.jit(step).lower(arguments[0], large).as_text())
            limit = plan(Path(file.name), PLATFORM)["total_bytes"] // 20
            command: Command = [
                HLO_OPT,
                file.name,
                PLATFORM,
                "--passes=fit",
                f"--memory-limit={limit}",
            ]
            rows.append(
                [layers, round(best_figures([*command, "-o", os.devnull], repeats=3)[0]["wall_ms"])]
            )
    print_table(["unrolled layers", "`fit`, ms"], rows)


def main() -> None:
    on_the_cpu()
    corpus()
    with tempfile.TemporaryDirectory() as folder:
        judge = Judge(Path(folder))
        as_good_as_the_user(judge)
        better_than_the_user(judge)
