"""Open the built book from its folder, as a reader without a network would."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

import pytest
import yaml
from bs4 import BeautifulSoup

from driftlib._resources import ROOT

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
PHONE, DESKTOP = 375, 1280
SCROLLS_SIDEWAYS = """() => [...document.querySelectorAll("html, .bd-article-container, article")]
  .some((node) => node.scrollWidth > node.clientWidth + 1)"""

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


@pytest.mark.parametrize("name", [page for page in PAGES if page.startswith("notebooks/")])
def test_imports_and_parameters_are_folded(site, visit, name):
    page, _ = visit(site / f"{name}.html")
    shown = " ".join(page.locator(".cell_input:visible").all_inner_texts())
    assert not re.search(r"(?m)^(import |from \S+ import |\w+: \S+ = )", shown)
    page.get_by_text("Parameters", exact=True).first.click()
    assert re.search(r"\w+: \S+ = ", page.locator(".cell_input:visible").first.inner_text())


@pytest.mark.parametrize("name", PAGES)
def test_each_figure_has_an_svg_and_large_text_on_a_phone(site, visit, name):
    page, _ = visit(site / f"{name}.html", PHONE)
    for figure in page.locator("article figure").all():
        link = figure.get_by_role("link", name="SVG").get_attribute("href")
        assert ElementTree.parse((site / name).parent / link).getroot().tag.endswith("svg")
        pixels, shown = figure.locator("img").evaluate("it => [it.naturalWidth, it.clientWidth]")
        assert figure.locator("img").evaluate("it => it.currentSrc").endswith(".phone.png")
        assert 9 / 72 * 220 * shown / pixels >= 9.5  # the height of 9-point text, drawn at 220 dpi


# For each table that is too wide: whether it says so, and its row names after a swipe to its end.
SWIPE = """async () => {
  await new Promise((done) => setTimeout(done, 200));
  return [...document.querySelectorAll("article table")].flatMap((table) => {
    const box = table.parentElement;
    const hinted = box.previousElementSibling?.innerText.includes("Scroll") &&
      box.previousElementSibling.checkVisibility();
    if (box.scrollWidth <= box.clientWidth + 1) return hinted ? [{ needlessHint: true }] : [];
    box.scrollLeft = box.scrollWidth;
    const edge = box.getBoundingClientRect();
    const names = [...table.querySelectorAll("tbody :is(th, td:first-child)")]
      .map((cell) => cell.getBoundingClientRect());
    return [{
      table: table.innerText.slice(0, 60),
      hinted,
      namesInView: names.every((name) => name.left >= edge.left - 1),
      roomLeft: edge.right - Math.max(...names.map((name) => name.right)) >= edge.width / 3,
    }];
  });
}"""


@pytest.mark.parametrize("name", PAGES)
def test_a_wide_table_says_that_it_scrolls_and_keeps_its_row_names(site, visit, name):
    tables = visit(site / f"{name}.html", PHONE)[0].evaluate(SWIPE)
    good = {"hinted": True, "namesInView": True, "roomLeft": True}
    assert [table for table in tables if table | good != table] == []
    if name == "notebooks/results":
        assert "C, paper" in tables[0]["table"]


def search(site, visit, words, width):
    page, _ = visit(site / "search.html", width)
    page.goto(f"{page.url}?q={quote(words)}")
    page.get_by_text("Search finished").wait_for()
    return page


@pytest.mark.parametrize(
    ("words", "chapter"),
    [("adaptive window", "strategies"), ("Table 1", "results"), ("Figure 9", "results")],
)
def test_a_search_puts_the_right_section_first(site, visit, words, chapter):
    page = search(site, visit, words, PHONE)
    assert not page.evaluate(SCROLLS_SIDEWAYS)
    page.locator("#search-results li a").first.click()
    page.wait_for_url(f"**/{chapter}.html*")
    assert page.locator(":target > :is(h2, h3)").inner_text().lower().startswith(words.lower())


def test_long_names_fit_the_search_and_the_index_on_a_phone(site, visit):
    assert not search(site, visit, "decision_function", PHONE).evaluate(SCROLLS_SIDEWAYS)
    assert not visit(site / "genindex.html", PHONE)[0].evaluate(SCROLLS_SIDEWAYS)


def test_the_index_of_the_papers_leads_to_each_definition(site, visit):
    page, _ = visit(site / "book/paper_index.html")
    cells = page.locator("article td:last-child")
    assert cells.filter(has_not=page.locator("a[href*='_code/']")).count() == 0
    page.get_by_role("link", name="svm.qp.solve_qp").click()
    assert page.inner_text(":target").startswith("def solve_qp(")
