"""Follow the book's advice and links in a real JupyterLab."""

import json
import os
import re
import socket
import subprocess
import sys
import time

import pytest

from driftlib import DriftSVM, evaluate
from driftlib.publishing import notebook
from driftlib.streams import scenario

TOKEN = "only-for-this-test"
OFFLINE = {
    "LabApp": {
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
    "ServerApp": {"port_retries": 0},
}


@pytest.fixture
def lab(site, tmp_path):
    """Start ``driftlib lab strategies`` on loopback, and return its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "jupyter_server_config.json").write_text(json.dumps(OFFLINE))
    private = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"], str(tmp_path))
    command = [sys.executable, "-m", "driftlib", "lab", "strategies", "--no-browser"]
    command += ["--port", str(port), "--dir", str(tmp_path / "my chapters")]
    server = subprocess.Popen(command, env=os.environ | private | {"JUPYTER_TOKEN": TOKEN})
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture
def page(lab, browser):
    """JupyterLab with the chapter on strategies open."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(lab), lambda route: route.abort())
    page.goto(f"{lab}/?token={TOKEN}")
    page.get_by_text("| Idle").wait_for()
    yield page
    page.close()


def retype(page, line, text):
    page.locator(".jp-Notebook:visible .cm-line", has_text=line).click()
    for key in ("End", "Shift+Home"):
        page.keyboard.press(key)
    page.keyboard.insert_text(text)


def test_a_reader_adds_a_strategy_to_table_1_as_the_book_says(page):
    from playwright.sync_api import expect

    strategies = notebook.read(notebook.chapters()["strategies"])
    [own_class] = [it.source for it in strategies.cells if "class BetterHalf" in it.source]
    [entry] = re.findall(r"`(learners\[[^`]+)`", " ".join(it.source for it in strategies.cells))
    chapter = page.locator(".jp-Notebook:visible")
    chapter.get_by_role("link", name="Table 1").click()
    page.get_by_role("heading", name="The results: Table 1").wait_for()
    page.get_by_text("| Idle").wait_for()
    retype(page, "trials: int = 4", "trials = 1")
    retype(page, '# learners["yours"]', f"{own_class}\n{entry}")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    last = chapter.locator("figure", has_text="Not in the paper")
    faults = chapter.locator("[data-mime-type$='stderr'], [data-mime-type$='error']")
    last.or_(faults).first.wait_for(state="attached")
    assert faults.all_inner_texts() == []

    exec(own_class, names := {})
    expected = 100 * evaluate(DriftSVM(names["BetterHalf"]()), scenario("A")).summary()["error"][0]
    row = chapter.locator("#table-table1-error tr", has_text="mine")
    assert float(row.locator("td").first.text_content()) == pytest.approx(expected, abs=0.1)
    drawings = chapter.locator("figure a[download^=fig-paper]").evaluate_all(
        "links => links.map(it => atob(it.href.split(',')[1]))"
    )
    assert ["<!-- mine -->" in svg for svg in drawings] == [True] * 5  # a key in each legend

    prose = " ".join(chapter.locator(".jp-RenderedMarkdown").all_text_contents())
    assert "One run cannot show" in prose
    assert not re.search(r"\{[\w:]+\}`|```|\]\(|<details|\bnan\b|\$\S*\\", prose)
    assert "%|" not in chapter.text_content()  # a progress bar
    assert chapter.locator(".cm-line:visible", has_text="page.say").count() == 0
    expect(chapter.locator(".driftlib-table td").first).to_have_css("text-align", "left")

    solution = chapter.locator("details")
    solution.scroll_into_view_if_needed()
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()


def test_links_lead_to_their_term_and_to_readable_pages(page):
    from playwright.sync_api import expect

    def follow(address):
        page.locator(".lm-TabBar-tab", has_text="strategies.ipynb").click()
        page.locator(f".jp-Notebook:visible a[href*='{address}']").first.click()
        return page.locator(".jp-MarkdownViewer:visible")

    for anchor, term in {"#Scenario": "Scenario", "-estimate": "Xi-alpha estimate"}.items():
        expect(follow(anchor).locator("h2", has_text=term)).to_be_in_viewport()
    for name, words in {"api.md": "DriftClassifier", "bibliography.md": "Vapnik (1998)"}.items():
        expect(follow(name)).to_contain_text(words)
        assert not re.search(r"autoclass|\{\w+", page.inner_text(".jp-MarkdownViewer:visible"))
