"""DriftAdapter against scikit-learn used by hand, and on streams whose changes are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from driftlib import DriftAdapter, DriftSVM, LtcVectorizer, evaluate
from driftlib.strategies import STRATEGIES, GlobalWeights, Strategy, best_of
from driftlib.streams import Stream, scenario

GRID = np.random.default_rng(99).uniform(-1, 1, (500, 2))


def ring(radii, seed=1000, size=100):
    """Return points, whether each is inside its batch's radius, and its batch."""
    X = np.random.default_rng(seed).uniform(-1, 1, (len(radii) * size, 2))
    return X, np.hypot(*X.T) < np.repeat(radii, size), np.arange(len(X)) // size


def rings(radii):
    return dict(zip(["X", "y", "batches"], ring(radii), strict=True))


def error(model, stream):
    return evaluate(model, stream).summary()["error"][0]


def test_a_kernel_follows_a_ring_whose_radius_jumps():
    X, y, _ = ring([0.5] * 8 + [0.9] * 8)
    stream = Stream.from_arrays(X, y, 100)
    assert error(DriftAdapter(SVC()), stream) < 0.08
    assert error(DriftAdapter(SVC(), "full_memory"), stream) > 0.15


def test_a_linear_svm_is_within_a_point_of_driftsvm_in_scenario_a():
    stream = scenario("A", seed=1000)
    adapted = error(DriftAdapter(LinearSVC(random_state=0)), stream)
    assert adapted == pytest.approx(error(DriftSVM(), stream), abs=0.01)


@pytest.mark.parametrize("strategy", list(STRATEGIES)[1:])
@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier()], ids=str)
def test_every_strategy_that_forgets_beats_full_memory_on_the_new_ring(estimator, strategy):
    forgetting, keeping = (
        DriftAdapter(estimator, rule, n_folds=3)
        .fit(**rings([0.4] * 3 + [0.9] * 2))
        .score(GRID, np.hypot(*GRID.T) < 0.9)
        for rule in (strategy, "full_memory")
    )
    assert forgetting > keeping + 0.1


@pytest.mark.parametrize("estimator", [SVC(), RandomForestClassifier(10, random_state=0)], ids=str)
def test_the_model_is_the_estimator_with_batch_weights_times_row_weights(estimator):
    X, y, batches = ring([0.5, 0.6, 0.7])
    own = 1.0 + np.arange(300) % 3
    model = DriftAdapter(estimator, GlobalWeights([1])).fit(
        X, y, batches=batches, sample_weight=own
    )
    expected = clone(estimator).fit(X, y, own * np.exp(batches - 2))
    np.testing.assert_array_equal(model.predict(GRID), expected.predict(GRID))
    for method in ("decision_function", "predict_proba"):
        assert hasattr(model, method) == hasattr(expected, method)
        if hasattr(model, method):
            np.testing.assert_allclose(*(getattr(m, method)(GRID) for m in (model, expected)))


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_of_a_pipeline(routing):
    X, y, batches = ring([0.5, 0.8])
    pipeline = make_pipeline(StandardScaler(), make_pipeline(SVC()))
    with config_context(enable_metadata_routing=routing):
        model = DriftAdapter(pipeline, GlobalWeights([1])).fit(X, y, batches=batches)
    scaler = StandardScaler().fit(X)
    svc = SVC().fit(scaler.transform(X), y, np.exp(batches - 1))
    expected = svc.decision_function(scaler.transform(GRID))
    np.testing.assert_allclose(model.decision_function(GRID), expected)


def test_without_sample_weight_a_batch_keeps_a_share_of_its_rows():
    X, y, batches = ring([0.7] * 3)
    model = DriftAdapter(KNeighborsClassifier(), GlobalWeights([np.log(2)])).fit(
        X, y, batches=batches
    )
    kept = model.estimator_.kneighbors(X, 1)[0].ravel() == 0
    np.testing.assert_allclose(np.bincount(batches, kept), [25, 50, 100], atol=2)


def test_a_strategy_of_ones_own_gets_leave_one_out_from_as_many_folds_as_rows():
    X, y, batches = ring([0.5, 0.9, 0.7], size=30)
    fits = []

    class Spy(Strategy):
        def weights(self, history):
            fits.append(history.fit(weights := history.ages != 1))
            return weights

    DriftAdapter(SVC(), Spy(), n_folds=99).fit(X, y, batches=batches)
    used = batches != 1
    wrong = []
    for row in range(60, 90):
        others = used & (np.arange(90) != row)
        wrong.append(SVC().fit(X[others], y[others]).predict(X[[row]])[0] != y[row])
    errors = (SVC().fit(X[used], y[used]).predict(X) != y).reshape(3, 30).mean(axis=1)
    assert fits[-1].estimate.flagged.tolist() == wrong
    assert fits[-1].estimated_error == np.mean(wrong) > 0
    assert fits[-1].estimate.recall == pytest.approx(1 - np.mean(np.array(wrong)[y[60:]]))
    np.testing.assert_allclose(fits[-1].batch_errors, errors)


