"""Change a parameter in a real JupyterLab, and run the chapter."""

import json
import os
import re
import socket
import subprocess
import sys
import time

import pytest

from driftlib import DriftSVM, evaluate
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


def test_a_reader_changes_a_parameter_and_runs_all_cells(lab, browser):
    from playwright.sync_api import expect

    def sentence(seed):
        runs = [scenario("A", run) for run in range(seed, seed + 4)]
        wrong = evaluate(DriftSVM("full_memory"), runs).batches.groupby("batch")["errors"].mean()
        before, shift, last = (f"{wrong[batch] / 130:.0%}" for batch in (9, 10, 19))
        return re.compile(rf"goes from {before} to {shift} at[^.]+\.\s+Nine [^.]+ is {last},")

    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(lab), lambda route: route.abort())
    page.goto(f"{lab}/?token={TOKEN}")
    page.get_by_text("| Idle").wait_for()
    chapter = page.locator(".jp-Notebook:visible")
    chapter.locator(".cm-line", has_text="seed: int = 0").click()
    for key in ("End", "Shift+Home"):
        page.keyboard.press(key)
    page.keyboard.type("seed = 7")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    chapter.locator(".jp-OutputArea", has_text="%|").first.wait_for(state="attached")  # progress
    chapter.locator(".driftlib-table", has_text="better half").wait_for(state="attached")

    prose = " ".join(chapter.locator(".jp-RenderedMarkdown").all_text_contents())
    assert sentence(7).search(prose) and not sentence(0).search(prose)
    assert "The two agree" in prose and "def weights(self" in prose
    assert not re.search(r"\{[\w:]+\}`|```|\]\(|<details|\bnan\b|\$\S*\\", prose)
    assert chapter.locator("[data-mime-type$='stderr'], [data-mime-type$='error']").count() == 0
    assert "%|" not in chapter.text_content()
    assert chapter.locator(".cm-line:visible", has_text="page.say").count() == 0
    widths = chapter.locator("figure img").evaluate_all("all => all.map(it => it.naturalWidth)")
    assert len(widths) == 3 and min(widths) > 500
    expect(chapter.locator(".driftlib-table td").first).to_have_css("text-align", "left")

    solution = chapter.locator("details")
    solution.scroll_into_view_if_needed()
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()

    chapter.get_by_role("link", name="Table 1").click()
    page.get_by_role("heading", name="The results: Table 1").wait_for()
    page.close()
