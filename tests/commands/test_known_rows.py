"""``update`` skips a row that it knows, and replaces a label that has changed."""

import numpy as np
import pandas as pd
import pytest

from driftlib import DriftClassifier, load, save

OPPOSITE = {"heavy": "light", "light": "heavy"}


@pytest.fixture
def changing(orders):
    """500 undated rows, of which the last 200 follow a change."""
    rows = pd.concat([orders(300), orders(200, "2024-02-01", turned=True)], ignore_index=True)
    return rows.drop(columns="when")


@pytest.mark.parametrize(
    ("sent", "total"),
    [(np.r_[350:500], 500), (np.r_[50:250], 400), (np.r_[:420], 420), (np.r_[7, 300, 450], 401)],
)
def test_any_overlap_is_skipped_without_times(run, changing, sizes, error_on, sent, total):
    run("train", changing[:400])
    run("update", changing.iloc[sent])
    assert sum(sizes()) == total and error_on(changing[400:]) < 0.1


def test_an_export_that_grows_and_is_edited_is_learned_once(run, changing, sizes):
    run("train", changing[:300])
    run("update", changing[:400].assign(label=changing["label"].mask(changing.index % 2 == 1)))
    edited = changing.copy()
    edited.loc[3, "label"] = OPPOSITE[edited.loc[3, "label"]]
    out, err = run("update", edited)
    assert "Learned 150 rows" in out and "corrected 1 label" in out and "Skipped 349" in err
    assert sum(sizes()) == 500 and load("m")._store_.labels[3] == edited.loc[3, "label"]


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
@pytest.mark.parametrize("batch_size", [15, 50])
def test_corrected_labels_undo_the_change_that_they_feigned(
    run, orders, error_on, sizes, learner, batch_size
):
    rows, future = orders(400), orders(300, "2024-06-01")
    wrong = pd.concat([rows[:350], orders(400, turned=True)[350:]])
    run("train", wrong, f"--time when --batch-size {batch_size} --learner {learner}")
    assert error_on(future) > 0.5
    assert "corrected 50 labels" in run("update", rows[300:])[0]
    assert error_on(future) < 0.05 and sum(sizes()) == 400
    assert not getattr(load("m"), "changes_", [])


def test_equal_rows_of_one_day_are_counted(run, orders, sizes):
    rows = orders(500).round({"weight": 0, "size": 0}).assign(when=lambda it: it["when"].dt.date)
    assert rows.duplicated().mean() > 0.1
    run("train", rows[:400], "--time when")
    run("update", rows[300:])
    assert sum(sizes()) == 500


def test_rows_that_may_be_repeats_or_new_are_refused_until_they_have_ids(run, sizes):
    rows = pd.DataFrame({"day": "2024-01-01", "team": ["a", "b"] * 20, "label": [0, 1] * 20})
    run("train", rows, "--time day --every day")
    assert "--id" in run("update", rows[:7], status=2)[1]
    for _ in range(2):
        run("update", rows[:7].assign(ticket=range(7)), "--id ticket")
    run("update", rows.assign(day="2024-01-02"))
    assert sizes() == [47, 40]


def test_an_id_outlasts_rounding_which_is_otherwise_refused(run, orders, sizes):
    rows = orders(300).assign(ticket=range(300))
    run("train", rows[:250].drop(columns="ticket"), "--time when")
    assert "--id" in run("update", rows.round({"size": 2}), status=2)[1]
    run("train", rows[:250], "--time when --id ticket")
    assert "Skipped 250 rows" in run("update", rows.round({"size": 2}))[1]
    assert sum(sizes()) == 300 and "ticket" not in load("m").feature_names_in_


def test_ids_that_name_several_rows_are_refused(run, orders):
    flags = "--time when --id row"
    assert "have the id '7'" in run("train", orders(50).assign(row=7), flags, status=2)[1]
    run("train", orders(50).assign(row=range(50)), flags)
    later = orders(50, "2024-02-01").assign(row=range(50))
    assert "seem to be other rows" in run("update", later, status=2)[1]


def test_an_edited_row_is_known_by_its_id_and_time(run, orders):
    rows = orders(200).assign(ticket=range(200))
    run("train", rows, "--time when --id ticket")
    edited = rows[:20].assign(weight=1.5, label=rows["label"].map(OPPOSITE))
    assert "Learned 0 rows, and corrected 20 labels" in run("update", edited)[0]


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
def test_swapped_classes_are_refused_but_many_scattered_corrections_are_not(
    run, orders, error_on, learner
):
    rows, swapped = orders(600), orders(600, turned=True)
    noisy = rows.assign(label=rows["label"].mask(rows.index % 8 == 0, swapped["label"]))
    run("train", noisy[:500], f"--time when --learner {learner}")
    out, err = run("update", rows[:500:8])
    assert "corrected 63 labels" in out and "Warning" not in err
    for export in (swapped, swapped[400:]):
        assert "swapped" in run("update", export, status=2)[1]
    assert error_on(rows[500:]) < 0.1
    run("update", swapped[:500], "--new-class heavy")
    assert error_on(swapped[500:]) < 0.1


def test_a_row_that_comes_twice_in_a_file_has_its_later_label(run, orders):
    rows = orders(200).assign(ticket=range(200))
    mistaken = rows[:30].assign(label=rows["label"].map(OPPOSITE))
    run("train", pd.concat([mistaken, rows]), "--time when --id ticket")
    assert load("m")._store_.labels.tolist() == rows["label"].tolist()


def test_a_forgotten_row_is_still_known(run, orders):
    rows = orders(300).drop(columns="when")
    run("train", rows, "--learner full_memory --max-batches 2")
    assert "unchanged" in run("update", rows[:100])[0]


def test_rows_that_were_learned_in_python_are_known(run, changing, sizes):
    X, y = changing[["weight", "size"]], changing["label"]
    save(DriftClassifier(batch_size=50).fit(X[:400], y[:400]), "m")
    run("update", changing[200:], "--label label")
    assert sizes() == [50] * 10
