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

from driftlib._utils.resources import ROOT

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


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_on_a_desktop(site, visit, name):
    page, problems = visit(site / f"{name}.html", DESKTOP)
    assert inspect(page) + problems == []
    if name.startswith("notebooks/"):
        assert not re.search(r"\b(nan|inf)\b", " ".join(page.locator("td, p").all_inner_texts()))
        assert_imports_and_parameters_are_folded(page)


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_on_a_phone(site, visit, name):
    page, problems = visit(site / f"{name}.html", PHONE, "dark")
    assert inspect(page) + problems == []
    assert_figures_have_an_svg_and_large_text(page, (site / name).parent)
    assert_wide_tables_say_so_and_keep_their_row_names(page)
    assert page.evaluate(CUT_VERDICTS) == []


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


def assert_imports_and_parameters_are_folded(page):
    shown = " ".join(page.locator(".cell_input:visible").all_inner_texts())
    assert not re.search(r"(?m)^(import |\w+: \S+ = )", shown)
    page.get_by_text("Parameters", exact=True).first.click()
    assert re.search(r"\w+: \S+ = ", page.locator(".cell_input:visible").first.inner_text())


def assert_figures_have_an_svg_and_large_text(page, folder):
    for figure in page.locator("article figure").all():
        assert not figure.locator(".caption-number").count()  # it would clash with the papers' own
        link = figure.get_by_role("link", name="SVG").get_attribute("href")
        assert ElementTree.parse(folder / link).getroot().tag.endswith("svg")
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


def assert_wide_tables_say_so_and_keep_their_row_names(page):
    good = {"hinted": True, "namesInView": True, "roomLeft": True}
    assert [table for table in page.evaluate(SWIPE) if table | good != table] == []


# The rows of verdicts that do not fit on a phone's screen as a whole.
CUT_VERDICTS = """() => [...document.querySelectorAll("article table")]
  .filter((table) => table.tHead?.textContent.includes("Verdict"))
  .flatMap((table) => [...table.tBodies[0].rows])
  .filter((row) => row.offsetHeight > 500 || row.offsetWidth > innerWidth - 20)
  .map((row) => row.innerText)"""


def test_the_front_pages_sentences_agree_with_its_scorecard(site, visit):
    page, _ = visit(site / "book/intro.html")
    rows = [it.locator("td").all_inner_texts() for it in page.locator(".table tbody tr").all()]
    verdicts = {row[0]: row[-1] for row in rows}
    assert verdicts["A window that picks its own length beats the fixed rules"] == "reproduced"
    assert verdicts["Batch selection is the best of all"] == "not reproduced on Reuters"
    assert verdicts["The memory recognises a concept that returns"].startswith("reproduced")
    assert verdicts["The forecast foresees a new concept"] == "not reproduced"
    assert re.search(r"window loses\.\s+On\s+(\d)\s+of\s+\1\s", page.inner_text("article"))
    assert "21.11" in page.inner_text("#table-table1-error")


@pytest.mark.parametrize("name", ["strategies", "adacc"])
def test_the_code_on_the_page_agrees_with_the_library(site, name):
    assert "The two agree on" in (site / f"notebooks/{name}.html").read_text(encoding="utf-8")


def test_a_glossary_link_leads_to_its_term(site, visit):
    page, _ = visit(site / "notebooks/strategies.html")
    page.locator("article a[href*=glossary]", has_text="ξα").first.click()
    assert page.inner_text(":target > h2").startswith("Xi-alpha estimate")


def test_a_copy_button_keeps_the_focus(site, visit):
    page, _ = visit(site / "book/quickstart.html")
    page.locator("button.copybtn").first.press("Enter")
    assert page.evaluate("document.activeElement.matches('button.copybtn')")


def search(site, visit, words, width):
    page, _ = visit(site / "search.html", width)
    page.goto(f"{page.url}?q={quote(words)}")
    page.get_by_text("Search finished").wait_for()
    return page


@pytest.mark.parametrize(
    ("words", "chapter"),
    [
        ("adaptive window", "strategies"),
        ("Table 1", "results"),
        ("Figure 9", "results"),
        ("equation 14", "xi_alpha"),
    ],
)
def test_a_search_puts_the_right_section_first(site, visit, words, chapter):
    page = search(site, visit, words, PHONE)
    assert not page.evaluate(SCROLLS_SIDEWAYS)
    page.locator("#search-results li a").first.click()
    page.wait_for_url(f"**/{chapter}.html*")
    assert page.locator(":target > :is(h2, h3)").inner_text().lower().startswith(words.lower())


def test_a_name_is_found_without_its_accent(site, visit):
    assert "Bibliography" in search(site, visit, "Ruping", DESKTOP).inner_text("#search-results")


def test_long_names_fit_the_search_and_the_index_on_a_phone(site, visit):
    assert not search(site, visit, "decision_function", PHONE).evaluate(SCROLLS_SIDEWAYS)
    assert not visit(site / "genindex.html", PHONE)[0].evaluate(SCROLLS_SIDEWAYS)


def test_the_index_of_the_papers_leads_to_each_definition(site, visit):
    page, _ = visit(site / "book/paper_index.html")
    cells = page.locator("article td:last-child")
    assert cells.filter(has_not=page.locator("a[href*='_code/']")).count() == 0
    figure = page.get_by_role("link", name="Figure 9", exact=True)
    assert figure.get_attribute("href").endswith("results.html#fig-paper-9")
    page.get_by_role("link", name="svm.qp.solve_qp").click()
    assert page.inner_text(":target").startswith("def solve_qp(")
