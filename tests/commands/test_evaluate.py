"""``driftlib evaluate``, with and without a report."""

import io
import re
from base64 import b64decode

import pandas as pd
import pytest

from driftlib._utils.resources import DATA
from driftlib.cli import main

EXAMPLE = DATA / "example_tickets_synthetic.csv"
FLAGS = ["--text", "body", "--label", "urgent", "--time", "created", "--learner", "fixed_window"]


def test_csv_is_alone_on_standard_output(capsys):
    assert main(["evaluate", str(EXAMPLE), *FLAGS, "--every", "month", "--format", "csv"]) == 0
    out, err = capsys.readouterr()
    scores = pd.read_csv(io.StringIO(out))
    assert set(scores["learner"]) == {
        "DriftClassifier",
        "fixed_window",
        "retrained",
        "trained_once",
        "majority",
        "last_label",
    }
    assert scores["error"].is_monotonic_increasing and scores["error"].between(0.03, 0.7).all()
    assert "1,200 in 6 batches" in err and "Not used: 'channel'" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv"], "no file absent.csv"),
        ([str(EXAMPLE), "--label", "urgnt"], "'created', 'channel', 'body', 'urgent'"),
        ([str(EXAMPLE), "--learner", "adac"], "learner must be one of"),
        ([str(EXAMPLE), "--metric", "auc"], "'balanced_accuracy'"),
        ([str(EXAMPLE), "--seed", "-1"], "seed must be"),
        ([str(EXAMPLE), "--report", "tickets.csv"], "HTML page"),
        (
            [str(EXAMPLE), "--label", "urgnt", "--report", "out.html"],
            "evaluate: There is no column",
        ),
    ],
)
def test_a_mistake_gets_one_line(capsys, monkeypatch, tmp_path, words, message):
    monkeypatch.chdir(tmp_path)
    assert main(["evaluate", *words]) == 2
    out, err = capsys.readouterr()
    assert not out and message in err and err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_the_report_has_the_same_findings_and_keeps_text_as_text(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    name, column, label = "a & 'b' $^$.csv", "=1+1<script>", '<b>"$\\frac$" {glue:text}`x`'
    flags = [row % 3 % 2 for row in range(200)]
    y = ["é" if flag == (row < 100) else "<i>" for row, flag in enumerate(flags)]
    pd.DataFrame({column: flags, label: y}).to_csv(name, index=False)
    words = ["evaluate", name, "--label", label, "--batch-size", "25", "--learner", "local_weights"]
    words += ["--metric", "f1"]
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert main([*words, "--report", "out.html"]) == 0
    out, progress = capsys.readouterr()
    assert out == printed and "/8" in progress and "Drawing the report" in progress

    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<th>F1 of '&lt;i&gt;'</th>" in page or "<th>F1 of 'é'</th>" in page
    assert "has the highest F1" in page and "has the highest F1" in printed
    assert "<td>strong</td>" in page and "strong evidence" in printed
    assert "=1+1&lt;script&gt;" in page and "$\\frac$" in page
    assert not re.search("<(script|b|i)>|{doc}|synthetic", page) and page.count("{glue") == 1
    assert page.count('src="data:image/png') == page.count('href="data:image/svg') == 2
    assert not re.search(r'(src|href)="(?!data:)', page)
    download = re.search(r'"own-data-changes.csv" href="[^,]*,([^"]*)', page)[1]
    assert "for 'é': =1+1<script> -" in b64decode(download).decode()


def test_late_labels_leave_fewer_rows_to_score_and_more_errors(capsys):
    errors = []
    for delay, scored in (("0", "1,1"), ("3", "9")):
        words = [*FLAGS, "--every", "week", "--format", "csv", "--label-delay", delay]
        assert main(["evaluate", str(EXAMPLE), *words]) == 0
        out, err = capsys.readouterr()
        assert f"batches; {scored}" in err and "driftlib train" in err
        errors.append(pd.read_csv(io.StringIO(out), index_col="learner")["error"])
    assert errors[1]["DriftClassifier"] > errors[0]["DriftClassifier"] + 0.05


def test_a_report_without_a_change_says_so_and_has_no_empty_table(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": [0, 1] * 100, "y": [0, 1] * 100}).to_csv("a.csv", index=False)
    assert main(["evaluate", "a.csv", "--learner", "DriftClassifier", "--report", "a.html"]) == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "found no sudden change" in page and "too few labels" in page
    assert not re.search('id="table-own-data-(changes|ages)"|Dotted lines|Below the line', page)
