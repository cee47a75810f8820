"""A user's estimator gets the user's data, and is never changed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from driftlib import ADACC, DriftAdapter, DriftClassifier, DriftSVM, evaluate
from driftlib.streams import Stream, read_stream

NUMBERS = ["amount", "age"]


def orders(size=600):
    """Half way through, the amount that makes an order large goes up."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.uniform(10, 500, size), "age": rng.integers(18, 80, size)})
    large = table["amount"] > np.where(np.arange(size) < 400, 250, 350)
    table["team"] = np.where(large ^ (rng.random(size) < 0.2), "Key Accounts", "Web")
    table["body"] = [
        f"please send the {'pallet' if it > 250 else 'parcel'} to us" for it in table["amount"]
    ]
    return table, np.where(large, "yes", "no")


def by_column():
    columns = (TfidfVectorizer(), "body"), (OneHotEncoder(), ["team"]), (StandardScaler(), NUMBERS)
    return make_pipeline(make_column_transformer(*columns), LogisticRegression())


DEPLOYED = {
    "tree": (DecisionTreeClassifier(random_state=0), NUMBERS[::-1]),
    "online": (SGDClassifier(random_state=0), NUMBERS),
    "scaled": (make_pipeline(StandardScaler(), LogisticRegression()), NUMBERS),
    "texts": (make_pipeline(TfidfVectorizer(), LogisticRegression()), "body"),
    "columns": (by_column(), [*NUMBERS, "team", "body"]),
    "ours": (DriftClassifier(batch_size=50), [*NUMBERS, "team"]),
    "ours of texts": (DriftSVM(), "body"),
    "ours with an encoder": (DriftSVM(encoder=StandardScaler()), NUMBERS),
    "ADACC": (ADACC(random_state=0), NUMBERS),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DEPLOYED)
@pytest.mark.parametrize("way", ["arrays", "read", "read raw"])
def test_a_frozen_model_errs_as_it_does_alone_and_stays_as_it_is(name, way):
    (table, y), (model, inputs) = orders(), DEPLOYED[name]
    model.fit(table[inputs][:200], y[:200])
    before = pickle.dumps(model)
    if way == "arrays":
        stream = Stream.from_arrays(table[inputs], y, 100)
    else:
        stream = read_stream(table.assign(label=y), batch_size=100, encode=way == "read")
    result = evaluate(FrozenEstimator(model), stream[2:].with_labels(0.5), keep_scores=True)
    assert pickle.dumps(model) == before
    assert result.summary()["error"][0] == pytest.approx(
        1 - model.score(table[inputs][300:], y[300:])
    )


def test_a_frozen_model_gets_a_files_categories_as_pandas_reads_them(tmp_path):
    table, y = orders(400)
    table = table.assign(paid=table["age"] > 40, floor=table["age"] // 10, label=y)
    table.loc[::7, "team"] = None
    table.to_csv(file := tmp_path / "orders.csv", index=False)
    X = pd.read_csv(file)[["team", "paid", "floor"]]
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(X, y)
    stream = read_stream(file, batch_size=100, categorical="floor")
    error = evaluate(FrozenEstimator(model), stream).summary()["error"][0]
    assert error == pytest.approx(1 - model.score(X[100:], y[100:]))


def test_a_frozen_model_without_names_is_never_handed_other_numbers():
    table, y = orders(400)
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(table[NUMBERS].to_numpy(), y))
    file = table[NUMBERS].assign(label=y)
    assert evaluate(frozen, read_stream(file, encode=False)).summary()["error"][0] == 0
    with pytest.raises(ValueError, match="frozen.*encode=False"):
        evaluate(frozen, read_stream(file))
    with pytest.raises(ValueError, match="frozen model predicts.*'yes'.*True"):
        evaluate(frozen, read_stream(file, encode=False, positive="yes"))


def test_a_frozen_model_of_texts_gets_the_one_text_of_a_table():
    table, y = orders(400)
    frozen = FrozenEstimator(DEPLOYED["texts"][0].fit(table["body"], y))
    stream = Stream.from_arrays(table[["body", "age"]], y, 100)
    assert evaluate(frozen, stream).summary()["error"][0] == 0
    with pytest.raises(ValueError, match="frozen.*one text"):
        evaluate(frozen, read_stream(table.assign(label=y), text="team,body"))


def test_a_frozen_part_gets_its_own_inputs_too():
    table, y = orders(400)
    tree, scaler = (
        it.fit(table[NUMBERS], y) for it in (DecisionTreeClassifier(), StandardScaler())
    )
    learners = {
        "calibrated": CalibratedClassifierCV(FrozenEstimator(tree)),
        "first step": make_pipeline(FrozenEstimator(scaler), SVC()),
        "encoder": DriftSVM(encoder=FrozenEstimator(scaler)),
    }
    stream = read_stream(table.assign(label=y), batch_size=100)
    assert evaluate(learners, stream).summary()["error"].max() < 0.07


def counts():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    return pd.DataFrame(
        {"links": rng.poisson(0.2 + 300 * y), "replies": rng.poisson(6 - 5.8 * y)}
    ), y


@pytest.mark.parametrize("encode", [True, False])
@pytest.mark.parametrize("bayes", [MultinomialNB(), BernoulliNB(), make_pipeline(MultinomialNB())])
def test_counts_stay_counts(bayes, encode):
    X, y = counts()
    adapter = DriftAdapter(bayes, "full_memory")
    for rows in (X, X.to_numpy()):
        expected = bayes.fit(X.to_numpy(), y).predict_proba(X.to_numpy())
        np.testing.assert_allclose(adapter.fit(rows, y).predict_proba(rows), expected)
    stream = read_stream(X.assign(label=y), batch_size=100, encode=encode)
    plain = Stream.from_arrays(X.to_numpy(), y, 100)
    ours, theirs = (
        evaluate({"alone": bayes, "in": adapter}, it).summary() for it in (stream, plain)
    )
    assert ours["error"].tolist() == theirs["error"].tolist()


PAIRWISE = SVC(decision_function_shape="ovo")


@pytest.mark.parametrize("n_classes", [3, 4])
@pytest.mark.parametrize(
    "model",
    [
        PAIRWISE,
        make_pipeline(StandardScaler(), PAIRWISE),
        GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
        DriftAdapter(PAIRWISE, "full_memory"),
        OneVsRestClassifier(PAIRWISE),
        BaggingClassifier(SVC(), 2, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_pairwise_scores_become_one_for_each_class(model, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=300)
    stream = Stream.from_arrays(5 * np.eye(4)[y] + rng.normal(size=(300, 4)), y, 100)
    assert evaluate(model, stream, keep_scores=True).summary()["average_precision"][0] > 0.97


def test_they_are_then_those_that_scikit_learn_would_give():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3)), rng.integers(4, size=80)
    ours = DriftAdapter(PAIRWISE).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, SVC().fit(X, y).decision_function(X), atol=1e-9)
