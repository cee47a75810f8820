"""Rows that bring no news wait for a review, and that costs the user nothing."""

import numpy as np
import pytest

from driftlib import DriftClassifier
from driftlib.learners.drift_classifier import design


def rows(rng, n_rows=20, sign=1):
    X = rng.normal(size=(n_rows, 4))
    return X, (sign * (X[:, 0] + X[:, 1] ** 2 - 1) + 0.3 * rng.normal(size=n_rows) > 0).astype(int)


def settled(rng):
    model = DriftClassifier(max_rows=1600)
    for _ in range(4):
        model.partial_fit(*rows(rng, 400))
    return model


@pytest.fixture
def waiting():
    rng = np.random.default_rng(0)
    model = settled(rng)
    while model._n_waiting_ < 60:
        model.partial_fit(*rows(rng))
    return model, rng


def test_few_small_batches_get_a_review_and_they_err_no_more(monkeypatch):
    def run():
        rng, n_reviews, errors = np.random.default_rng(1), 0, []
        model = settled(rng)
        for X, y in (rows(rng) for _ in range(60)):
            errors.append(1 - model.score(X, y))
            n_reviews += not model.partial_fit(X, y)._n_waiting_
            assert 1600 <= model.batch_sizes_.sum() < 1800
            assert len(model.batch_weights_) == len(model.batch_sizes_)
        return n_reviews, np.mean(errors)

    n_reviews, error = run()
    monkeypatch.setattr(design, "MOST_WAITING", 0)
    n_at_most, least_error = run()
    assert n_reviews <= 15 and n_at_most == 60
    assert error < least_error + 0.01


def test_a_change_is_found_at_once_and_in_its_own_batch(waiting):
    model, rng = waiting
    batch = len(model.batch_weights_)
    model.partial_fit(*rows(rng, 50, sign=-1))
    assert [(change.batch, change.noticed) for change in model.changes_] == [(batch, batch)]
    assert model.score(*rows(rng, 500, sign=-1)) > 0.8


def test_a_new_class_is_learned_at_once(waiting):
    model, rng = waiting
    (X, y), far = rows(rng), np.full((1, 4), 6.0)
    model.partial_fit(np.vstack([X, far]), [*y, 2])
    assert model.predict_proba(far)[0, 2] > 0.1


def test_rows_that_wait_count_already(waiting):
    model, rng = waiting
    X, y = rows(rng, 10)
    before, n_waiting = model.predict_proba(X)[range(10), y], model._n_waiting_
    assert model.partial_fit(X, y)._n_waiting_ == n_waiting + 10
    assert model.predict_proba(X)[range(10), y].mean() > before.mean() + 0.01


@pytest.mark.parametrize("back", [2, 10**6])
def test_late_labels_join_their_batch_among_the_waiting_or_before_them(waiting, back):
    model, rng = waiting
    batch, sizes = max(len(model.batch_weights_) - back, 3), model.batch_sizes_
    model.partial_fit(*rows(rng), batch=batch)
    sizes[batch] += 20
    assert model.batch_sizes_[3:].tolist() == sizes[3:].tolist()
    assert model.score(*rows(rng, 500)) > 0.88
