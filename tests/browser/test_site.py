"""Open the built book from its folder, as a reader without a network would."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from driftlib._resources import ROOT

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
PHONE, DESKTOP = 375, 1280

INSPECT = r"""() => {
  const article = document.querySelector("article");
  const all = (selector) => [...article.querySelectorAll(selector)];
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, script, style, mjx-container, .mathjax_ignore:not(section)")
    .forEach((node) => node.remove());
  const overflows = (node) => node.scrollWidth > node.clientWidth + 1;
  const found = {
    "broken image": all("img").filter((image) => !image.naturalWidth),
    "no alt text": all("img").filter((image) => !/\s/.test(image.alt.trim())),
    "unrendered formula": all(".math").filter((node) => !node.querySelector("mjx-container")),
    "faulty formula": all("mjx-merror, mjx-mtext[style*='red']"),
    "unresolved glue": all(".pasted-text").filter((node) => /^(nan|None|)%?$/.test(node.innerHTML)),
    "traceback or warning": all(".output.traceback, .output.stderr, .problematic"),
    "sideways scroll": [document.documentElement, article, article.parentElement].filter(overflows),
  };
  const markup = prose.textContent.match(/(\{(glue|cite|doc|numref|eq)[:}]|\$\S*[$\\_^]).{0,40}/g);
  return Object.entries(found)
    .flatMap(([kind, nodes]) => nodes.map((node) => `${kind}: ${node.outerHTML.slice(0, 200)}`))
    .concat((markup ?? []).map((text) => `raw markup: ${text}`));
}"""


@cache
def anchors(path):
    soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return {"", *(node["id"] for node in soup.select("[id]"))}


def broken_links(page):
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        url = urlsplit(link)
        path = Path(url2pathname(url.path))
        if url.scheme == "file" and (
            not path.exists() or (url.fragment and unquote(url.fragment) not in anchors(path))
        ):
            yield f"broken link: {link}"


def inspect(page):
    return [*page.evaluate(INSPECT), *broken_links(page)]


@pytest.mark.parametrize(("width", "theme"), [(DESKTOP, "light"), (PHONE, "dark")])
@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole(site, visit, name, width, theme):
    page, problems = visit(site / f"{name}.html", width, theme)
    assert inspect(page) + problems == []


def test_the_inspection_finds_each_fault(visit, tmp_path):
    (tmp_path / "bad.html").write_text(
        """<article><img src="gone.png"><a href="gone.html">a</a><a href="#gone">b</a>
        <span class="math">x</span><mjx-merror></mjx-merror><span class="pasted-text">nan</span>
        <div class="output traceback"></div><p style="width: 3000px">{glue:text}`x`</p></article>"""
    )
    page, problems = visit(tmp_path / "bad.html")
    kinds = [problem.split(":")[0] for problem in inspect(page) + problems]
    assert kinds.count("broken link") == 2
    assert len(set(kinds)) == 10, kinds


def test_every_page_is_in_the_contents():
    sources = [*ROOT.glob("book/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    assert sorted(PAGES) == sorted(f"{path.parent.name}/{path.stem}" for path in sources)


def test_the_phone_menu_opens(site, visit):
    page, _ = visit(site / "notebooks/explorer.html", PHONE)
    page.locator("button.primary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Sweeps").click()
    page.wait_for_url("**/sweeps.html")


def test_the_explorer_shows_the_results_of_its_run(site, visit):
    page, problems = visit(site / "notebooks/explorer.html")
    with page.expect_download() as download:
        page.click("a[download='explorer-errors.csv']")
    table = pd.read_csv(download.value.path(), index_col="strategy")

    page.select_option("select[name=scenario]", "C")
    for strategy, window in {"no_memory": 1, "fixed_window": 3, "full_memory": 20}.items():
        page.select_option("select[name=strategy]", strategy)
        errors = []
        for step in range(19):
            page.fill("input[name=step]", str(step))
            bars = page.eval_on_selector_all(
                ".weight", "bars => bars.map(bar => bar.getBBox().height)"
            )
            trusted = [batch for batch, height in enumerate(bars) if height]
            assert trusted == list(range(step + 1))[-window:]
            errors.append(float(page.inner_text("article output").split("gets ")[1].split("%")[0]))
        assert sum(errors) / 1900 == pytest.approx(table.loc[strategy, "C"], abs=0.001)
    assert problems == []
