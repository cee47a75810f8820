import pickle

import numpy as np
import pytest

from driftlib import DriftSVM, TransductiveDriftSVM, TransductiveSVM, evaluate
from driftlib.strategies import FixedWindow
from driftlib.streams import Stream, scenario


def numbers(seed, n_batches=4, size=24):
    rng = np.random.default_rng(seed)
    y = np.arange(n_batches * size) % 2
    X = rng.normal(size=(len(y), 3)) + y[:, None]
    return Stream.from_arrays(X, y, size, labeled=np.arange(len(y)) % size < 6)


def trained(stream, **settings):
    model = TransductiveDriftSVM(**settings)
    for X, y, labeled in stream:
        model.partial_fit(X[labeled], y[labeled], X_unlabeled=X[~labeled])
    return model


def test_without_unlabelled_or_stale_rows_it_predicts_as_drift_svm():
    stream, plain = scenario("A", 0), DriftSVM()
    for X, y, _ in stream[8:12]:
        plain.partial_fit(X, y)
    model, X = trained(stream[8:12], unlabeled_window="labeled"), stream[12].X
    assert model.batch_weights_.tolist() == plain.batch_weights_.tolist() == [0, 0, 1, 1]
    np.testing.assert_allclose(model.decision_function(X), plain.decision_function(X), atol=0.01)


def test_without_components_the_labelled_window_is_drift_svms():
    stream = scenario("A", 0).with_labels(0.2)[6:14]
    ours = TransductiveDriftSVM(n_components=0, C_unlabeled=0, unlabeled_window=0)
    weights = evaluate({"ours": ours, "plain": DriftSVM()}, stream).weights
    first, second = (rows[["step", "batch"]].to_numpy() for _, rows in weights.groupby("learner"))
    np.testing.assert_array_equal(first, second)
    assert len(first) < 7 * 8 / 2  # something was forgotten


@pytest.mark.parametrize(("window", "oldest"), [("all", 0), (2, 1), ("labeled", 2), (0, 3)])
def test_the_unlabelled_window_holds_stale_and_unlabelled_rows(window, oldest):
    stream = numbers(0)
    X, y, _ = map(np.concatenate, zip(*stream, strict=True))
    labeled = np.isin(np.arange(96), range(48, 54))  # those of batch 2
    free = ~labeled & (np.arange(96) >= 24 * oldest)
    model = trained(stream[:3], strategy=FixedWindow(1), C=5, unlabeled_window=window)
    peer = TransductiveSVM(5).fit(X[labeled], y[labeled], X_unlabeled=X[free])
    np.testing.assert_array_equal(model.transduce(X[72:]), peer.transduction_[-24:])
    peer.fit(X[labeled], y[labeled], X_unlabeled=X[:72][free[:72]])
    np.testing.assert_allclose(model.decision_function(X), peer.decision_function(X), atol=0.01)


def test_the_search_takes_the_window_of_the_lowest_estimate_on_the_new_rows():
    winners = set()
    for seed in range(6):
        stream = numbers(seed)
        # In every other run the oldest batch has a gap that misleads.
        stream[0].X[:] += 8 * (seed % 2) * np.outer(2 * stream[0].y - 1, [1, -1, 0])
        X, y, _ = map(np.concatenate, zip(*stream, strict=True))
        labeled = np.isin(np.arange(96), range(48, 54))
        peers = [
            TransductiveSVM(5).fit(X[labeled], y[labeled], X_unlabeled=X[first:][~labeled[first:]])
            for first in (0, 24, 48)
        ]
        best = int(np.argmin([peer.xi_alpha(slice(-24, None)).error for peer in peers]))
        model = trained(stream[:3], strategy=FixedWindow(1), C=5, growth=1)
        np.testing.assert_array_equal(model.transduce(X[72:]), peers[best].transduction_[-24:])
        winners.add(best)
    assert len(winners) > 1


def test_neither_transducing_nor_a_refused_call_changes_the_model():
    stream = scenario("A", 0).with_labels(0.2)
    model, (X, y, _) = trained(stream[:2]), stream[2]
    before = pickle.dumps(model)
    assert np.mean(model.transduce(X) == y) > 0.85
    for bad in ("one string", np.eye(3), [None]):
        with pytest.raises(ValueError):
            model.partial_fit(X, y, X_unlabeled=bad)
        with pytest.raises(ValueError):
            model.transduce(bad)
    assert pickle.dumps(model) == before


def test_max_batches_forgets_labelled_and_unlabelled_rows():
    stream = numbers(0)
    limited, fresh = trained(stream, max_batches=2), trained(stream[2:])
    assert limited.batch_weights_.tolist() == [0, 0, *fresh.batch_weights_]
    X = stream[0].X
    np.testing.assert_allclose(limited.decision_function(X), fresh.decision_function(X))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C_unlabeled", -1),
        ("unlabeled_window", "labelled"),
        ("unlabeled_window", -1),
        ("growth", 0.5),
        ("n_components", 1.5),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        trained(numbers(0), **{name: value})


def test_it_gains_a_point_with_a_tenth_of_the_labels():
    streams = [scenario("A", seed).with_labels(0.1, seed) for seed in range(3)]
    learners = {"plain": DriftSVM(), "ours": TransductiveDriftSVM(unlabeled_window="all")}
    plain, ours = evaluate(learners, streams).summary()["error"]
    assert ours < plain - 0.01
