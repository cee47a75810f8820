"""A report with long names, on paper and on a phone."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from driftlib.cli import main

NAMES = ["W" * 39 + "x", "customer_lifetime_value_in_euro_cents_v2"]
CLASSES = ["escalated_to_second_level_support_by_bot", "M" * 39 + "x"]
A4_PIXELS = 680  # within margins of 15 mm
OUTSIDE = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect().right > document.documentElement.clientWidth + 1;
}).map(element => element.textContent)"""
SCROLLING = "[...document.querySelectorAll('div')].some(it => it.scrollWidth > it.clientWidth)"
LABELS = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=NAMES)
    rule = (frame[NAMES[0]] > frame[NAMES[1]]) == (frame.index < 400)
    is_rare = rule & (frame.sum(axis=1) > -0.5)  # so the table has columns for both classes
    frame.assign(label=np.where(is_rare, *CLASSES[::-1])).to_csv(folder / "a.csv", index=False)
    flags = ["--batch-size", "50", "--learner", "ADACC", "--report", str(folder / "a.html")]
    assert main(["evaluate", str(folder / "a.csv"), *flags]) == 0
    return folder / "a.html"


def squeezed(text):
    return re.sub(r"\s", "", text.replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff"))


def test_printed_on_a4_it_loses_nothing(visit, report):
    page, problems = visit(report, width=A4_PIXELS)
    page.emulate_media(media="print")
    cells = page.locator("td, th").all_text_contents()
    assert len(page.locator("#table-own-data-scores th").all()) == 8
    for name in NAMES:
        assert len(name) == 40 and name in page.locator("#table-own-data-changes").inner_text()
    assert not page.evaluate(OUTSIDE, "td, th, p, li, h1, figure") and not problems

    margin = dict.fromkeys(["top", "right", "bottom", "left"], "15mm")
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4", margin=margin))).pages
    printed = squeezed("".join(sheet.extract_text() for sheet in sheets))
    for cell in {*cells}:
        assert printed.count(squeezed(cell)) >= cells.count(cell), cell


@pytest.mark.parametrize("width", [375, 768, 1280])
def test_no_cell_is_out_of_view_or_without_its_header(visit, report, width):
    page, _ = visit(report, width=width)
    assert not page.evaluate(OUTSIDE, "td, p")
    assert not page.evaluate(SCROLLING) and page.evaluate("document.body.scrollWidth") <= width
    for name in ("scores", "ages", "changes"):
        table = page.locator(f"#table-own-data-{name}")
        if not table.locator("thead").is_visible():
            labels = table.locator("tbody tr").first.locator("td").evaluate_all(LABELS)
            assert labels == [f'"{it}: "' for it in table.locator("th").all_text_contents()]
