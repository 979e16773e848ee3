"""The size of each model's page, and how long headless Chromium takes to have it ready."""

import tempfile
from pathlib import Path

from tools.benchmark.browser import CHROMIUM, open_browser
from tools.benchmark.harness import HLO_OPT, Skipped, corpus, print_table, run


def main() -> None:
    models = sorted(corpus("models").glob("*.hlo"))
    if not CHROMIUM:
        raise Skipped("chromium is not on PATH")
    rows = []
    with tempfile.TemporaryDirectory() as folder, open_browser() as page:
        path = Path(folder, "report.html")
        for model in models:
            run(HLO_OPT, model, "--stage=html", f"--o={path}")
            times = []
            for _ in range(3):
                page.open(path)
                times.append(int(page.evaluate("document.body.dataset.readyMs")))
            rows.append([model.stem, path.stat().st_size / 1e6, min(times)])
    print_table(["model", "MB", "ms until ready"], rows)
