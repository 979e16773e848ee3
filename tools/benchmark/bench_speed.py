"""Hoist's speed and memory against XLA's, step by step, on the two largest dumps.

Each figure is the lowest of several alternating runs of `hlo-opt --timing` and
`xla-peer time`, and each ratio is XLA's figure over Hoist's.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tools.benchmark.harness import HLO_OPT, best_figures, corpus, print_table, xla_peer

MODELS = {"Llama 8B": "llama31_8b_bf16_1x8", "Mixtral": "mixtral_8x7b_bf16_1x8"}
STEPS = {
    "parse": ["parse"],
    "print": ["print"],
    "verify": ["verify"],
    "simplify": ["simplify"],
    "copies, order and assignment": ["copy-insertion", "schedule", "assign"],
}
STEPS["all of these"] = [phase for phases in STEPS.values() for phase in phases]


def compare(path: Path) -> None:
    common: list[str | Path] = [HLO_OPT, path, "--timing", "-o", "/dev/null"]
    planning = [*common, "--passes=simplify", "--stage=buffer-assignment"]
    xla, job, *runs = best_figures(
        [xla_peer(), "time", path, "verify", "simplify", "copy-insertion", "schedule", "assign"],
        [*common, "--platform=tpu-v5e"],
        planning,
        common,
        [*planning, "--threads=1"],
        [*common, "--threads=1"],
    )
    # Printing is timed on the module as it came, as in xla-peer.
    ours, alone = ({**runs[i], "print_ms": runs[i + 1]["print_ms"]} for i in (0, 2))

    def total(times: dict[str, float], step: str) -> float:
        return sum(times[f"{phase}_ms"] for phase in STEPS[step])

    rows: list[list[object]] = [
        [
            f"{step}, ms",
            total(xla, step),
            total(ours, step),
            total(xla, step) / total(ours, step),
            total(xla, step) / total(alone, step),
        ]
        for step in STEPS
    ]
    kib, everything = xla["parse_kib"], total(xla, "all of these")
    rows.append(
        [
            "parsed module and its text, KiB",
            int(kib),
            int(ours["parse_kib"]),
            kib / ours["parse_kib"],
            kib / alone["parse_kib"],
        ]
    )
    rows.append(
        [
            "whole TPU job against the above, ms",
            everything,
            job["wall_ms"],
            everything / job["wall_ms"],
            "",
        ]
    )
    print_table(["", "XLA", "Hoist", "ratio", "ratio, one thread"], rows)


def start_up_ms() -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".hlo") as file:
        chain = "".join(f"  v{i + 1} = f32[8] negate(v{i})\n" for i in range(6))
        file.write(f"HloModule m\nENTRY e {{\n  v0 = f32[8] parameter(0)\n{chain}}}\n")
        file.flush()

        def seconds(*command: str | Path) -> float:
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            return time.perf_counter() - start

        return 1e3 * statistics.median(
            seconds(HLO_OPT, file.name) - seconds("/bin/true") for _ in range(200)
        )


def main() -> None:
    print(f"On a ten-line module, hlo-opt takes {start_up_ms():.2f} ms more than /bin/true.\n")
    for title, stem in MODELS.items():
        print(f"{title}:\n")
        compare(corpus(f"models/{stem}.hlo"))
