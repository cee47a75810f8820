import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Perceptron

from driftlib import ADACC, evaluate
from driftlib.adacc import estimator, kernels
from driftlib.streams import hyperplane

STREAM = hyperplane("rotating", n_features=4, n_changes=5, duration=300, transition=(0, 50))
X, y = STREAM.X, STREAM.y


@pytest.fixture(params=["paper", "strong"])
def new(request):
    return lambda seed=0: ADACC(request.param, stability_threshold=0.8, random_state=seed)


def test_without_replacement_the_pool_is_one_perceptron():
    ours = ADACC(maturity=10**6, max_snapshots=0).fit(X, y)
    theirs = Perceptron(shuffle=False).partial_fit(X, y, classes=[-1, 1])
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X))


def test_draws_are_uniform_and_unrelated():
    pairs = [[kernels.draw(1, time, index, 5) for index in (0, 1)] for time in range(5000)]
    counts = np.bincount(np.dot(pairs, [5, 1]))
    assert len(counts) == 25 and counts.min() > 150 and counts.max() < 250


def test_splits_and_pickling_change_nothing(new):
    whole, split, parts = new(), new(), []
    for rows in np.split(np.arange(len(y)), [1, 2, 3, 99, 100, 101, 777, 1400]):
        parts.append(split.prequential(X[rows], y[rows], classes=[-1, 1]))
        split = pickle.loads(pickle.dumps(split))
    np.testing.assert_array_equal(np.concatenate(parts), whole.prequential(X, y))
    np.testing.assert_array_equal(split.forecast_, whole.forecast_)
    np.testing.assert_array_equal(split.decision_function(X), whole.decision_function(X))
    assert whole.forecast_ is not None


def test_prequential_is_predict_then_partial_fit(new):
    model, predictions = new().partial_fit(X[:1], y[:1]), []
    for row in range(1, 700):
        predictions.append(model.predict(X[[row]])[0])
        model.partial_fit(X[[row]], y[[row]])
    np.testing.assert_array_equal(predictions, new().prequential(X, y)[1:700])


def test_a_label_cannot_reach_its_own_prediction(new):
    coin = np.random.default_rng(0).integers(2, size=len(y))
    assert (new().prequential(X, coin) == coin).mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a"), (True, False), (0, 1), (7.0, -2.0)])
def test_labels_come_back_as_given_in_whichever_order_they_appear(new, names):
    def rename(signs):
        return np.where(signs > 0, *names)

    model = new().partial_fit(X[:1], rename(y[:1]))
    assert model.predict(X[:9]).tolist() == [rename(y[:1])[0]] * 9
    predictions = model.prequential(X[1:], rename(y[1:]))
    assert predictions.dtype == rename(y).dtype and model.classes_.tolist() == sorted(names)
    np.testing.assert_array_equal(predictions, rename(new().prequential(X, y)[1:]))
    taken = model.stability_.query("kept")["time"].iloc[-1]
    positive = X @ model.snapshots_[-1, :-1] + model.snapshots_[-1, -1] > 0
    assert (model.classes_[positive.astype(int)] == rename(y))[taken - 100 : taken].mean() > 0.8


def test_sparse_rows_equal_dense_ones(new):
    thin = X * (np.abs(X) > 0.5)
    assert not thin.any(axis=1).all()
    dense, mixed = new(), new()
    parts = sparse.coo_array(thin[:600]), thin[600:950], sparse.csr_matrix(thin[950:])
    predictions = map(mixed.prequential, parts, np.split(y, [600, 950]))
    np.testing.assert_array_equal(np.concatenate(list(predictions)), dense.prequential(thin, y))
    np.testing.assert_allclose(
        mixed.decision_function(sparse.csc_matrix(thin)), dense.decision_function(thin)
    )


