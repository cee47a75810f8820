import os
import shutil

import pytest


@pytest.fixture(scope="session")
def browser(site):
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("CHROMIUM", "chromium"), "google-chrome", "chromium-browser"]
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "Install Chromium, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Return a function that opens a file, and gives the page and a list of what went wrong."""
    context = browser.new_context()

    def visit(path, width=1280, theme="light"):
        page, problems = context.new_page(), []

        def block(route):
            problems.append(f"outside request: {route.request.url}")
            route.abort()

        page.route(lambda url: not url.startswith("file:"), block)
        page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        page.on("requestfailed", lambda request: problems.append(f"failed: {request.url}"))
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=theme)
        page.goto(path.as_uri())
        page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return page, problems

    yield visit
    context.close()
