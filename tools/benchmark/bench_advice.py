"""The saving that the checkpoint advice promises, against XLA's recorded totals."""

import json

from tools.benchmark.harness import HLO_OPT, print_table, recorded_figures, run


def main() -> None:
    rows = []
    for step, remedies in recorded_figures().items():
        if "keep_nothing" not in remedies:
            continue
        flags = ["--platform=gpu-h100", "--stage=buffer-assignment", "--json"]
        report = json.loads(run(HLO_OPT, step, *flags).stdout)
        promised = sum(a["bytes_saved"] for a in report["advice"] if a["kind"] == "checkpoint")
        given = remedies["none"]
        saved = int(given["total_bytes"] - remedies["keep_nothing"]["total_bytes"])
        rows.append([step.stem, int(given["devices"]), saved >> 20, promised / saved])
    print_table(["step", "devices", "XLA's saving, MiB", "promised over it"], rows)