def test_wide_sparse_rows_are_remembered_and_forecast():
    wide = sparse.hstack([sparse.csr_matrix((len(y), 20_000)), X]).tocsr()
    model = ADACC("strong", random_state=0)
    assert (model.prequential(wide, y) == y).mean() > 0.9
    assert np.linalg.norm(model.forecast_[-5:]) > 0.99


def test_the_seed_decides_and_fit_starts_afresh(new):
    scores = new(1).fit(X, y).decision_function(X)
    np.testing.assert_array_equal(
        new(1).fit(X[:, :2], y > 0).fit(X, y).decision_function(X), scores
    )
    assert not np.array_equal(new(2).fit(X, y).decision_function(X), scores)


@pytest.mark.parametrize(
    "rows, labels, message",
    [
        (X[:2], [1, 2], "Only binary"),
        (X[:2], ["a", "b"], "mix strings"),
        (X[:2], [1, None], "NaN or None"),
        (X[:2], [1], "2 rows"),
        (X[:2, :3], [1, -1], "3 features"),
        (X[:2] * np.nan, [1, -1], "NaN"),
        (X[:2] * 1e200, [1, -1], "scale the features"),
        (["a text", "another"], [1, -1], "HashingVectorizer"),
        ("a text", [1], "one string"),
    ],
)
def test_a_refused_call_leaves_the_model_as_it_was(rows, labels, message):
    model = ADACC(random_state=0).fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(rows, labels)
    model.predict(X)
    assert pickle.dumps(model) == before


def test_an_interrupted_call_leaves_the_model_as_it_was(monkeypatch):
    def interrupt(pool):
        raise KeyboardInterrupt

    model = ADACC(random_state=0).fit(X[:50], y[:50])
    before = pickle.dumps(model)
    monkeypatch.setattr(estimator, "check_stability", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X, y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "name, value",
    [
        ("preset", "Strong"),
        ("anticipation", "lstm"),
        ("forget", None),
        ("max_snapshots", -1),
        ("n_learners", 2),
        ("maturity", 0),
        ("evaluation_window", 2.5),
        ("stability_threshold", 90),
        ("follow_noise", "yes"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        ADACC(**{name: value}).fit(X, y)


@pytest.mark.parametrize("change", [{"n_learners": 20}, {"estimator": Perceptron()}])
def test_parameters_cannot_change_in_mid_stream(change):
    model = ADACC().fit(X, y).set_params(**change)
    with pytest.raises(ValueError, match="call fit"):
        model.partial_fit(X, y)


def test_columns_must_keep_their_names():
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.raises(ValueError, match="same order"):
        ADACC().fit(frame, y).partial_fit(frame[list("dcba")], y)


def test_it_works_in_evaluate(new):
    errors = evaluate({"adacc": new()}, STREAM).batches["errors"]
    model = new().fit(X[:500], y[:500])
    assert errors.iloc[9] == (model.predict(X[500:550]) != y[500:550]).sum()
    assert errors.sum() < 0.2 * len(y)


def test_it_works_in_rivers_progressive_validation(new):
    pytest.importorskip("river")
    from river import compat, metrics
    from river.evaluate import progressive_val_score

    labels = y[:400] > 0
    rows = [(dict(enumerate(x)), bool(label)) for x, label in zip(X[:400], labels, strict=True)]
    wrapped = compat.convert_sklearn_to_river(new(), classes=[False, True])
    score = progressive_val_score(rows, wrapped, metrics.Accuracy()).get()
    assert score == pytest.approx((new().prequential(X[:400], labels) == labels).mean())


@pytest.mark.parametrize("residue", [1.4e-17, 2e-7, np.repeat([1e-15, -5e-16], 50)])
def test_a_standardised_constant_column_brings_no_warning(residue):
    x = np.random.default_rng(0).uniform(-1, 1, 100)
    X = np.column_stack([x, np.broadcast_to(residue, 100)])
    with warnings.catch_warnings(action="error"):
        model = ADACC("strong").fit(X, x > 0)
    assert model.score(X, x > 0) > 0.9
