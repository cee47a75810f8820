"""The comparison on a user's stream."""

import csv
import re
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from driftlib import DriftClassifier
from driftlib._utils.resources import DATA
from driftlib.learners.drift_classifier import Change
from driftlib.own_data import ageing, plots
from driftlib.own_data.line_up import line_up
from driftlib.own_data.ranking import winner
from driftlib.own_data.study import strength, study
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
        words = re.findall(r"(\w+) [+-]\d", found.changes[column][0])
        assert words and all(word in str(script["TOPICS"][topic]) for word in words)
    error = found.scores.set_index("learner")["error"]
    assert error["DriftClassifier"] < error["full_memory"] < error["majority"]
    assert "strong evidence of 2 sudden changes" in found.verdict and "7 days" in found.verdict


def test_changes_name_columns_and_count_unlabelled_batches_and_the_last_one():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.normal(size=600), "size": rng.normal(size=600)})
    frame["y"] = np.where((frame["size"] > 0) == (frame.index < 500), "yes", "no")
    frame.loc[100:199, "y"] = ""
    [change] = study(read_stream(frame, batch_size=100), ["ADACC"]).changes.itertuples()
    assert (change.batch, change.start) == (5, "row 501")
    assert change.lost.startswith("for 'yes': size -")


def test_a_change_shows_its_classes_and_sizes_or_that_nothing_stands_out(monkeypatch):
    moved = ("a", 2, 1.5), ("b", 0, 0.75), ("c", 2, 0.25)
    partial_fit = DriftClassifier.partial_fit

    def with_a_change(model, X, y):
        partial_fit(model, X, y).changes_ = [Change(1, 1, None, 7.0, moved)] if y[0] else []

    monkeypatch.setattr(DriftClassifier, "partial_fit", with_a_change)
    found = study(read_stream(plane(4).assign(y=[0, 1, 2, 2]), batch_size=2, encode=False))
    assert "gained: for '2': a +1.50, c +0.25; for '0': b +0.75" in str(found)
    assert "lost: nothing stands out" in str(found) and found.verdict.startswith("No drift")


def test_baselines_by_hand_and_three_classes():
    found = study(read_stream(pd.DataFrame({"x": range(9), "y": list("aabbbcbca")}), batch_size=3))
    error = found.scores.set_index("learner")["error"]
    # majority says a, then b; last_label says b, then c
    assert error[["majority", "last_label"]].tolist() == pytest.approx([5 / 6, 3 / 6])
    assert "ADACC" not in error and "--positive" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("a", 0.1, 0), ("b", 0.2, 0.05), ("majority", 0.4, 0.1)], "no other learner"),
        ([("a", 0.1, 0), ("b", 0.2004, 0.1001), ("majority", 0.4, 0.1)], "margin of it: b."),
        ([("a", 0.1, 0), ("b", 0.2, 0.15), ("majority", 0.4, 0.1)], "margin of it: b."),
        ([("a", 0.1, 0), ("majority", 0.2, 0.3)], "may be chance"),
        ([("a", 0.1, 0), ("majority", 0.1, 0)], "No learner beats"),
        ([("majority", 0.1, 0), ("a", 0.2, 0)], "No learner beats"),
    ],
)
def test_the_winner_follows_the_scores(rows, words):
    table = pd.DataFrame(rows, columns=["learner", "error", "metric_margin"])
    assert words in winner(table.assign(metric_behind=table["error"] - 0.1), "error")


def test_a_long_stream_limits_the_svms_and_says_so():
    frame = pd.DataFrame({"x": 1, "y": [0, 1] * 6000})
    learners, notes = line_up(read_stream(frame), 2, [], seed=0)
    assert learners["full_memory"].max_batches == 6 and "last 6 batches" in notes[0]
    learners, notes = line_up(read_stream(frame, batch_size=6000), 2, [], seed=0)
    assert "full_memory" not in learners and "left out" in notes[0]
    longer = line_up(read_stream(pd.concat([frame] * 5)), 2, [], seed=0)[0]
    assert (learners["retrained"].growth, longer["retrained"].growth) == (0.02, 0.1)


@pytest.mark.parametrize(
    ("y", "message"),
    [([1] * 20, "always '1'"), (range(200), "200 different"), ([0, 1], "one batch")],
)
def test_a_stream_that_cannot_be_studied(y, message):
    with pytest.raises(ValueError, match=message):
        study(read_stream(pd.DataFrame({"x": 1, "y": y})))


def plane(rows, seed=0, turn=0.0, slowly=False):
    """Noisy sides of a line, which turns by this angle: halfway, or bit by bit."""
    X = np.random.default_rng(seed).normal(size=(rows, 5))
    angle = turn * (np.arange(rows) / rows if slowly else np.arange(rows) >= rows / 2)
    y = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) + 0.3 * X[:, 4] > 0
    return pd.DataFrame(X[:, :4], columns=[*"abcd"]).assign(y=y)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_trained_once_has_the_first_batch_and_retrained_all_earlier_ones(n_classes):
    frame = plane(240, turn=2)
    frame["y"] = np.where(frame["c"] > [9, 1][n_classes - 2], 2, frame["y"])
    stream = read_stream(frame, batch_size=80, encode=False)
    error = study(stream, ["DriftClassifier"]).scores.set_index("learner")["error"]
    once = DriftClassifier().fit(*stream[0][:2])
    assert error["trained_once"] == pytest.approx(1 - once.score(*cut(frame, 80, 240)))
    right = [boosting(frame, 0, end).score(*cut(frame, end, end + 80)) for end in (80, 160)]
    assert error["retrained"] == pytest.approx(1 - np.mean(right))


