"""No file, row or column is dropped or exposed, and Python agrees with the commands."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from driftlib import load
from driftlib._utils.resources import DATA
from driftlib.streams import read_stream

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and limits of files")


@pytest.mark.parametrize("command", ["train", "update"])
def test_the_last_step_can_be_undone(run, orders, sizes, command):
    run("train", orders(100), "--time when")
    before, later = Path("m").read_bytes(), orders(50, "2024-02-01")
    run(command, later)
    run("update", later)  # changes nothing, so it must not replace the copy
    assert Path("m.previous").read_bytes() == before
    Path("m.previous").replace("m")
    run("update", later)
    assert sum(sizes()) == 150


def test_predict_replaces_only_its_own_output(run, orders):
    run("train", orders(100), file="past.csv")
    for n_rows in (20, 30):
        run("predict", orders(n_rows), "--out scored.csv")
    assert len(pd.read_csv("scored.csv")) == 30
    pd.read_csv("scored.csv").assign(label="heavy").to_csv("checked.csv", index=False)
    for name in ("past.csv", "checked.csv"):
        assert "no earlier output" in run("predict", orders(20), f"--out {name}", status=2)[1]
        assert "label" in pd.read_csv(name)


@pytest.mark.parametrize("texts", [["a", "b", "c", "Total"], ["a", "body", "c"], ["kg", "1", "2"]])
def test_a_text_that_looks_like_part_of_the_frame_gets_a_prediction(run, predicted, texts):
    run("train", "body,label\nrefund please,1\nmany thanks,0\n", "--text body")
    assert len(predicted(pd.DataFrame({"body": texts}))) == len(texts)


@posix_only
def test_nobody_may_read_a_model_or_its_output_who_may_not_read_the_data(run, orders):
    def mode(name):
        return Path(name).stat().st_mode & 0o777

    Path("private.csv").touch(0o600)
    run("train", orders(100), "--time when")
    assert mode("m") == mode("data.csv")
    run("update", orders(50, "2024-02-01"), file="private.csv")
    run("update", orders(50, "2024-03-01"))
    run("predict", orders(5), "--out scored.csv", file="private.csv")
    assert mode("m") == mode("m.previous") == mode("scored.csv") == 0o600


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_a_failure(run, orders, unbuffered):
    run("train", orders(1000)[:100])
    orders(1000).to_csv("data.csv", index=False)
    line = f'ulimit -f 4; "{sys.executable}" -B -m driftlib predict data.csv --model m > out.csv'
    done = subprocess.run(line, shell=True, env=os.environ | {"PYTHONUNBUFFERED": unbuffered})
    assert done.returncode and 0 < len(pd.read_csv("out.csv")) < 1000


def test_a_full_disk_is_reported_with_the_name_of_the_model(run, orders, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run("train", orders(100), "--time when")
    before = Path("m").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    err = run("update", orders(50, "2024-02-01"), status=2)[1]
    assert "No space" in err and str(Path("m").resolve()) in err
    assert Path("m").read_bytes() == before


def test_a_model_that_a_reader_holds_open_is_replaced_once_it_is_free(
    run, orders, sizes, monkeypatch
):
    def as_on_windows(draft, path):
        if path.name == "m" and refusals:
            raise refusals.pop()
        os.replace(draft, path)
        return path

    run("train", orders(100), "--time when")
    refusals = [PermissionError(), PermissionError()]
    monkeypatch.setattr(Path, "replace", as_on_windows)
    run("update", orders(50, "2024-02-01"))
    assert not refusals and sum(sizes()) == 150


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
@pytest.mark.parametrize("kind", ["number", "category"])
def test_a_column_that_was_blank_in_training_is_learned(
    run, orders, error_on, sizes, learner, kind
):
    def with_hint(rows):
        hint = np.random.default_rng(0).choice([-1.5, 2.5], len(rows))
        cells = hint if kind == "number" else np.where(hint > 0, "air", "sea")
        return rows.assign(hint=cells, label=np.where(hint > 0, "heavy", "light"))

    first, flags = with_hint(orders(100)), f"--label label --time when --learner {learner}"
    run("train", first.assign(hint=None), f"{flags} --batch-size 50")
    run("update", pd.concat([first, with_hint(orders(300, "2024-02-01"))]))
    assert error_on(with_hint(orders(200, "2024-06-01"))) < 0.05 and sum(sizes()) == 400


def test_a_blank_column_leaves_a_model_of_texts_as_it_is(run, predicted):
    tickets = pd.read_csv(DATA / "example_tickets_synthetic.csv")[["body", "urgent"]]
    run("train", tickets[:200], "--label urgent")
    expected = predicted(tickets[200:250])
    run("train", tickets[:200].assign(remarks=None), "--label urgent")
    pd.testing.assert_frame_equal(predicted(tickets[200:250]), expected, atol=1e-3)


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
def test_new_sparse_columns_are_learned(run, predicted, learner):
    def lines(first_column, seed):
        values = np.random.default_rng(seed).uniform(10, 50, 200)
        rows = (f"{row % 2} 1:{it} {first_column + row % 2}:30\n" for row, it in enumerate(values))
        return "".join(rows)

    run("train", lines(2, 0), f"--learner {learner}", file="a.svm")
    run("update", lines(8, 1), file="a.svm")
    assert predicted(lines(8, 2), file="a.svm")["prediction"].tolist() == ["0", "1"] * 100


def test_a_loaded_model_reads_units_and_dates_as_predict_does(run, orders, predicted):
    rows = orders(200).assign(
        when=lambda it: it["when"].dt.strftime("%d/%m/%Y"),
        weight=lambda it: it["weight"].map("{:.1f} kg".format).str.replace(".", ","),
        size=lambda it: it["size"].map("${:.2f}k".format).str.replace(".", ","),
    )
    run("train", rows, "--columns when,weight,size --date-order day-first")
    expected, model = predicted(rows), load("m")
    np.testing.assert_allclose(model.predict_proba(rows), expected.iloc[:, 1:], atol=1e-6)
    assert model.score(pd.read_csv("data.csv"), rows["label"]) > 0.9


def test_a_loaded_model_scales_sparse_rows_as_predict_does(run, orders, predicted):
    rows = orders(200)
    dump_svmlight_file(rows[["weight", "size"]] * [1000, 0.1], rows["label"] == "heavy", "a.svm")
    run("train", Path("a.svm").read_text(), file="a.svm")
    found = load("m").predict_proba(load_svmlight_file("a.svm")[0])
    expected = predicted(Path("a.svm").read_text(), file="a.svm")
    np.testing.assert_allclose(found, expected.iloc[:, 1:], atol=1e-6)


def test_points_that_may_mark_thousands_are_refused(tmp_path):
    (file := tmp_path / "a.csv").write_text("amount;label\n640;a\n1.275;b\n918;a\n2.030;b\n")
    with pytest.raises(ValueError, match="may be 1.275 or 1275"):
        read_stream(file)
    assert read_stream(file, decimal=",", encode=False)[0].X["amount"].tolist()[:2] == [640, 1275]


def test_a_title_as_wide_as_the_header_is_named_as_the_cause(run, orders):
    text = "Orders,all shops,January,final\n" + orders(50).to_csv(index=False)
    assert "is the header, name a column" in run("train", text, status=2)[1]
    assert "learned 50 rows" in run("train", text, "--label label")[0]
