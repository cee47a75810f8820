"""Kept scores and their metrics, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from driftlib import DriftSVM, evaluate
from driftlib.own_data.line_up import Blind
from driftlib.streams import Stream


def rows(edges, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 2))
    return X, np.array([*"abc"])[np.digitize(X[:, 0] + rng.normal(0, 0.6, 400), edges)]


@pytest.mark.parametrize("model", [LogisticRegression(), SVC()])
@pytest.mark.parametrize(
    ("edges", "positive"), [([1.2], "b"), ([-1.2], "a"), ([-1, 1.2], "a"), ([-1, 1.2], "c")]
)
def test_metrics_are_scikit_learns(model, edges, positive):
    X, y = rows(edges)
    result = evaluate(model, Stream.from_arrays(X, y, 100), positive, keep_scores=True)
    model.fit(X[:100], y[:100])
    X, y, place = X[100:], y[100:], "abc".index(positive)
    score = getattr(model, "predict_proba", model.decision_function)(X)
    every = score if score.ndim == 2 else np.c_[-score, score]
    score = every[:, place]
    predicted = model.predict(X)
    expected = {
        "f1": metrics.f1_score(y == positive, predicted == positive),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "average_precision": metrics.average_precision_score(y == positive, score),
        "roc_auc": metrics.roc_auc_score(y[:, None] == model.classes_, every, average="macro"),
    }
    assert result.summary()[[*expected]].iloc[0].to_dict() == pytest.approx(expected)
    assert result.scores["score"].tolist() == pytest.approx(score.tolist())
    assert result.scores["batch"].tolist() == [1] * 100 + [2] * 100 + [3] * 100


def test_keeping_scores_only_adds_columns_and_each_run_gets_its_own():
    streams = [Stream.from_arrays(*rows([1], seed), 100) for seed in (0, 1)]
    learners = {"svm": DriftSVM("no_memory", 1), "blind": Blind()}
    plain, kept = evaluate(learners, streams), evaluate(learners, streams, keep_scores=True)
    pd.testing.assert_frame_equal(kept.batches, plain.batches)
    pd.testing.assert_frame_equal(kept.summary().iloc[:, :-4], plain.summary())
    for run in kept.runs().itertuples():
        mine = kept.scores.query("learner == @run.learner and run == @run.run")
        expected = metrics.average_precision_score(mine["label"] == "b", mine["score"])
        assert run.average_precision == pytest.approx(expected)
    blind = kept.summary().iloc[1]
    share = np.mean(kept.scores["label"] == "b")
    assert blind[-4:].tolist() == pytest.approx([0, 0.5, share, 0.5])
    with pytest.raises(AttributeError, match="keep_scores=True"):
        _ = plain.scores


def test_a_class_that_the_learner_never_saw_and_rows_without_a_label():
    X, y = rows([0])
    y = y.astype(object)
    y[200:230], y[300:350] = "c", None
    result = evaluate(SVC(), Stream.from_arrays(X, y, 100), keep_scores=True)
    assert len(result.scores) == 250
    assert result.runs()[["f1", "average_precision"]].iloc[0].tolist() == [0, 30 / 250]
    assert 0.5 < result.runs()["roc_auc"].item() < 2.5 / 3  # the unseen class counts as guessed


def test_a_class_that_is_never_scored_has_no_metrics_and_is_left_out_of_the_balance():
    stream = Stream.from_arrays(np.zeros((6, 1)), [*"aacaab"], 3)
    [run] = evaluate(Blind(), stream, keep_scores=True).runs().itertuples()
    assert np.isnan([run.f1, run.average_precision]).all() and run.balanced_accuracy == 0.5
