import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.svm import SVC

from driftlib import ADACC
from driftlib.streams import hyperplane

QUICK = {"n_learners": 4, "stability_window": 30, "stability_threshold": 0.5, "random_state": 0}
STREAM = hyperplane("rotating", 3, n_features=3, n_changes=3, duration=100, transition=0, step=70)


class PassiveAggressive(ClassifierMixin, BaseEstimator):
    def partial_fit(self, X, y, classes):
        w = np.r_[self.coef_, self.intercept_] if hasattr(self, "coef_") else np.zeros(4)
        for x, sign in zip(np.c_[X, np.ones(len(X))], y, strict=True):
            w += sign * x * np.clip(1 - sign * w @ x, 0, 1) / (x @ x)
        self.coef_, self.intercept_ = w[:-1], w[-1]
        return self


@pytest.mark.parametrize(
    "preset, learner", [("paper", Perceptron(shuffle=False)), ("strong", PassiveAggressive())]
)
def test_the_compiled_pool_matches_the_general_path(preset, learner):
    compiled, general = (
        ADACC(preset, estimator=estimator, follow_noise=False, max_snapshots=3, **QUICK)
        for estimator in (None, learner)
    )
    X, y = STREAM.X, STREAM.y
    np.testing.assert_array_equal(compiled.prequential(X, y), general.prequential(X, y))
    checks = compiled.stability_
    assert 3 < checks["kept"].sum() < checks["candidate"].sum()
    np.testing.assert_allclose(checks.astype(float), general.stability_.astype(float))
    np.testing.assert_allclose(compiled.snapshots_, general.snapshots_)
    np.testing.assert_allclose(compiled.forecast_, general.forecast_, atol=1e-6)
    np.testing.assert_allclose(
        compiled.decision_function(X), general.decision_function(X), atol=1e-6
    )


@pytest.mark.parametrize("preset", ["paper", "strong"])
def test_a_learner_without_weights_adapts_and_remembers(preset):
    X = np.random.default_rng(0).integers(2, size=(180, 3))
    y = np.where(X[:, 0] == np.repeat([0, 1, 0], 60), "yes", "no")
    options = QUICK | {"n_learners": 3, "maturity": 10, "evaluation_window": 10}
    model = ADACC(preset, estimator=BernoulliNB(), anticipation=None, **options)
    right = model.prequential(X, y) == y
    assert right[100:120].all() and right[128:].all()
    assert model.stability_["kept"].sum() == 2
    assert model.forecast_ is None and not hasattr(model, "snapshots_")


def test_a_random_learner_is_seeded_and_survives_splits_and_pickling():
    X, y = sparse.csr_matrix(STREAM.X[:40]), STREAM.y[:40]
    whole, split = (ADACC(estimator=SGDClassifier(), replays=2, **QUICK) for _ in range(2))
    split = pickle.loads(pickle.dumps(split.partial_fit(X[:1], y[:1], classes=[-1, 1])))
    np.testing.assert_array_equal(
        whole.fit(X, y).decision_function(X), split.partial_fit(X[1:], y[1:]).decision_function(X)
    )


@pytest.mark.parametrize(
    "learner, rows, message",
    [
        (GaussianNB(), 20, "GaussianNB has none .* anticipation=None"),
        (SVC(), 20, "SVC has no partial_fit"),
        (Perceptron(), 1, "classes="),
    ],
)
def test_what_a_learner_cannot_do_is_refused_at_once(learner, rows, message):
    model = ADACC(estimator=learner)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(STREAM.X[:rows], STREAM.y[:rows])
    assert not hasattr(model, "classes_")


def test_a_row_that_the_learner_refuses_undoes_the_whole_call():
    X, y = np.abs(STREAM.X[:10]), np.resize([0, 1], 10)
    model = ADACC(estimator=MultinomialNB(), max_snapshots=0, **QUICK).fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="Negative"):
        model.partial_fit(np.r_[X, -X], np.r_[y, y])
    assert pickle.dumps(model) == before
