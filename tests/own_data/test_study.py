"""The comparison on a user's stream."""

import csv
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from driftlib import DriftClassifier
from driftlib._utils.resources import DATA
from driftlib.own_data.line_up import rivals
from driftlib.own_data.ranking import verdict
from driftlib.own_data.study import Study, study
from driftlib.streams import read_stream

EXAMPLE = DATA / "example_tickets_synthetic.csv"


def test_the_example_is_what_its_script_writes():
    tickets = runpy.run_path(str(DATA / "example_tickets.py"))["tickets"]()
    assert list(csv.reader(EXAMPLE.read_text().splitlines()))[1:] == tickets


def test_the_planted_changes_of_the_example_are_found_and_explained():
    found = study(
        read_stream(EXAMPLE, text="body", label="urgent", time="created"),
        ["full_memory", "adaptive_window"],
    )
    assert found.changes[["batch", "start", "concept"]].to_numpy().tolist() == [
        [8, "2024-02-26", "new concept"],
        [16, "2024-04-22", "return to batch 0"],
    ]
    script = runpy.run_path(str(DATA / "example_tickets.py"))
    for column, topic in (("gained", "delivery"), ("lost", "payment")):
        assert all(
            word in str(script["TOPICS"][topic]) for word in found.changes[column][0].split(", ")
        )
    error = found.scores.set_index("learner")["error"]
    assert error["DriftClassifier"] < error["full_memory"] < error["majority"]


def test_changes_name_columns_and_count_unlabelled_batches_and_the_last_one():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.normal(size=600), "size": rng.normal(size=600)})
    frame["y"] = np.where((frame["size"] > 0) == (frame.index < 500), "yes", "no")
    frame.loc[100:199, "y"] = ""
    [change] = study(read_stream(frame, batch_size=100), ["ADACC"]).changes.itertuples()
    assert (change.batch, change.start, change.lost.split(", ")[0]) == (5, "row 501", "size")


def test_baselines_by_hand_and_three_classes():
    found = study(read_stream(pd.DataFrame({"x": range(9), "y": list("aabbbcbca")}), batch_size=3))
    error = found.scores.set_index("learner")["error"]
    # majority says a, then b; last_label says b, then c
    assert error[["majority", "last_label"]].tolist() == pytest.approx([5 / 6, 3 / 6])
    assert "ADACC" not in error and "--positive" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("a", 0.1, 0), ("b", 0.2, 0.05), ("majority", 0.4, 0.1)], "leads clearly"),
        ([("a", 0.1, 0), ("b", 0.2, 0.15), ("majority", 0.4, 0.1)], "margin of it: b."),
        ([("a", 0.1, 0), ("majority", 0.2, 0.3)], "may be chance"),
        ([("a", 0.1, 0), ("majority", 0.1, 0)], "No learner beats"),
        ([("majority", 0.1, 0), ("a", 0.2, 0)], "No learner beats"),
    ],
)
def test_the_verdict_follows_the_scores(rows, words):
    table = pd.DataFrame(rows, columns=["learner", "error", "margin"])
    assert words in verdict(table.assign(behind=table["error"] - 0.1))


def test_a_long_stream_limits_the_svms_and_says_so():
    frame = pd.DataFrame({"x": 1, "y": [0, 1] * 6000})
    learners, notes = rivals(read_stream(frame), 2, [], seed=0)
    assert learners["full_memory"].max_batches == 6 and "last 6 batches" in notes[0]
    learners, notes = rivals(read_stream(frame, batch_size=6000), 2, [], seed=0)
    assert "full_memory" not in learners and "left out" in notes[0]


@pytest.mark.parametrize(
    ("y", "message"),
    [([1] * 20, "always '1'"), (range(200), "200 different"), ([0, 1], "one batch")],
)
def test_a_stream_that_cannot_be_studied(y, message):
    with pytest.raises(ValueError, match=message):
        study(read_stream(pd.DataFrame({"x": 1, "y": y})))


def plane(rows, seed=0, turn=0.0):
    """Noisy sides of a line, which turns by this angle halfway."""
    X = np.random.default_rng(seed).normal(size=(rows, 5))
    angle = turn * (np.arange(rows) >= rows / 2)
    y = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) + 0.3 * X[:, 4] > 0
    return pd.DataFrame(X[:, :4], columns=[*"abcd"]).assign(y=y)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_cost_of_drift_comes_from_a_model_that_was_trained_once(n_classes):
    frame = plane(600, turn=2)
    frame["y"] = np.where(frame["c"] > [9, 1][n_classes - 2], 2, frame["y"])
    stream = read_stream(frame, batch_size=50, encode=False)
    found = study(stream, ["DriftClassifier"])
    model = DriftClassifier().fit(*stream[0][:2])
    error = np.mean([model.predict(X) != y for X, y, _ in stream[1:]])
    assert found.scores.set_index("learner")["error"]["trained_once"] == pytest.approx(error)
    assert f"errs on {error:.1%}" in found.verdict and "so the stream drifts" in found.verdict


def test_few_rows_are_not_taken_for_drift():
    found = study(read_stream(plane(400), batch_size=10), ["DriftClassifier"])
    error = found.scores.set_index("learner")["error"]
    assert error["trained_once"] > error["DriftClassifier"] + 0.05
    assert "few rows and not of drift" in found.verdict


def test_what_lies_past_the_memory_limit_is_hatched():
    def hatched(rows):
        figure = study(
            read_stream(plane(rows), batch_size=1000), ["adaptive_window"]
        ).plot_weights()
        plt.close(figure)
        areas = [ax.collections[0].get_paths()[0] for ax in figure.axes[:2] if ax.collections]
        return [
            [area.contains_point((4.9, batch)) for batch in range(6)].count(True) for area in areas
        ]

    assert hatched(7000) == [2, 3]  # of six batches, 4,000 rows and three batches stay
    assert hatched(3000) == []


def test_adacc_is_named_with_its_preset():
    found = study(read_stream(plane(200)), ["ADACC"])
    assert "ADACC (strong)" in found.table["learner"].tolist() and "preset" in found.preamble
    winning = found.scores.sort_values("learner").assign(behind=np.arange(len(found.scores)))
    assert verdict(winning).count("ADACC (strong) has the lowest") == 1


def test_only_real_runs_of_labels_are_said_to_beat_the_learners():
    def notes(y):
        stream = read_stream(plane(len(y)).assign(y=y), batch_size=50)
        return " ".join(study(stream, ["DriftClassifier"]).notes)

    for seed in range(10):
        assert "repeating the last" not in notes(np.random.default_rng(seed).integers(2, size=200))
    assert "repeating the last" in notes(np.arange(200) // 7 % 2)


def test_evidence_is_put_in_words():
    assert [*map(Study.strength, (6, 60))] == ["weak", "strong"]
