"""The default adaptive window has a flat cost, and follows a run of one class."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from driftlib import DriftAdapter, DriftSVM, TopicDriftSVM
from driftlib.strategies import AdaptiveWindow, History
from driftlib.streams import scenario


def batch(seed, size=100):
    X = np.random.default_rng(seed).normal(size=(size, 2))
    return X, X[:, 0] > 0


def learned(model, n_batches, size=100):
    for seed in range(n_batches):
        model.partial_fit(*batch(seed, size))
    return model


@pytest.mark.parametrize(("size", "n_kept"), [(130, 20), (80, 25)])
def test_rows_and_windows_are_bounded(size, n_kept, monkeypatch):
    model, tried, solve = learned(DriftSVM(C=1, solver="smo"), 40, size), set(), History._solution
    monkeypatch.setattr(
        History, "_solution", lambda self, w, *more: tried.add(w.sum()) or solve(self, w, *more)
    )
    model.partial_fit(*batch(99, size))
    assert np.count_nonzero(model.batch_sizes_) == n_kept == max(tried) and len(tried) <= 20


@pytest.mark.parametrize("settings", [{"strategy": "full_memory"}, {"max_batches": None}])
def test_it_remembers_all_if_asked(settings):
    assert learned(DriftSVM(C=1, solver="smo", **settings), 25).batch_sizes_.all()


def test_on_twenty_batches_it_is_the_papers_search():
    ours, papers = DriftSVM(), DriftSVM(AdaptiveWindow(growth=1), max_batches=None)
    for X, y, _ in scenario("B", 0):
        np.testing.assert_array_equal(
            ours.partial_fit(X, y).batch_weights_, papers.partial_fit(X, y).batch_weights_
        )


RUNS = [DriftSVM, lambda: TopicDriftSVM(n_clusters=2), lambda: DriftAdapter(LogisticRegression())]


@pytest.mark.parametrize("make", RUNS)
def test_a_run_of_one_class_is_followed_but_one_such_batch_is_not(make):
    model, (X, y) = learned(make(), 6), batch(99, 500)
    for seed in range(8):
        model.partial_fit(batch(10 + seed)[0], [False] * 100)
        assert model.score(X, y) > 0.75 or seed > 0
        assert not model.predict(X).any() or seed < 2
    assert model.partial_fit(*batch(50)).score(X, y) > 0.9


@pytest.mark.parametrize("make", RUNS)
def test_a_run_that_merely_lacks_a_class_changes_nothing(make):
    model = learned(make(), 6)
    for seed in range(6):
        X, y = batch(10 + seed, 200)
        model.partial_fit(X[~y], y[~y])
    assert model.score(*batch(99, 500)) > 0.9