def test_giving_up_on_a_losing_window_changes_no_choice():
    class Both(Strategy):
        def weights(self, history):
            windows = [history.ages <= age for age in range(len(history))]
            quick = best_of(windows, history)
            slow = min(windows[::-1], key=lambda weights: history.fit(weights).estimated_error)
            np.testing.assert_array_equal(quick, slow)
            return quick

    model = DriftAdapter(SVC(), Both()).fit(**rings([0.5] * 3 + [0.9] * 2))
    assert not model.batch_weights_[:3].any()


@pytest.mark.parametrize("present", ["c", "ac", "acd"])
def test_scores_keep_a_column_for_a_class_that_the_window_lacks(present):
    X = np.tile(np.diag([4, 5, 6, 7]), (5, 1))  # unequal, or rounding would decide an exact tie
    y = np.tile([*"abcd"], 5)
    model = DriftAdapter(LogisticRegression(), "no_memory").partial_fit(X, y)
    rows = np.isin(y, [*present])
    model.partial_fit(X[rows], y[rows])
    shares = model.predict_proba(X)
    assert model.predict(X[rows]).tolist() == y[rows].tolist()
    assert shares.any(axis=0).tolist() == [label in present for label in "abcd"]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    for scores in (shares, model.decision_function(X)):
        assert model.classes_[scores.argmax(axis=1)].tolist() == model.predict(X).tolist()


def test_three_classes_that_trade_places():
    X, _, batches = ring([1] * 5)
    y = np.digitize(X[:, 0], [-0.3, 0.3])
    model = DriftAdapter(SVC()).fit(X, np.where(batches < 3, y, (y + 1) % 3), batches=batches)
    assert not model.batch_weights_[:3].any() and model.score(X, (y + 1) % 3) > 0.9


def test_texts_are_made_dense_for_a_classifier_that_needs_it():
    (X, y, _), test = scenario("A", seed=1000)[:2]
    words = LtcVectorizer().fit(X)
    expected = GaussianNB().fit(words.transform(X).toarray(), y)
    predicted = DriftAdapter(GaussianNB()).fit(X, y).predict(test.X)
    np.testing.assert_array_equal(predicted, expected.predict(words.transform(test.X).toarray()))


TEXT_PIPELINE = make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0))


@pytest.mark.parametrize(
    "estimator", [TEXT_PIPELINE, GridSearchCV(TEXT_PIPELINE, {"linearsvc__C": [1]}, cv=2)]
)
def test_a_pipeline_vectorises_the_texts_of_its_window(estimator):
    stream = scenario("A", seed=1000)
    model = DriftAdapter(estimator, n_folds=2)
    for batch in stream[8:11]:
        model.partial_fit(batch.X, batch.y)
    expected = clone(estimator).fit(*stream[10][:2]).decision_function(stream[11].X)
    assert model.batch_weights_.tolist() == [0, 0, 1]
    np.testing.assert_allclose(model.decision_function(list(stream[11].X)), expected)


def test_a_column_transformer_gets_the_table_with_late_rows_in_their_place():
    X, y, batches = ring([0.5, 0.6, 0.7, 0.8])
    table = pd.DataFrame(X, columns=["a", "b"]).assign(team=np.where(y, "in", "out")[::-1])
    parts = make_column_transformer((OneHotEncoder(), ["team"]), remainder=StandardScaler())
    pipeline, weights = make_pipeline(parts, SVC()), 1.0 * (np.arange(400) % 7 > 0)
    model = DriftAdapter(pipeline, "full_memory", max_batches=3)
    for number, order in [(0, 1), (1, -1), (3, 1), (2, -1)]:
        rows = batches == number
        part = table[rows].iloc[:, ::order]
        model.partial_fit(part, y[rows], batch=number, sample_weight=weights[rows])
    used = (batches > 0) & (weights > 0)
    expected = clone(pipeline).fit(table[used], y[used]).decision_function(table)
    np.testing.assert_allclose(model.decision_function(table.iloc[:, ::-1]), expected)
    with pytest.raises(ValueError, match=r"no column .team"):
        model.partial_fit(table[["a", "b"]], y)


def test_a_frame_of_counts_reaches_naive_bayes_unscaled():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2, (60, 3)), columns=[*"abc"])
    y = counts["a"] > counts["b"]
    ours = DriftAdapter(MultinomialNB(), "full_memory").fit(counts, y)
    theirs = MultinomialNB().fit(counts, y)
    np.testing.assert_allclose(ours.predict_proba(counts), theirs.predict_proba(counts))


def test_a_window_too_small_for_the_classifier_loses():
    X, y, batches = ring([0.8] * 4, size=12)
    model = DriftAdapter(KNeighborsClassifier(11)).fit(X, y, batches=batches)
    assert model.batch_weights_.sum() > 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DriftAdapter(SVC), "such as SVC"),
        (DriftAdapter("adaptive_window"), "must be a classifier"),
        (DriftAdapter(Ridge()), "must be a classifier"),
        (DriftAdapter(SVC(C=-1)), "'C' parameter"),
        (DriftAdapter(SVC(), n_folds=1), "n_folds"),
        (DriftAdapter(TEXT_PIPELINE, encoder=TfidfVectorizer()), "its own encoding"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(**rings([0.7, 0.7]))
