"""Run the chapters as a reader changes them: with one trial, a line added, or another corpus.

The build has run each of them already, so these are left to `make variations`.
"""

import ast
import os
import re
import socket
from pathlib import Path

import pandas as pd
import pytest

from driftlib.publishing import notebook
from driftlib.publishing.parameters import declared
from driftlib.streams import reuters

pytestmark = pytest.mark.variations

# The chapters offer a commented line that adds a learner called "yours".
OFFER = re.compile(r'(?m)^( *)# (?=.*"yours"|from [\w.]+ import)')
WITH_YOURS = {
    "adacc_results": {"adacc-ablation", "adacc-peers"},
    "claims": {"batch-selection-repairs"},
    "drift_classifier": {"classifier-errors", "classifier-ablation", "recovery-costs"},
    "explorer": {"explorer-errors"},
    "own_data": {"own-data-scores"},
    "results": {"table1-error", "table1-recall", "table1-precision"},
    "strategies": {"strategies-own"},
    "svm": {"svm-agreement"},
    "topics": {"topics", "topics-control"},
    "transduction": {"transduction"},
    "transfer": {"transfer-errors", "transfer-field", "transfer-wild"},
    "weights": {"weighting-schemes"},
    "xi_alpha": {"estimates-by-kind", "estimates-in-a-search"},
}
# Prints the legend of each figure, since its picture cannot be searched.
LEGENDS = """
from driftlib.publishing import page as _page
def _figure(fig, name, _show=_page.figure, **options):
    print("legend", name, [line.get_label() for ax in fig.axes for line in ax.lines])
    _show(fig, name, **options)
_page.figure = _figure
"""
CURVES = {
    "drift_classifier": {"fig-classifier-errors", "fig-recovery"},
    "own_data": {"fig-own-data-errors"},
    "results": {f"fig-paper-{number}" for number in range(5, 10)},
    "topics": {"fig-topics"},
    "transduction": {"fig-transduction"},
    "xi_alpha": {"fig-estimates-by-size"},
}


def run(name, folder, first="", edit=("", ""), **parameters):
    """Return the prose, the tables by name, and what was printed."""
    chapter = notebook.read(notebook.chapters()[name])
    for cell in notebook.code_cells(chapter):
        cell.source = OFFER.sub(r"\1", cell.source).replace(*edit)
    notebook.code_cells(chapter)[0].source += LEGENDS + first
    executed = notebook.execute(chapter, parameters, folder)
    assert executed.metadata.driftlib.error is None
    prose, tables, printed = [], {}, ""
    for output in notebook.outputs(executed):
        kind = output.get("metadata", {}).get("driftlib", {})
        assert output.get("name") != "stderr", output.text
        printed += output.get("text", "")
        if "prose" in kind:
            prose += output.data["text/markdown"].split()
        elif "table" in kind:
            tables[kind["table"]] = output.data["text/plain"]
    return " ".join(prose), tables, printed


@pytest.mark.parametrize("name", notebook.chapters())
def test_one_trial_and_an_added_learner(name, tmp_path):
    chapter = notebook.read(notebook.chapters()[name])
    quick = re.findall(r"`(\w+) =\s([^`]+)`", chapter.cells[0].source)
    parameters = {key: ast.literal_eval(value) for key, value in quick}
    parameters |= {key: 1 for key in declared(chapter) if key.endswith("trials")}
    prose, tables, printed = run(name, tmp_path, **parameters)

    assert not re.search(r"(?i)\b(nan|inf)\b", " ".join([prose, *tables.values()]))
    assert {key for key in tables if "yours" in tables[key]} >= WITH_YOURS.get(name, set())
    assert set(re.findall(r"legend (\S+) .*'yours'", printed)) >= CURVES.get(name, set())


def test_table1_on_a_corpus_file_with_some_strategies(tmp_path):
    news = reuters()
    topics = [", ".join(tags) for tags in news.topics]
    pd.DataFrame({"story": news.texts, "tags": topics})[:4000].to_csv(tmp_path / "news.csv")
    corpus = {"corpus": "news.csv", "text": "story", "topic": "tags", "interests": "grain,crude"}
    prose, tables, printed = run(
        "results", tmp_path, scenario="A", trials=1, strategies=["no_memory"], **corpus
    )
    rows = [line.rsplit(maxsplit=2) for line in tables["table1-error"].splitlines()[2:]]
    assert [(name.strip(), paper) for name, _, paper in rows] == [
        ("No memory", "11.16"),
        ("yours", "–"),
    ]
    assert f"no memory {float(rows[0][1]):.1f}%" in prose
    assert "about 'grain'" in printed and "Figure 9 is left out" in prose


def test_table1_calls_equal_errors_a_tie(tmp_path):
    prose, _, _ = run("results", tmp_path, C=0.01, trials=1, scenario="A")
    assert "a tie" in prose and "does best" not in prose


def test_table1_takes_a_number_as_a_name_and_draws_scenario_b(tmp_path):
    _, tables, printed = run("results", tmp_path, edit=('"yours"', "1234"), trials=1, scenario="B")
    assert "1234" in tables["table1-error"]
    assert re.search("legend fig-slow-drift .*'1234'", printed)


def test_one_star_and_short_concepts(tmp_path):
    assert "legend fig-outlier" in run("svm", tmp_path, edit=("[0, 0.03, 1]", "[1]"))[2]
    assert not re.search(r"\b1 \w+s\b", run("adacc", tmp_path, duration=50)[0])


@pytest.mark.parametrize("at_hand", [False, True])
def test_transfer_with_and_without_the_public_data(at_hand, tmp_path, monkeypatch):
    if not at_hand:
        monkeypatch.delenv("DRIFTLIB_DATA", raising=False)
    elif not Path(os.environ.get("DRIFTLIB_DATA", tmp_path), "usenet1.arff").exists():
        pytest.skip("needs usenet1.arff in $DRIFTLIB_DATA")
    with socket.socket() as refusing:  # bound, but not listening
        refusing.bind(("127.0.0.1", 0))
        offline = f"""
import warnings; warnings.filterwarnings("ignore", "IProgress not found")
import pooch, driftlib.streams.datasets as _datasets
_datasets._HOST = "http://127.0.0.1:{refusing.getsockname()[1]}/"
pooch.os_cache = lambda name: {str(tmp_path)!r}
"""
        only = ["scenario A", "usenet1"] + ["scenario C"] * (not at_hand)
        prose, tables, printed = run(
            "transfer", tmp_path, offline, only=only, field=["STAGGER"], tables=["storms"]
        )
    read, missing = ("usenet1", "none") if at_hand else ("none", "usenet1")
    assert f"right checksum: {read}. Those that could not be had: {missing}." in prose
    assert ("usenet1" in tables["transfer-errors"]) == at_hand
    assert ("set DRIFTLIB_DATA" in printed) != at_hand
