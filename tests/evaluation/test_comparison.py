import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Perceptron, SGDClassifier

from driftlib import evaluate
from driftlib.evaluation.comparison import compare
from driftlib.streams import hyperplane


def test_friedmans_test_agrees_with_scipy_when_there_are_ties():
    errors = np.random.default_rng(0).integers(4, size=(9, 5)) + np.arange(5) // 2
    ours, theirs = compare(pd.DataFrame(errors)), stats.friedmanchisquare(*errors.T)
    assert (ours.statistic, ours.p_value) == pytest.approx(tuple(theirs))


def test_two_learners_by_hand():
    comparison = compare(pd.DataFrame({"a": [2, 2, 2, 1], "b": [1, 1, 1, 1]}))
    assert list(comparison.mean_ranks.items()) == [("b", 1.125), ("a", 1.875)]
    assert comparison.statistic == pytest.approx(3)  # the sign test: (3 - 0)² / 3
    assert comparison.critical_difference == pytest.approx(1.96 / 4**0.5, abs=1e-3)


def test_learners_that_always_tie_do_not_differ():
    assert compare(pd.DataFrame(np.ones((3, 3)))).p_value == 1


def test_runs_of_one_stream_count_once():
    streams = [hyperplane(kind, seed)[:4] for kind in ("additive", "rotating") for seed in (0, 1)]
    result = evaluate({"p": Perceptron(), "s": SGDClassifier(random_state=0)}, streams)
    errors = compare(result).errors
    assert errors.shape == (2, 2)
    runs = result.runs().query("stream == 'rotating' and learner == 's'")
    assert errors.loc["rotating", "s"] == pytest.approx(runs["error"].mean())


@pytest.mark.parametrize(
    "errors, message",
    [({"a": [1], "b": [2]}, "two streams"), ({"a": [1, 2], "b": [2, None]}, "'b' lacks")],
)
def test_what_cannot_be_ranked_is_refused(errors, message):
    with pytest.raises(ValueError, match=message):
        compare(pd.DataFrame(errors))
