"""A small, blank or one-class batch, or a wild cell, is no new concept."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from driftlib import DriftAdapter, DriftSVM, TopicDriftSVM, TransductiveDriftSVM, evaluate
from driftlib.strategies import STRATEGIES, Strategy
from driftlib.streams import Stream, read_stream, scenario

NEWS = scenario("A", seed=1000)
LINEAR = LinearSVC(random_state=0)


def pooled(batches):
    return [np.concatenate([batch[part] for batch in batches]) for part in (0, 1)]


def odd_batches():
    X, y, _ = NEWS[4]
    rare = (y == 0) | (np.cumsum(y) <= 1)
    yield from ((f"{size} rows", X[:size], y[:size]) for size in (1, 5, 13))
    yield from ((f"class {label}", X[y == label], y[y == label]) for label in (0, 1))
    yield "one relevant", X[rare], y[rare]
    yield "blank", [""] * 130, y
    yield "nearly blank", [*X[:10], *["the 7"] * 120], y


@pytest.mark.parametrize(
    "model",
    [
        *map(DriftSVM, STRATEGIES),
        DriftSVM(vocabulary="window"),
        TopicDriftSVM(),
        TransductiveDriftSVM(),
        DriftAdapter(LINEAR),
        DriftAdapter(LINEAR, "batch_selection"),
    ],
    ids=repr,
)
def test_an_odd_batch_in_a_calm_stream_does_little_harm(model):
    model, test = (
        clone(model).fit(*pooled(NEWS[:4]), batches=np.arange(520) // 130),
        pooled(NEWS[5:10]),
    )
    before = model.score(*test)
    after = {name: copy(model).partial_fit(X, y).score(*test) for name, X, y in odd_batches()}
    assert min(after.values()) > before - 0.025, after


def errors(model, *streams):
    return [evaluate(model, stream).summary()["error"][0] for stream in streams]


def test_a_blank_batch_in_scenario_a():
    blank = [(np.full(130, "", object) if t == 4 else X, y) for t, (X, y, _) in enumerate(NEWS)]
    clean, harmed = errors(DriftSVM(), NEWS, Stream(blank))
    assert harmed < clean + 0.02


@pytest.mark.parametrize(
    "estimator", [KNeighborsClassifier(), make_pipeline(TfidfVectorizer(), KNeighborsClassifier())]
)
def test_blank_texts_are_nobodys_neighbours(estimator):
    X, y = pooled(NEWS[:3])
    clean = DriftAdapter(estimator).fit(X, y).score(*NEWS[5][:2])
    X[:40] = ""
    assert DriftAdapter(estimator).fit(X, y).score(*NEWS[5][:2]) > clean - 0.03


def test_blank_texts_of_one_label_are_learned():
    model = DriftAdapter(KNeighborsClassifier(1)).fit(["oil", "gas", ""] * 3, [0, 1, 2] * 3)
    assert model.predict(["", "oil"]).tolist() == [2, 0]


class Sizes(Strategy):
    """Weights each batch by the number of rows that it appears to have."""

    def weights(self, history):
        return history.sizes / 100


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([100, 100, 25], [100, 100, 25]),
        ([100, 100, 24], [100, 124, 124]),
        ([100, 100, 4, 90], [100, 100, 4, 90]),
        ([100] * 4 + [10] * 2, [100] * 3 + [120] * 3),
        ([100] * 4 + [10] * 3, [100] * 4 + [30] * 3),  # so a change still gets through
        ([400, 10, 10, 10, 10], [400, 10, 10, 10, 10]),
    ],
)
def test_small_batches_count_as_one_until_they_are_enough(sizes, expected):
    y, batches = np.arange(sum(sizes)) % 2, np.repeat(np.arange(len(sizes)), sizes)
    model = DriftSVM(Sizes()).fit(y[:, None] + 1.0, y, batches=batches)
    np.testing.assert_allclose(100 * model.batch_weights_, expected)


BY_COLUMN = make_pipeline(make_column_transformer((TfidfVectorizer(), "body")), LINEAR)


@pytest.mark.parametrize("model", [DriftSVM("no_memory"), DriftAdapter(BY_COLUMN, "no_memory")])
def test_a_table_without_its_texts_is_blank(model):
    model = clone(model)
    for t, (X, y, _) in enumerate(NEWS[:3]):
        model.partial_fit(pd.DataFrame({"body": X if t < 2 else "", "desk": ["a", "b"] * 65}), y)
    assert model.batch_weights_.tolist() == [0, 1, 1]


def test_a_table_without_values_is_blank():
    table = pd.DataFrame({"amount": np.arange(40.0), "desk": ["a", "b"] * 20})
    model, y = DriftSVM("no_memory"), np.arange(40) > 20
    for part in (table, table, table.map(lambda cell: None)):
        model.partial_fit(part, y)
    assert model.batch_weights_.tolist() == [0, 1, 1]


def test_few_labels_keep_the_papers_rule():
    X = np.arange(13.0)[:, None]
    model = DriftSVM("no_memory").partial_fit(X, X[:, 0] > 6).partial_fit(X, [False] * 13)
    assert model.batch_weights_.tolist() == [0, 1]


def plane(seed=1000):
    X = np.random.default_rng(seed).standard_normal((1200, 5))
    return X, X[:, 0] + X[:, 1] > 0


def from_file(X, y, size):
    return read_stream(pd.DataFrame(X).add_prefix("x").assign(label=y), batch_size=size)


@pytest.mark.parametrize(
    ("model", "read"),
    [
        (DriftSVM(), Stream.from_arrays),
        (DriftSVM("full_memory"), Stream.from_arrays),
        (DriftSVM("full_memory"), from_file),
        (DriftAdapter(SVC(), "full_memory"), Stream.from_arrays),
    ],
)
def test_one_wild_cell_costs_under_a_point(model, read):
    X, y = plane()
    wild = X.copy()
    wild[400 + y[400:].argmin(), 0] = 999  # on the wrong side, where it pulls hardest
    clean, harmed = errors(model, read(X, y, 200), read(wild, y, 200))
    assert harmed < clean + 0.01


@pytest.mark.parametrize("model", [DriftSVM(), DriftAdapter(SVC(C=100))], ids=repr)
def test_far_values_can_still_mark_a_rare_class(model):
    X, y = plane()[0], np.arange(1200) % 100 == 0
    X[y, 2] += 500
    assert clone(model).fit(X[:600], y[:600]).score(X[600:], y[600:]) == 1


def test_a_column_that_moves_far_is_not_wild():
    X = np.random.default_rng(0).standard_normal((4100, 1))
    y = X[:, 0] > 0
    X[4000:] += 100
    model = DriftSVM("no_memory", C=1, batch_size=200).fit(X[:4000], y[:4000])
    assert model.partial_fit(X[4000:], y[4000:]).score(X[4000:], y[4000:]) > 0.95
