"""``fit(X, y)`` adapts to rows in time order, and loses nothing on rows in another."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from driftlib import (
    ADACC,
    DriftAdapter,
    DriftClassifier,
    DriftSVM,
    TopicDriftSVM,
    TransductiveDriftSVM,
    WeightedSVM,
)
from driftlib.learners.time_order import batches_in_time
from driftlib.streams import Stream, scenario

MAIN = [DriftClassifier(), DriftSVM()]
ALL = [
    *MAIN,
    TopicDriftSVM(n_clusters=2),
    TransductiveDriftSVM(),
    DriftAdapter(LogisticRegression()),
]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def rows(n_old, n_new, seed=0, noise=0.0):
    """The classes swap sides after the old rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_old + n_new, 3))
    y = (X[:, 0] + X[:, 1] > 0) ^ (np.arange(len(X)) >= n_old)
    return X, y ^ (rng.random(len(X)) < noise)


NOW = rows(0, 500, seed=9)


@each(ALL)
def test_a_pipeline_adapts_unless_it_is_asked_for_one_batch(model):
    X, y = rows(400, 200)
    adapting, one_batch = (
        make_pipeline(StandardScaler(), clone(model).set_params(batch_size=size)).fit(X, y)
        for size in (None, len(y))
    )
    assert adapting.score(*NOW) > 0.9 and one_batch.score(*NOW) < 0.4


@each(MAIN)
@pytest.mark.parametrize(("n_old", "n_new"), [(70, 70), (500, 500), (930, 70), (11_500, 500)])
def test_a_change_is_followed_wherever_it_comes(model, n_old, n_new):
    model = clone(model).fit(*rows(n_old, n_new))
    assert model.score(*NOW) > 0.9
    assert model.batch_sizes_.sum() == n_old + n_new  # more than max_rows, as in one batch


def test_a_change_is_reported_at_its_row():
    model = DriftClassifier().fit(*rows(1400, 600))
    (change,) = model.changes_
    assert model.batch_sizes_[: change.batch].sum() == 1400


def test_a_change_that_touches_only_a_rare_class_is_followed():
    X = np.random.default_rng(0).normal(size=(4000, 2))
    y = np.where(np.arange(4000) < 2000, X[:, 0], X[:, 1]) > 1.9
    model = DriftClassifier().fit(X[:3000], y[:3000])
    assert model.predict(X[3000:][y[3000:]]).mean() > 0.8


@each([*MAIN, DriftAdapter(make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)))])
def test_texts_adapt(model):
    X, y, _ = map(np.concatenate, zip(*scenario("A", 0)[5:15], strict=True))
    assert clone(model).fit(X[:-130], y[:-130]).score(X[-130:], y[-130:]) > 0.85


def test_a_search_adapts():
    X, y = rows(300, 300)
    grid = {"strategy": ["full_memory", "adaptive_window"]}
    search = GridSearchCV(DriftSVM(C=1), grid, cv=TimeSeriesSplit(2, test_size=50)).fit(X, y)
    remembering, adapting = search.cv_results_["mean_test_score"]
    assert remembering < 0.4 and adapting > 0.9


@each(ALL)
@pytest.mark.parametrize("order", ["shuffled", "sorted", "two sorted files", "nearly sorted"])
def test_rows_in_another_order_are_one_batch(model, order):
    X, y = rows(330, 70, noise=0.05)
    by_class = np.argsort(y, kind="stable")
    order = {
        "shuffled": np.random.default_rng(0).permutation(400),
        "sorted": by_class,
        "nearly sorted": np.argsort(y ^ (np.arange(400) % 25 == 0)),
        "two sorted files": np.r_[by_class[::2], by_class[1::2]],
    }[order]
    ours = clone(model).fit(X[order], y[order])
    one_batch = clone(model).set_params(batch_size=400).fit(X[order], y[order])
    np.testing.assert_array_equal(ours.decision_function(X), one_batch.decision_function(X))


@each([*MAIN, ADACC("strong", random_state=0)])
def test_labels_that_stick_for_a_while_are_in_time_order(model):
    t = np.arange(1500)
    X = np.c_[np.sin(t / 8), np.cos(t / 5)]  # the label switches every 25 rows
    y = (X[:, 0] > 0) ^ (t >= 1000)
    assert clone(model).fit(X[:1400], y[:1400]).score(X[1400:], y[1400:]) > 0.9


def test_a_classifier_that_needs_more_rows_than_a_trial_has_still_adapts():
    assert DriftAdapter(KNeighborsClassifier(100)).fit(*rows(500, 300)).score(*NOW) > 0.85


def test_shuffled_rows_are_hardly_ever_cut():
    rng, n_cut = np.random.default_rng(0), 0
    for size in rng.integers(100, 2000, 200):
        labels, wrong = rng.random((2, size)) < rng.uniform(0.02, 0.5, (2, 1))
        n_cut += batches_in_time(labels, lambda _, tested, wrong=wrong: wrong[tested]).any()
    assert n_cut <= 2


@pytest.mark.parametrize("preset", ["paper", "strong"])
def test_adacc_learns_rows_that_are_sorted_by_class(preset):
    X, y = rows(0, 1000)
    order = np.argsort(y)
    assert ADACC(preset, random_state=0).fit(X[order], y[order]).score(*NOW) > 0.9


def test_all_rows_decide_the_encoding_of_a_fit_that_cuts_them():
    X, y = rows(400, 200)
    wide = np.hstack([X, np.random.default_rng(0).normal(0, 0.01, (600, 80))])
    assert DriftClassifier(encoder=PCA(70)).fit(wide, y).changes_  # a batch has 50 rows
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "code": ["1", "2"] * 200 + ["x", "y"] * 100})
    assert DriftClassifier().fit(table, y).score(table[400:], y[400:]) > 0.95


@each([*ALL, WeightedSVM(), ADACC()])
def test_one_index_in_two_orders_is_refused(model):
    X, y = map(pd.DataFrame, rows(0, 60))
    y, by_time = y[0], X.sort_values(2)
    fitted = clone(model).fit(by_time, y.loc[by_time.index])
    for method in {"fit", "partial_fit", "prequential", "score"} & {*dir(model)}:
        with pytest.raises(ValueError, match=r"same index.*y\.loc\[X\.index\]"):
            getattr(fitted, method)(by_time, y)
    assert fitted.score(X[30:], y[30:].reset_index(drop=True)) > 0.8  # plainly by position


def test_so_are_batches_weights_and_streams_in_another_order():
    X, y = map(pd.DataFrame, rows(0, 60))
    turned = pd.Series(np.arange(60) // 20 + 1)[::-1]
    for name in ("batches", "sample_weight"):
        with pytest.raises(ValueError, match=f"{name} have the same index"):
            DriftSVM().fit(X, y[0], **{name: turned})
    with pytest.raises(ValueError, match="same index"):
        Stream.from_arrays(X, y[0][::-1], 20)
