import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from driftlib import DriftClassifier, DriftSVM, LtcVectorizer, evaluate
from driftlib.streams import Stream, scenario


def rows(column, seed, size=100, n_columns=4):
    """The label is the sign of one column."""
    X = np.random.default_rng(seed).normal(size=(size, n_columns))
    return X, (X[:, column] > 0).astype(int)


def learned(batches, **parameters):
    model = DriftClassifier(**parameters)
    for X, y, *_ in batches:
        model.partial_fit(X, y)
    return model


def history(*columns, **shape):
    return [rows(column, seed, **shape) for seed, column in enumerate(columns)]


def test_it_names_the_changes_the_return_and_the_columns():
    model = learned(history(0, 0, 2, 2, 0, 2))
    found = [(change.batch, change.noticed, change.returns_to) for change in model.changes_]
    assert found == [(2, 2, None), (4, 4, 0), (5, 5, 2)]
    assert model.changes_[0].gained[0][:2] == (2, 1)
    assert model.changes_[0].lost[0][:2] == (0, 1)
    assert model.batch_weights_ == pytest.approx([0, 0, 1, 1, 0, 1], abs=0.2)


def test_fit_and_partial_fit_explain_alike_with_column_names():
    batches = [(pd.DataFrame(X, columns=list("abcd")), y) for X, y in history(0, 0, 2)]
    X, y = pd.concat(X for X, _ in batches), np.concatenate([y for _, y in batches])
    table = DriftClassifier().fit(X, y, batches=np.repeat([2022, 2023, 2024], 100)).explain()
    pd.testing.assert_frame_equal(table, learned(batches).explain())
    ordered = table.sort_values("shift")["feature"].tolist()
    assert (ordered[0], ordered[-1]) == ("a", "c")


def test_it_explains_a_change_of_interest_by_its_words():
    change = learned(scenario("A", seed=0)[8:12]).changes_[0]
    assert change.batch == 2
    assert change.lost[0][0] == "trade"
    assert "shares" in [word for word, _, _ in change.gained]


def test_a_change_names_no_column_that_stayed_as_it_was():
    [change] = learned(history(0, 0, 0, 2, 2, n_columns=30)).changes_
    assert [it[0] for it in change.gained] == [2] and [it[0] for it in change.lost] == [0]


def test_it_beats_the_adaptive_window_through_a_slow_drift():
    learners = {"ours": DriftClassifier(), "window": DriftSVM("adaptive_window")}
    ours, window = evaluate(learners, scenario("B", seed=1)[5:15]).summary()["error"]
    assert ours < window - 0.01


@pytest.mark.parametrize("n_classes", [2, 3])
def test_random_labels_raise_no_alarm(n_classes):
    rng = np.random.default_rng(0)
    model = learned((X, rng.integers(n_classes, size=100)) for X, _ in history(*[0] * 15))
    assert model.changes_ == []
    assert model.explain().empty
    assert model.predict_proba(rows(0, 99)[0]).mean(0) == pytest.approx(1 / n_classes, abs=0.06)


def test_a_returning_concept_is_known_from_few_labels_only_with_memory():
    batches = [*history(0, 0, 0, 5, 5, n_columns=20), rows(0, 50, size=40, n_columns=20)]
    test = rows(0, 99, size=1000, n_columns=20)
    forgetful = learned(batches, remember=False)
    assert 1 - learned(batches).score(*test) < (1 - forgetful.score(*test)) / 2
    forgetful.partial_fit(*rows(0, 51, n_columns=20))
    assert forgetful.batch_weights_ == pytest.approx([0, 0, 0, 0, 0, 1, 1], rel=0.1)


def test_memory_is_bounded_and_keeps_some_of_an_old_concept():
    model = learned(history(0, 0, *[1] * 8, size=400), max_rows=2400)
    size = len(pickle.dumps(model))
    for seed in range(20, 35):
        model.partial_fit(*rows(1, seed, size=400))
    assert len(pickle.dumps(model)) < 1.05 * size
    assert model.batch_weights_[2:18].max() == 0
    assert model.partial_fit(*rows(0, 99, size=400)).changes_[-1].returns_to == 0


def test_words_are_forgotten_with_their_texts():
    batches = [([f"yes a{t}", f"no b{t}"] * 5, [1, 0] * 5) for t in range(30)]
    model = learned(batches, max_rows=20, vectorizer=LtcVectorizer(stop_words=None))
    assert set(model._store_.rows.words.columns) == {"yes", "no", "a28", "b28", "a29", "b29"}
    assert model.predict(["no", "yes"]).tolist() == [0, 1]


def test_more_changes_than_segments():
    model = learned(history(*[0, 1, 2] * 6, size=60))
    assert [change.batch for change in model.changes_] == list(range(1, 18))
    assert model.score(*rows(2, 99)) > 0.9


def test_a_class_may_come_late_and_announcing_it_changes_nothing():
    names, centres = np.array(["b", "c", "a"]), 4 * np.eye(3)
    rng = np.random.default_rng(0)
    told, untold = DriftClassifier(), DriftClassifier()
    for n_classes in (1, 2, 2, 3):
        codes = np.arange(60) % n_classes
        X, y = centres[codes] + rng.normal(size=(60, 3)), names[codes]
        told.partial_fit(X, y, classes=names)
        untold.partial_fit(X, y)
        assert told.predict(centres)[:n_classes].tolist() == names[:n_classes].tolist()
        seen = np.isin(told.classes_, untold.classes_)
        assert told.predict_proba(X)[:, seen] == pytest.approx(untold.predict_proba(X))


def test_units_and_sparse_storage_do_not_matter():
    batches, X = history(0, 0, 1), rows(1, 99)[0]
    expected = learned(batches).decision_function(X)
    for convert in (lambda X: X * [1e-6, 1e200, 3, 1] + [0, 0, 1e4, -7], sparse.csc_array):
        model = learned((convert(part), y) for part, y in batches)
        assert model.decision_function(convert(X)) == pytest.approx(expected, abs=0.01)


def test_it_learns_a_curved_boundary():
    batches = [(X, np.hypot(X[:, 0], X[:, 1]) < 1.2) for X, _ in history(*[0] * 5, n_columns=2)]
    assert learned(batches[:-1]).score(*batches[-1]) > 0.9


def test_a_million_sparse_columns():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    columns = np.column_stack([y, rng.integers(2, 10**6, (200, 3))]).ravel()
    X = sparse.csr_matrix((np.ones(800), columns, np.arange(201) * 4), (200, 10**6))
    model = learned(Stream.from_arrays(X[:150], y[:150], 50))
    assert model.score(X[150:], y[150:]) == 1
    assert len(pickle.dumps(model)) < 10**6


def test_probabilities_approach_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    chance = 1 / (1 + np.exp(-2 * X[:, 0]))
    model = learned(Stream.from_arrays(X[:2000], rng.random(2000) < chance[:2000], 200))
    assert np.abs(model.predict_proba(X[2000:])[:, 1] - chance[2000:]).mean() < 0.05


@pytest.mark.parametrize("name, value", [("max_rows", 0), ("remember", "no"), ("vectorizer", "en")])
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        DriftClassifier(**{name: value}).fit(*rows(0, 0))
