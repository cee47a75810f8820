"""Labels stay as they are spelled, and a new one is learned unless it looks like a mistake."""

from pathlib import Path

import numpy as np
import pytest

from driftlib import load
from driftlib.cli import main


def named(rows, heavy, light):
    return rows.assign(label=rows["label"].map({"heavy": heavy, "light": light}))


@pytest.mark.parametrize(
    "names", [("007", "042"), ("012", "12"), ("+1", "-1"), ("TRUE", "FALSE"), ("+", "-")]
)
def test_predictions_are_spelled_as_the_labels_and_are_valid_labels(run, orders, predicted, names):
    run("train", named(orders(200), *names), "--time when")
    rows = named(orders(100, "2024-02-01"), *names)
    answers = predicted(rows)["prediction"]
    assert np.mean(answers.str.removeprefix("'") == rows["label"]) > 0.9
    run("update", rows.assign(label=answers))
    assert len(load("m").classes_) == 2


def test_true_and_false_from_predict_are_valid_labels(run, orders, predicted, error_on):
    run("train", orders(200), "--time when --positive heavy")
    rows = orders(200, "2024-02-01")
    run("update", rows.assign(label=predicted(rows)["prediction"]))
    assert error_on(named(orders(300, "2024-06-01"), True, False)) < 0.1


@pytest.mark.parametrize("flags", ["", "--positive heavy"])
@pytest.mark.parametrize("names", [(1, 0), ("H", "L"), ("schwer", "leicht"), ("big", "light")])
def test_recoded_labels_are_refused(run, orders, flags, names):
    run("train", orders(200), f"--time when {flags}")
    before = Path("m").read_bytes()
    assert "--new-class" in run("update", named(orders(60, "2024-02-01"), *names), status=2)[1]
    assert Path("m").read_bytes() == before


@pytest.mark.parametrize("lost", [2, 3, 5])
def test_a_file_that_is_cut_off_in_a_label_is_refused(run, orders, lost):
    text = orders(200).to_csv(index=False)
    assert "cut off" in run("train", text[:-lost], "--time when", status=2)[1]
    run("train", orders(150), "--time when")
    assert "cut off" in run("update", text[:-lost], status=2)[1]
    run("update", text)
    assert load("m").classes_.tolist() == ["heavy", "light"]


def test_a_new_class_beside_the_known_ones_is_learned(run, orders, error_on):
    def with_bulky(rows):
        return rows.assign(label=rows["label"].mask(rows["size"] > 7, "bulky"))

    run("train", orders(200), "--time when")
    assert "'bulky'" in run("update", with_bulky(orders(300, "2024-02-01")))[1]
    assert error_on(with_bulky(orders(300, "2024-06-01"))) < 0.1


def test_a_doubtful_class_is_learned_once_it_is_named(run, orders):
    run("train", orders(200), "--time when")
    rows = orders(30, "2024-02-01").assign(label="fragile")
    assert "--new-class" in run("update", rows, status=2)[1]
    run("update", rows, "--new-class fragile")
    assert load("m").classes_.tolist() == ["fragile", "heavy", "light"]


def test_update_keeps_to_the_limit_of_classes(run, orders):
    run("train", orders(100), "--time when")
    rows = orders(400, "2024-02-01")
    rows.loc[:98, "label"] = [f"kind {number}" for number in range(99)]
    assert "up to 100 classes" in run("update", rows, status=2)[1]


def test_labels_in_a_windows_encoding_keep_their_letters_or_are_refused(run, orders, capsys):
    command = ["train", "old.csv", "--model", "m"]
    named(orders(100), "ağır yük", "ok").to_csv("old.csv", index=False, encoding="cp1254")
    assert main(command) == 0 and "ağır yük" in load("m").classes_
    for word in ("ciężkie", "małe"):
        named(orders(100), word, "ok").to_csv("old.csv", index=False, encoding="cp1250")
        assert main(command) == 2 and "--encoding cp1250" in capsys.readouterr().err
        assert main([*command, "--encoding", "cp1250"]) == 0 and word in load("m").classes_
