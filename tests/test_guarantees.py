"""What every estimator promises, checked on each."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

import driftlib
from driftlib.strategies import STRATEGIES

CLASSIFIERS = [
    driftlib.WeightedSVM(),
    driftlib.WeightedSVM(solver="smo"),
    driftlib.TransductiveSVM(),
    driftlib.DriftSVM(),
    driftlib.TransductiveDriftSVM(),
    driftlib.TopicDriftSVM(),
    driftlib.DriftAdapter(SVC(), n_folds=2),
    driftlib.ADACC(random_state=0),
    driftlib.ADACC("strong", random_state=0),
    driftlib.DriftClassifier(),
]
# The learners share their encoders, which make every matrix sparse, so only one gets both forms.
# A strategy sees neither inputs nor labels, so the strategies meet only the odd batches.
KINDS = {"WeightedSVM": ("dense", "sparse"), "DriftSVM": ("dense", "sparse", "text", "table")}
KINDS |= {"TransductiveSVM": ("dense", "sparse"), "ADACC": ("dense", "sparse")}
PAIRS = [
    (model, kind)
    for model in CLASSIFIERS
    for kind in KINDS.get(type(model).__name__, ("dense", "text", "table"))
]
PAIRS += [(driftlib.DriftSVM("fixed_window", vocabulary="window"), "text")]
STRATEGY_PAIRS = [
    (driftlib.DriftSVM(name), "text") for name in STRATEGIES if name != "adaptive_window"
]


def cases(pairs):
    return [pytest.param(model, kind, id=f"{model!r}-{kind}") for model, kind in pairs]


CASES = cases(PAIRS)
INCREMENTAL = cases(pair for pair in PAIRS + STRATEGY_PAIRS if hasattr(pair[0], "partial_fit"))
WORDS = np.array(["oil", "gas", "bank", "rate", "corn", "ship"])


def expected_failures(model):
    if not has_fit_parameter(model, "sample_weight"):
        return {}
    reason = "It asks for agreement to 1e-7, beyond the solvers' tolerance; SVC fails it too."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(CLASSIFIERS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def batch(kind, seed, size=40, labels=(0, 1)):
    """The class shows in the first two words or columns."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(size) % 2)
    counts = rng.poisson(0.5, (size, 6))
    counts[:, :2] = 3 * np.eye(2)[y]
    texts = [" ".join(np.repeat(WORDS, row)) for row in counts]
    X = {
        "dense": counts / 3,
        "sparse": sparse.csr_matrix(counts / 3),
        "text": texts,
        "table": pd.DataFrame(
            {
                "body": texts,
                "amount": np.where(counts[:, 2] > 1, np.nan, 100.0 * counts[:, 0]),
                "team": np.where(counts[:, 3], "sales", None),
            }
        ),
    }[kind]
    return X, np.array(labels)[y]


def learn(model, X, y):
    return getattr(model, "partial_fit", model.fit)(X, y)


def trained(model, kind, labels=(0, 1)):
    model = clone(model)
    for seed, size in enumerate([40, 25, 60]):
        learn(model, *batch(kind, seed, size, labels))
    return model


def future(model, kind):
    """Return scores now and after one more batch, without touching the model."""
    model, X = pickle.loads(pickle.dumps(model)), batch(kind, 8)[0]
    return [model.decision_function(X), learn(model, *batch(kind, 9)).decision_function(X)]


@pytest.mark.parametrize(("model", "kind"), CASES)
class TestEveryClassifier:
    @pytest.mark.parametrize("labels", [("yes", "no"), (False, True), (-1, 1)])
    def test_labels_come_back_as_given(self, model, kind, labels):
        model, (X, y) = trained(model, kind, labels), batch(kind, 7, labels=labels)
        predicted = model.predict(X)
        assert model.classes_.tolist() == sorted(labels)
        assert predicted.dtype.kind == y.dtype.kind and (predicted == y).mean() > 0.9
        np.testing.assert_array_equal(model.decision_function(X) > 0, predicted == max(labels))

    def test_a_refused_call_changes_nothing(self, model, kind):
        model, (X, y) = trained(model, kind), batch(kind, 5)
        before = future(model, kind)
        calls = [(X, y[1:]), (X, y + 0.5), ("text", y), (np.full((40, 6), np.nan), y), ([], [])]
        if not get_tags(model).classifier_tags.multi_class:
            calls.append((X, np.arange(40) % 3))
        for method in {"fit", "partial_fit"} & set(dir(model)):
            for call in calls:
                with pytest.raises(ValueError):
                    getattr(model, method)(*call)
        np.testing.assert_array_equal(future(model, kind), before)

    def test_a_refused_first_call_leaves_it_unfitted(self, model, kind):
        model, (X, y) = clone(model), batch(kind, 0)
        with pytest.raises(ValueError):
            learn(model, X, y[1:])
        with pytest.raises(NotFittedError):
            model.predict(X)

    def test_predicting_changes_nothing_and_goes_row_by_row(self, model, kind):
        model, X = trained(model, kind), batch(kind, 5)[0]
        before = future(model, kind)
        alone = [model.decision_function(X[row : row + 1])[0] for row in range(5)]
        np.testing.assert_allclose(model.decision_function(X)[:5], alone, atol=1e-6)
        np.testing.assert_array_equal(future(model, kind), before)

    def test_inputs_are_not_kept(self, model, kind):
        X, y = batch(kind, 0)
        model = learn(clone(model), X, y)
        before = future(model, kind)
        y[:] = 0
        if kind == "text":
            X[:] = [""] * len(X)
        elif kind == "table":
            X.loc[:, :] = np.nan
        else:
            (X.data if kind == "sparse" else X)[:] = 0
        np.testing.assert_array_equal(future(model, kind), before)

    def test_a_pickle_and_a_rerun_have_the_same_future(self, model, kind):
        unbroken = learn(trained(model, kind), *batch(kind, 9))
        scores = unbroken.decision_function(batch(kind, 8)[0])
        np.testing.assert_array_equal(future(trained(model, kind), kind)[1], scores)


@pytest.mark.parametrize(("model", "kind"), INCREMENTAL)
def test_odd_batches_are_learned(model, kind):
    model, (X, y) = clone(model), batch(kind, 0, labels=("b", "a"))
    odd = [(X[:1], ["b"]), (X, ["b"] * 40)]
    if kind == "text":
        odd += [(["", "the"], ["a", "b"]), (["zebra"], ["a"])]
    else:
        odd += [(X.map(lambda cell: None) if kind == "table" else X * 0, y)]
    assert set(model.partial_fit(*odd[0]).predict(X)) == {"b"}
    for rows, labels in odd[1:]:
        assert np.isfinite(model.partial_fit(rows, labels).decision_function(X)).all()
    for seed in range(8):
        model.partial_fit(*batch(kind, seed, labels=("b", "a")))
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(("model", "kind"), [case for case in CASES if case.values[1] == "text"])
def test_a_late_word_becomes_usable(model, kind):
    model = trained(model, kind)
    for _ in range(2):
        model.partial_fit(["zebra"] * 10 + ["yak"] * 10, [1] * 10 + [0] * 10)
    assert model.predict(["zebra", "yak"]).tolist() == [1, 0]
