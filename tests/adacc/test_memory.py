import pickle

import numpy as np
import pytest

from driftlib import ADACC
from driftlib.streams import hyperplane


def by_feature(order, length=500):
    """A stream in which concept k is the sign of feature k."""
    X = np.random.default_rng(0).uniform(-1, 1, (length * len(order), 5))
    return X, X[np.arange(len(X)), np.repeat(order, length)] > 0


def remembered(model):
    return model.snapshots_.argmax(axis=1).tolist()


def test_each_concept_is_stored_once_and_in_order():
    assert remembered(ADACC("strong", random_state=0).fit(*by_feature([2, 0, 2, 1, 0]))) == [
        2,
        0,
        1,
    ]


@pytest.mark.parametrize("forget, kept", [("oldest", [1, 2, 3]), ("least_recurring", [0, 2, 3])])
def test_a_full_memory_drops_by_its_rule(forget, kept):
    # Concept 1 lasts longest, but only concept 0 comes back.
    model = ADACC("strong", max_snapshots=3, forget=forget, random_state=0)
    assert remembered(model.fit(*by_feature([0, 1, 1, 1, 0, 2, 3]))) == kept


def test_a_returning_concept_is_recognised_sooner_than_relearned():
    X, y = by_feature([0, 1, 0, 1, 0, 1])
    errors = [
        (ADACC("strong", max_snapshots=size, random_state=0).prequential(X, y) != y)[1000:].sum()
        for size in (10, 0)
    ]
    assert errors[0] < 0.8 * errors[1]


def test_the_forecast_stands_until_the_next_snapshot():
    stream, model, previous = hyperplane("rotating"), ADACC("strong", random_state=0), None
    for X, y, _ in hyperplane("rotating", batch_size=100)[:35]:
        kept = model.partial_fit(X, y).stability_["kept"].iloc[-1]
        assert (model.forecast_ is None) == (len(model.snapshots_) < 2)
        if model.forecast_ is not None:
            assert kept != np.array_equal(previous, model.forecast_)
        previous = model.forecast_
    assert previous.shape == stream.concepts[0].shape


def test_memory_and_anticipation_can_be_turned_off():
    stream = hyperplane("rotating")
    pool = ADACC("strong", max_snapshots=0, random_state=0).fit(stream.X, stream.y)
    memory = ADACC("strong", anticipation=None, random_state=0).fit(stream.X, stream.y)
    assert pool.snapshots_.shape == (0, 11) and len(memory.snapshots_) >= 7
    assert pool.forecast_ is None and memory.forecast_ is None
    # The pool is the same with and without them, which is what makes an ablation paired.
    np.testing.assert_array_equal(pool.stability_["stability"], memory.stability_["stability"])


@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_the_threshold_follows_the_noise(noise):
    stream = hyperplane("rotating", noise=noise)
    follows, fixed = (
        ADACC("strong", follow_noise=follow, random_state=0).fit(stream.X, stream.y)
        for follow in (True, False)
    )
    closeness = (stream.concepts @ follows.snapshots_.T).max(axis=1)
    assert closeness.min() > np.cos(np.radians(20))
    assert len(fixed.snapshots_) <= 1 and (fixed.stability_["threshold"] == 0.9).all()


def test_the_model_stops_growing():
    stream = hyperplane("random", n_concepts=60, n_changes=59)
    model = ADACC("strong", max_snapshots=5, stability_window=25, random_state=0)
    early = len(pickle.dumps(model.partial_fit(stream.X[:8000], stream.y[:8000])))
    late = len(pickle.dumps(model.partial_fit(stream.X[8000:], stream.y[8000:])))
    assert late == pytest.approx(early, rel=0.001)
    assert model.stability_["time"].tolist() == list(range(8025, 33001, 25))
