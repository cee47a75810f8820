"""Labels that come after later batches join the batch that they belong to."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from driftlib import DriftClassifier, DriftSVM, TopicDriftSVM, TransductiveDriftSVM
from driftlib.learners.base import ForgottenBatchWarning
from driftlib.streams import scenario

SVMS = [DriftSVM(C=10), TopicDriftSVM(C=10, n_clusters=2), TransductiveDriftSVM(C=10)]


def name(model):
    return type(model).__name__


def flipping(number, size=60):
    """The classes swap sides at batch 3."""
    X = np.random.default_rng(number).standard_normal((size, 3))
    X[:, 0] += np.sign(X[:, 0])
    return X, (X[:, 0] > 0) == (number < 3)


def learned(model, order, batch_of=flipping):
    model = clone(model)
    for number in order:
        model.partial_fit(*batch_of(number), batch=number)
    return model


@pytest.mark.parametrize("model", [DriftClassifier(), DriftSVM()], ids=name)
def test_late_labels_give_the_accuracy_of_timely_ones(model):
    stream = scenario("A", seed=0)
    X, y = ([item for batch in stream[14:] for item in batch[part]] for part in (0, 1))

    def batch_of(number):
        return stream[number].X, stream[number].y

    timely = learned(model, range(7, 14), batch_of).score(X, y)
    waiting = learned(model, [7, 8, 10, 11, 12, 13], batch_of)
    misplaced = learned(model, [10, 11, 12, 13], batch_of).partial_fit(*batch_of(9)).score(X, y)
    late = waiting.partial_fit(*batch_of(9), batch=9).score(X, y)
    assert late == pytest.approx(timely, abs=0.005)
    assert misplaced < 0.8 and timely > 0.94


@pytest.mark.parametrize("model", [DriftSVM(C=10), TransductiveDriftSVM(C=10)], ids=name)
@pytest.mark.parametrize("order", [[0, 1, 3, 4, 2], [4, 3, 2, 1, 0]])
def test_an_svm_does_not_depend_on_the_order_of_arrival(model, order):
    late, timely, X = learned(model, order), learned(model, range(5)), flipping(9)[0]
    np.testing.assert_array_equal(late.batch_weights_, [0, 0, 0, 1, 1])
    np.testing.assert_allclose(late.decision_function(X), timely.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("model", [DriftClassifier(), *SVMS], ids=name)
def test_the_rest_of_a_batch_joins_it(model):
    def first_rows(number):
        return tuple(part[:20] if number == 2 else part for part in flipping(number))

    model, (X, y) = learned(model, range(5), first_rows), flipping(2)
    model.partial_fit(X[20:], y[20:], batch=2)
    assert model.batch_weights_.shape[-1] == 5
    assert model.score(*flipping(9)) > 0.95


@pytest.mark.parametrize("order", [[0, 1, 3, 4, 5, 2], [0, 1, 2, 4, 5, 3], [3, 4, 5, 0, 1, 2]])
def test_a_change_is_reported_once_and_where_it_was(order):
    model = learned(DriftClassifier(), order)
    assert [change.batch for change in model.changes_] == [3]
    np.testing.assert_allclose(model.batch_weights_, [0, 0, 0, 1, 1, 1], atol=0.1)


@pytest.mark.parametrize("model", [DriftClassifier(), *SVMS], ids=name)
def test_a_skipped_batch_has_no_weight_and_counting_goes_on(model):
    model = learned(model, [3, 5]).partial_fit(*flipping(6))
    counted = np.atleast_2d(model.batch_weights_).any(axis=0)
    assert len(counted) == 7 and counted[6] and not counted[[0, 1, 2, 4]].any()


@pytest.mark.parametrize("model", [DriftClassifier(), DriftSVM("full_memory", C=10)], ids=name)
def test_a_late_batch_teaches_its_categories(model):
    def batch_of(number):
        teams = ["hr", "it"] if number == 1 else ["legal", "sales"]
        return pd.DataFrame({"team": teams * 20}), [1, 0] * 20

    assert learned(model, [0, 2, 3], batch_of).score(*batch_of(1)) == 0.5
    assert learned(model, [0, 2, 3, 1], batch_of).score(*batch_of(1)) == 1


@pytest.mark.parametrize(
    "model",
    [DriftClassifier(max_rows=120), *(clone(svm).set_params(max_batches=2) for svm in SVMS)],
    ids=name,
)
def test_labels_for_a_forgotten_batch_warn_and_change_nothing(model):
    model, untouched = (learned(model, [3, 5, 6, 7]) for _ in range(2))
    with pytest.warns(ForgottenBatchWarning, match="Batch 4 is already forgotten") as caught:
        model.partial_fit(*flipping(0), batch=4)
    assert caught[0].filename == __file__
    scores = [
        it.partial_fit(*flipping(8)).decision_function(np.eye(3)) for it in (model, untouched)
    ]
    np.testing.assert_array_equal(*scores)


def test_labels_for_a_forgotten_batch_add_no_class():
    model = learned(DriftClassifier(max_rows=120), [3, 5, 6, 7])
    with pytest.warns(ForgottenBatchWarning):
        model.partial_fit(np.eye(3), [0, 1, 2], batch=4)
    assert len(model.classes_) == 2
