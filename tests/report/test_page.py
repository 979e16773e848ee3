"""--stage=html in a real browser, and --stage=dot in Graphviz."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tools.benchmark.browser import CHROMIUM, open_browser
from tools.benchmark.harness import CORPUS, HLO_OPT, corpus, run

MARKUP = Path(__file__).with_name("markup.hlo")
needs_corpus = pytest.mark.skipif(CORPUS is None, reason="HOIST_CORPUS is not set")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH, and HOIST_CHROMIUM is not set")
    with open_browser() as page:
        yield page


@pytest.fixture
def show(browser, tmp_path):
    """Opens a module's page. Afterwards, it must have had no error and fetched nothing."""
    path = tmp_path / "report.html"

    def open_page(module, *flags):
        run(HLO_OPT, module, "--stage=html", f"--o={path}", *flags)
        assert path.stat().st_size < 10_000_000
        browser.open(path)
        assert browser.evaluate("document.body.dataset.readyMs")
        return browser

    yield open_page
    assert browser.evaluate("window.owned") is None
    assert not browser.heard("Runtime.exceptionThrown", "Log.entryAdded")
    assert {r["request"]["url"] for r in browser.heard("Network.requestWillBeSent")} == {
        path.as_uri()
    }


def search(page, words):
    page.click("#search")
    page.evaluate("document.getElementById('search').select()")
    page.call("Input.insertText", text=words)


def test_markup_stays_text(show):
    page = show(MARKUP)
    assert page.text("#live summary .code").startswith('<b>a&amp;\\N"')
    assert "é.py:7" in page.text("#live summary .code")
    page.click("#live summary")
    assert "</script><script>window.owned=1</script><!--" in page.text("#live table")
    for words, shown in [("onerror", "<img src=x"), ("model.py:12", "<svg onload")]:
        search(page, words)
        assert shown in page.text("#details")
    assert page.evaluate("document.querySelectorAll('img, script, section b').length") == 2


def test_figures_are_those_of_the_plan(show):
    page = show(MARKUP)
    report = json.loads(run(HLO_OPT, MARKUP, "--stage=buffer-assignment", "--json").stdout)
    peak = report["memory_spaces"][0]["peak"]
    assert page.evaluate("Math.max(...chart.live.at(-1))") == peak["bytes"]
    assert f"the peak, step {peak['step']}," in page.text("#live h2")
    assert page.text("#live .amount") == "256 KiB"
    assert "1 copy" in page.text("#copies summary")
    assert "model.py:12" in page.text("#time table")


def test_charts_pick_zoom_and_open_values(show):
    page = show(MARKUP)
    page.click("#plot", x=0.98)
    assert "the peak" not in page.text("#live h2")
    page.drag("#plot", (0.5, 0.5), (0.9, 0.5))
    assert page.evaluate("chart.from") > 0
    page.click("#reset")
    assert "the peak" in page.text("#live h2")
    page.click("#map", x=page.evaluate("mapFrame().x(chart.step + 0.5) / byId('map').clientWidth"))
    assert page.text("#details td") == "wide"
    page.click("#graph .heavy")
    assert page.text("#details td") == "sum"


def test_a_conditionals_moves_are_listed(show):
    assert "No moves." in show(MARKUP).text("#moves")
    moves = show(MARKUP, "--passes=conditional-code-motion").text("#moves")
    assert "conditional-code-motion: " in moves


@needs_corpus
def test_a_large_model(show):
    page = show(corpus("models/llama31_8b_bf16_1x8.hlo"))
    search(page, "dot bf16")
    assert page.evaluate("document.querySelectorAll('#instructions .row').length") == 200


@needs_corpus
def test_xlas_plan_comes_first(show):
    page = show(corpus("dumps/tpu_v6e_host_offload.after.hlo_proto.pb"))
    assert page.text("#view option").startswith("XLA's plan")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_shows_markup_as_text():
    graph = subprocess.run([HLO_OPT, MARKUP, "--stage=dot"], capture_output=True, check=True).stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, check=True)
    assert not drawn.stderr
    texts = [node.text for node in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]
    assert any(text.startswith('<b>a&amp;\\N"') for text in texts)