def cut(frame, start, stop):
    return frame[start:stop].drop(columns="y"), frame["y"][start:stop].to_numpy()


def boosting(frame, start, stop):
    trees = HistGradientBoostingClassifier(max_iter=40, l2_regularization=1)
    return trees.fit(*cut(frame, start, stop))


def test_ages_compare_models_of_equally_many_earlier_labels_on_the_same_rows():
    frame = plane(480, turn=2, slowly=True)
    dated = frame.assign(when=pd.date_range("2024", periods=480, freq="12h"))
    unlabelled = dated[:30].assign(y=None, when=pd.Timestamp("2020"))
    stream = read_stream(pd.concat([unlabelled, dated]), label="y", time="when", encode=False)
    oldest = ageing.by_age(stream, "roc_auc", None).iloc[-1]

    def area(age):
        scores = [
            boosting(frame, at - age - 160, at - age).predict_proba(cut(frame, at, at + 20)[0])
            for at in range(320, 480, 20)
        ]
        return roc_auc_score(frame["y"][320:], np.vstack(scores)[:, 1])

    assert oldest["age"] == "160 labels (about 80 days)"
    assert [oldest["fresh"], oldest["aged"]] == pytest.approx([area(0), area(160)])
    assert oldest["loss"] == pytest.approx(oldest["fresh"] - oldest["aged"])


@pytest.mark.parametrize(("slowly", "metric"), [(False, "error"), (True, "average_precision")])
def test_drift_is_told_in_the_metric_and_is_gone_once_the_rows_are_shuffled(slowly, metric):
    frame = plane(1200, turn=2.5, slowly=slowly)
    real, control = (
        study(read_stream(it, batch_size=100), ["DriftClassifier"], metric=metric).verdict
        for it in (frame, frame.sample(frac=1, random_state=0))
    )
    assert real.startswith("The stream drifts") and "Retrain before" in real
    assert control.startswith("No drift") and "Retrain before" not in control
    for verdict in (real, control):
        assert metric.replace("_", " ") in verdict and ("error" in verdict) == (metric == "error")


def test_few_rows_are_not_taken_for_drift():
    found = study(read_stream(plane(400), batch_size=10), ["DriftClassifier"])
    error = found.scores.set_index("learner")["error"]
    assert error["trained_once"] > error["DriftClassifier"] + 0.05
    assert found.verdict.startswith("No drift")


@pytest.mark.parametrize(
    ("losses", "changes", "start", "advice"),
    [
        ([0.005, 0.015, 0.05], 0, "The stream drifts", "before a model is two old"),
        ([0.005, 0.015, 0.0204], 0, "No drift", "only to learn from more rows"),
        ([0.005, 0.015, -0.05], 1, "The stream drifts", "after a change"),
        ([], 1, "The stream drifts", "too few labels"),
    ],
)
def test_one_verdict_weighs_ages_and_changes(losses, changes, start, advice):
    rows = zip(["one", "two", "four"], losses, strict=False)
    ages = pd.DataFrame(rows, columns=["age", "loss"]).assign(margin=0.02)
    verdict = ageing.verdict(ages, "error", changes, is_constant=False)
    assert verdict.startswith(start) and advice in verdict


def test_a_line_marks_the_edge_of_memory_and_nothing_covers_the_weights():
    found = study(read_stream(plane(280), batch_size=40), ["DriftClassifier"])
    roomy = plots.plot_weights(found)
    assert not roomy.legends and not roomy.axes[0].lines
    found.model.max_rows = 160
    full = plots.plot_weights(found)
    plt.close("all")
    assert full.legends and not full.axes[0].texts and not full.axes[0].collections
    assert (full.axes[0].lines[0].get_ydata() + 0.5).tolist() == [0, 0, 0, 0, 1, 2]


def test_adacc_is_named_with_its_preset():
    found = study(read_stream(plane(200)), ["ADACC"])
    assert "ADACC (strong)" in found.table["learner"].tolist() and "preset" in found.preamble
    winning = found.scores.sort_values("learner").assign(metric_behind=range(len(found.scores)))
    assert winner(winning, "error").count("ADACC (strong) has the lowest") == 1


def test_only_real_runs_of_labels_are_said_to_beat_the_learners():
    def notes(y):
        stream = read_stream(plane(len(y)).assign(y=y), batch_size=50)
        return " ".join(study(stream, ["DriftClassifier"]).notes)

    for seed in range(10):
        assert "repeating the last" not in notes(np.random.default_rng(seed).integers(2, size=200))
    assert "repeating the last" in notes(np.arange(200) // 7 % 2)


def test_evidence_is_put_in_words():
    assert [*map(strength, (6, 60))] == ["weak", "strong"]
