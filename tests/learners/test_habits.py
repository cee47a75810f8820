"""What a user of scikit-learn expects: weights, transformers, pipelines and searches."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from driftlib import (
    DriftClassifier,
    DriftSVM,
    LtcVectorizer,
    TopicDriftSVM,
    TransductiveDriftSVM,
    WeightedSVM,
)

MAIN = [DriftClassifier(), DriftSVM(C=10)]
ALL = [*MAIN, TopicDriftSVM(C=10, n_clusters=2), TransductiveDriftSVM(C=10)]
main_learners = pytest.mark.parametrize("model", MAIN, ids=lambda model: type(model).__name__)
all_learners = pytest.mark.parametrize("model", ALL, ids=lambda model: type(model).__name__)


def rows(size, seed=0, flip_at=np.inf):
    """The first column decides, and the classes swap sides at row ``flip_at``."""
    X = np.random.default_rng(seed).standard_normal((size, 3))
    X[:, 0] += np.sign(X[:, 0])
    return X, ((X[:, 0] > 0) == (np.arange(size) < flip_at)).astype(int)


def having(model, **settings):
    return clone(model).set_params(**settings)


def assert_same_scores(one, other, X):
    np.testing.assert_allclose(one.decision_function(X), other.decision_function(X), atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        DriftSVM("full_memory", C=1),
        TopicDriftSVM("full_memory", C=1, n_clusters=1),
        TransductiveDriftSVM("full_memory", C=1),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("reference", [WeightedSVM(), SVC(kernel="linear", tol=1e-6)], ids=str)
def test_weights_multiply_the_cost_as_in_other_svms(model, reference):
    X, y = rows(120, flip_at=90)
    weights = np.random.default_rng(1).uniform(0.5, 1.5, 120) * np.where(y, 4, 1)
    ours = having(model, batch_size=40).fit(X, y, sample_weight=weights).decision_function(X)
    weighted, plain = (clone(reference).fit(X, y, sample_weight=w) for w in (weights, None))
    np.testing.assert_allclose(ours, weighted.decision_function(X), atol=0.02)
    assert np.abs(ours - plain.decision_function(X)).max() > 0.5


@all_learners
@pytest.mark.parametrize("heavy", [0, 1])
def test_the_heavier_of_two_contradicting_labels_wins(model, heavy):
    X, y = rows(60)
    weights = np.repeat([1, 10] if heavy else [10, 1], 60)
    model = clone(model).partial_fit(np.vstack([X, X]), np.r_[y, 1 - y], sample_weight=weights)
    assert model.score(X, 1 - y if heavy else y) > 0.9


@all_learners
def test_a_weight_of_zero_leaves_a_row_out(model):
    X, y = rows(120)
    kept, batches = np.arange(120) % 4 > 0, np.arange(120) // 40
    X[~kept] *= -50  # they would show in the scales as well as in the fit
    weighted = clone(model).fit(X, y, batches=batches, sample_weight=kept)
    assert_same_scores(
        weighted, clone(model).fit(X[kept], y[kept], batches=batches[kept]), rows(30, 1)[0]
    )


@main_learners
@pytest.mark.parametrize("weights", [np.ones(39), -np.ones(40), np.zeros(40), np.full(40, np.nan)])
def test_impossible_weights_are_refused(model, weights):
    for method in (clone(model).fit, clone(model).partial_fit):
        with pytest.raises(ValueError, match="sample_weight"):
            method(*rows(40), sample_weight=weights)


@main_learners
@pytest.mark.parametrize("by_class", [(0.5, 2.5), (1, 5)])
def test_weights_as_the_third_argument_are_noticed(model, by_class):
    X, y = rows(40)
    weights = np.array(by_class)[y]
    with pytest.raises(TypeError):
        clone(model).fit(X, y, weights)
    with pytest.raises(ValueError, match="sample_weight="):
        clone(model).partial_fit(X, y, weights)


@main_learners
@pytest.mark.filterwarnings("error")
def test_batches_and_classes_are_not_taken_for_weights(model):
    X, y = rows(40)
    for batches in (np.arange(40) % 2, np.repeat([2024.25, 2024.5], 20)):
        assert len(clone(model).fit(X, y, batches=batches).batch_weights_) == 2
    assert clone(model).partial_fit(X, y, y).classes_.tolist() == [0, 1]


@all_learners
def test_an_encoder_is_fitted_to_the_remembered_rows(model):
    X, y = rows(120)
    X[40:] = 3 * X[40:] + [0, 5, 5]
    encoder = StandardScaler()
    ours = having(model, encoder=encoder, batch_size=40).fit(X, y)
    np.testing.assert_allclose(ours._encoder_.transformer.mean_, X.mean(axis=0))
    np.testing.assert_allclose(ours._store_.rows.numbers.toarray(), clone(encoder).fit_transform(X))
    assert ours.score(X, y) > 0.95 and not hasattr(encoder, "mean_")


FIRST, LATER, LABELS = ["oil", "corn"] * 10, ["zebra", "yak"] * 10, [1, 0] * 10


@all_learners
@pytest.mark.parametrize(
    "encoder",
    [
        TfidfVectorizer(),
        LtcVectorizer(),
        make_pipeline(TfidfVectorizer(), SelectKBest(chi2, k="all")),
        make_union(HashingVectorizer(n_features=1), TfidfVectorizer()),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_an_encoder_learns_later_words(model, encoder):
    model = having(model, encoder=encoder).partial_fit(FIRST, LABELS)
    model = pickle.loads(pickle.dumps(model)).partial_fit(pd.Series(LATER), LABELS)
    assert model.score(LATER, LABELS) == 1


@main_learners
def test_an_encoder_learns_later_categories_late_rows_included(model):
    model = having(model, encoder=OneHotEncoder(handle_unknown="ignore"))
    model.partial_fit(pd.DataFrame({"team": FIRST}), LABELS, batch=1)
    model.partial_fit(later := pd.DataFrame({"team": LATER}), LABELS, batch=0)
    assert model.score(later, LABELS) == 1


@main_learners
def test_a_frozen_encoder_stays_as_it_is(model):
    encoder = FrozenEstimator(TfidfVectorizer().fit(FIRST))
    model = having(model, encoder=encoder, batch_size=20).fit(FIRST + LATER, LABELS * 2)
    assert [*encoder.vocabulary_] == ["oil", "corn"] and model.score(LATER, LABELS) == 0.5


class Embedding(TransformerMixin, BaseEstimator):
    n_read = 0

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        Embedding.n_read += len(X)
        return X


def test_an_encoder_that_learns_nothing_does_not_read_the_past_again():
    DriftClassifier(encoder=Embedding(), batch_size=40).fit(*rows(800))
    assert Embedding.n_read <= 3 * 800


def test_an_encoder_gets_columns_by_name_and_lends_its_names_to_explain():
    X, y = rows(240, flip_at=120)
    frame = pd.DataFrame({"team": np.where(X[:, 0] > 0, "legal", "sales"), "age": X[:, 1]})
    encoder = make_column_transformer((OneHotEncoder(), [0]), (StandardScaler(), [1]))
    model = DriftClassifier(encoder=encoder, batch_size=60).fit(frame, y)
    assert model.score(frame.iloc[120:, ::-1], y[120:]) == 1
    assert model.explain().sort_values("shift")["feature"].iloc[-1] == "onehotencoder__team_sales"


@main_learners
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": np.log}, "FunctionTransformer"),
        ({"encoder": TfidfVectorizer(), "vectorizer": LtcVectorizer()}, "leave out"),
        ({"vectorizer": TfidfVectorizer()}, "encoder="),
        ({"batch_size": 0}, "batch_size"),
    ],
)
def test_a_misplaced_setting_is_explained(model, settings, message):
    with pytest.raises(ValueError, match=message):
        having(model, **settings).fit(["oil", "corn"], [0, 1])


class FirstWord(LtcVectorizer):
    def fit(self, X, y=None):
        return super().fit([text.split()[0] for text in X])

    def transform(self, X):
        return super().transform([text.split()[0] for text in X])


@main_learners
def test_a_vectorizers_overrides_are_refused_or_used_but_never_ignored(model):
    X, y = ["oil gas", "gas oil"] * 10, [1, 0] * 10  # only the order tells them apart
    with pytest.raises(ValueError, match="plain LtcVectorizer.*FirstWord.*encoder="):
        having(model, vectorizer=FirstWord()).fit(X, y)
    assert having(model, encoder=FirstWord()).fit(X, y).score(X, y) == 1


@all_learners
@pytest.mark.parametrize(("size", "cuts"), [(120, [40, 80]), (125, [40, 80]), (135, [40, 80, 120])])
def test_batch_size_cuts_rows_in_order(model, size, cuts):
    (X, y), by_hand = rows(size, flip_at=80), clone(model)
    for part in np.split(np.arange(size), cuts):
        by_hand.partial_fit(X[part], y[part])
    cut = having(model, batch_size=40).fit(X, y)
    assert cut.batch_weights_.shape[-1] == len(cuts) + 1
    assert_same_scores(cut, by_hand, X)


@main_learners
def test_an_ordered_categorical_gives_the_order_of_batches(model):
    X, y = rows(120, flip_at=80)
    months = pd.Categorical.from_codes(np.arange(120) // 40, ["Feb", "Mar", "Apr"], ordered=True)
    assert_same_scores(
        clone(model).fit(X, y, batches=months), having(model, batch_size=40).fit(X, y), X
    )


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["Jan", "Feb", "Mar"], [0, 1, 2]),
        (["Dec 2023", "Jan 2024", "Feb 2024"], [0, 1, 2]),
        (["31/01/2024", "01/02/2024", "02/02/2024"], [0, 1, 2]),
        (["week 10", "week 2", "week 9"], [2, 0, 1]),
        (["2024-10", "2023-12", "2024-9"], [2, 0, 1]),
    ],
)
def test_names_of_batches_go_by_their_numbers_or_else_as_they_come(names, order):
    model = DriftSVM("no_memory")
    named = clone(model).fit(*rows(60), batches=np.repeat(names, 20))
    assert_same_scores(named, model.fit(*rows(60), batches=np.repeat(order, 20)), rows(9, 1)[0])


@main_learners
@pytest.mark.parametrize("tags", [[["a"], ["a", "b"]], [["a", "b"]] * 2, pd.Series([["a"], []])])
def test_several_tags_a_row_get_advice(model, tags):
    with pytest.raises(ValueError, match="a model for each tag"):
        clone(model).fit([[0.0], [1.0]], tags)


@main_learners
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_columns_with_numbers_for_names_match_by_those_or_else_by_position(model):
    X, y = rows(40)
    frame = pd.DataFrame(X)
    expected = clone(model).fit(X, y).decision_function(X)
    fitted = clone(model).fit(frame, y)
    for same in (frame.iloc[:, ::-1], X, frame.add_prefix("x")):
        np.testing.assert_allclose(fitted.decision_function(same), expected)
