import csv
import io
from base64 import b64decode
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from driftlib.experiments.verdicts import Interval
from driftlib.strategies import NoMemory


@pytest.fixture
def page():
    with plt.rc_context():  # the import sets the book's style
        from driftlib.publishing import page

        yield page


@pytest.fixture
def shown(page, monkeypatch):
    bundles = []
    monkeypatch.setattr(page, "display", lambda bundle, **_: bundles.append(bundle))
    return bundles


def test_text_stays_text_in_a_table_and_its_download(page, shown):
    texts = ["<script>x</script>", "=1+1", "@a", "-1", "a,\nb"]
    frame = pd.DataFrame({"+word": texts, "error": [0.123456, np.nan, 0, -1, 1]})
    page.table(frame, "t", formats={"error": "{:.1%}"}, caption="<b>")
    soup = BeautifulSoup(shown[0]["text/html"], "html.parser")
    assert not soup.select("script, b")
    assert [cell.text for cell in soup.select("td")][:4] == [texts[0], "12.3%", "=1+1", "–"]
    download = b64decode(soup.a["href"].split(",")[1]).decode()
    assert list(csv.reader(io.StringIO(download))) == [
        ["'+word", "error"],
        [texts[0], "0.123456"],
        ["'=1+1", ""],
        ["'@a", "0.0"],
        ["-1", "-1.0"],
        ["a,\nb", "1.0"],
    ]


def test_an_interval_reads_as_one_cell_and_downloads_as_three_numbers(page, shown):
    page.table(pd.DataFrame({"gain": [Interval(0.125, -1.0, 2.0), None], "runs": [3, 4]}), "t")
    soup = BeautifulSoup(shown[0]["text/html"], "html.parser")
    assert [cell.text for cell in soup.select("td")] == ["0.12 (−1.00 to 2.00)", "3", "–", "4"]
    download = b64decode(soup.a["href"].split(",")[1]).decode()
    assert download == 'gain,"gain, low","gain, high",runs\n0.125,-1.0,2.0,3\n,,,4\n'


def test_a_pivot_keeps_its_labels(page, shown):
    columns = pd.MultiIndex.from_product([["error"], ["A", "B"]])
    page.table(pd.DataFrame([[1, 2]], pd.Index(["p"], name="rule"), columns), "t")
    link = BeautifulSoup(shown[0]["text/html"], "html.parser").a["href"]
    assert b64decode(link.split(",")[1]) == b"rule,error A,error B\np,1,2\n"


def test_a_figure_is_opaque_described_and_closed(page, shown):
    figure = plt.figure(facecolor="none")
    figure.add_subplot()
    page.figure(figure, "f", alt='"quoted"', caption="<b> $1")
    soup = BeautifulSoup(shown[0]["text/html"], "html.parser")
    assert (soup.img["alt"], soup.figcaption.text) == ('"quoted"', "<b> $1 SVG")
    assert b"<svg" in b64decode(soup.select_one("a[download='f.svg']")["href"].split(",")[1])
    assert plt.imread(io.BytesIO(b64decode(soup.img["src"].split(",")[1])))[..., 3].min() == 1
    assert not plt.fignum_exists(figure.number)


def test_an_indented_sentence_is_no_code_block(page, shown):
    page.say("""
        It errs on *5%*.

        - one
    """)
    assert shown[0]["text/markdown"] == "It errs on *5%*.\n\n- one"


def test_source_shows_the_code_that_runs(page, shown):
    page.source(NoMemory.weights)
    namespace = {"History": None, "np": np}
    exec(shown[0]["text/markdown"].strip("`").removeprefix("python"), namespace)
    assert namespace["weights"](None, SimpleNamespace(ages=np.array([1, 0]))).tolist() == [0, 1]


def test_glue_takes_numpy_numbers_but_not_arrays(page, shown):
    page.glue(a=np.float64(0.5))
    assert list(shown[0].values()) == ["0.5"]
    with pytest.raises(ValueError, match="number or a string"):
        page.glue(a=np.zeros(2))
