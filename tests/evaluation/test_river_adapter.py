"""river's models in ``evaluate``, against a plain loop over river's own rows."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from driftlib import evaluate
from driftlib.streams import Stream, read_stream, scenario

pytest.importorskip("river")
from river import compose, datasets, ensemble, linear_model, naive_bayes, preprocessing, tree
from river.feature_extraction import BagOfWords
from river.multiclass import OneVsRestClassifier

SIZE = 50


def plain_loop(model, rows):
    """Return river's predictions of each batch but the first."""
    model, predicted = model.clone(), []
    for start in range(SIZE, len(rows), SIZE):
        for x, y in rows[start - SIZE : start]:
            model.learn_one(x, y)
        predicted += [model.predict_one(x) for x, _ in rows[start : start + SIZE]]
    return predicted


def scored(model, rows):
    return evaluate(model, Stream.from_river(rows, SIZE), keep_scores=True).scores


def logistic():
    return preprocessing.StandardScaler() | linear_model.LogisticRegression()


def shops():
    rng = np.random.default_rng(0)
    for shop, amount in zip(rng.choice(["a", "b", "c"], 300), rng.normal(size=300), strict=True):
        gappy = {"amount": float(amount)} if amount > -1 else {}
        yield {"shop": str(shop)} | gappy, bool(shop == "a")


def texts():
    batches = scenario("A")[:2]
    return [(str(x), bool(y > 0)) for b in batches for x, y in zip(b.X, b.y, strict=True)]


def bodies():
    return [({"body": text}, label) for text, label in texts()]


def by_name():
    parts = (compose.Select("shop") | preprocessing.OneHotEncoder()) + compose.Discard("shop")
    return parts | linear_model.PAClassifier()


def words(**options):
    return BagOfWords(**options) | naive_bayes.MultinomialNB()


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (logistic(), lambda: datasets.Phishing().take(300)),
        (compose.Select("https", "is_popular") | logistic(), lambda: datasets.Phishing().take(300)),
        (naive_bayes.GaussianNB(), lambda: datasets.ImageSegments().take(200)),
        (tree.HoeffdingTreeClassifier(grace_period=20, nominal_attributes=["shop"]), shops),
        (
            ensemble.VotingClassifier([logistic(), logistic()]),
            lambda: datasets.Phishing().take(200),
        ),
        (by_name(), shops),
        (words(), texts),
        (words(on="body"), bodies),
    ],
)
def test_a_model_predicts_what_it_does_in_river(model, rows):
    rows = list(rows())
    assert scored(model, rows)["prediction"].tolist() == plain_loop(model, rows)


def test_a_vectorizer_finds_the_text_with_or_without_its_name():
    expected = plain_loop(words(), texts())
    assert scored(words(on="body"), texts())["prediction"].tolist() == expected
    assert scored(words(), bodies())["prediction"].tolist() == expected


def test_a_binary_model_takes_any_two_labels_and_gives_its_probabilities():
    rows, model = list(datasets.Phishing().take(2 * SIZE)), logistic()
    found = scored(model, [(x, "scam" if y else "fine") for x, y in rows])
    for x, y in rows[:SIZE]:
        model.learn_one(x, y)
    expected = [model.predict_proba_one(x)[True] for x, _ in rows[SIZE:]]
    assert found["score"].tolist() == pytest.approx(expected)
    assert (found["prediction"] == "scam").tolist() == [p > 0.5 for p in expected]


def test_a_binary_model_takes_several_classes_one_against_the_rest():
    rows = list(datasets.ImageSegments().take(200))
    expected = plain_loop(OneVsRestClassifier(logistic()), rows)
    assert scored(logistic(), rows)["prediction"].tolist() == expected


@pytest.mark.parametrize("rows", [shops, texts, bodies])
def test_a_model_of_numbers_gets_strings_encoded(rows):
    stream = Stream.from_river(rows(), 130)
    result = evaluate(linear_model.PAClassifier(), stream, keep_scores=True)
    assert result.runs()["average_precision"].item() > 0.8  # guessing gets a third or less


def test_a_regressor_is_refused():
    model = preprocessing.StandardScaler() | linear_model.LinearRegression()
    with pytest.raises(ValueError, match="not a classifier"):
        scored(model, list(shops()))


def test_the_library_works_without_river():
    code = """
import sys; sys.modules["river"] = None
from driftlib import evaluate
from driftlib.streams import Stream
from sklearn.naive_bayes import GaussianNB
rows = [({"x": n % 2 + n / 100}, n % 2) for n in range(20)]
print(evaluate(GaussianNB(), Stream.from_river(rows, 10)).batches["size"].item())
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"10"


def test_rivers_naive_bayes_gets_counts():
    from river.naive_bayes import MultinomialNB

    y = np.random.default_rng(0).integers(2, size=200)
    counts = pd.DataFrame({"links": 2 + 7 * y, "replies": 9 - 7 * y, "label": y})
    assert evaluate(MultinomialNB(), read_stream(counts, batch_size=50)).summary()["error"][0] == 0


@pytest.mark.parametrize("on", [None, "text"])
@pytest.mark.parametrize("as_table", [False, True])
def test_a_vectorizer_inside_a_wrapper_gets_its_texts(on, as_table):
    from river import drift, ensemble, feature_extraction, imblearn, naive_bayes

    model = feature_extraction.BagOfWords(on=on) | naive_bayes.MultinomialNB()
    wrapped = {
        "retrained": drift.DriftRetrainingClassifier(model),
        "bagged": ensemble.BaggingClassifier(model, 2, seed=0),
        "sampled": imblearn.RandomOverSampler(model, {0: 0.5, 1: 0.5}, seed=0),
    }
    texts = ["claim prize", "agenda review"] * 50
    X = pd.DataFrame({"text": texts}) if as_table else texts
    assert evaluate(wrapped, Stream.from_arrays(X, [0, 1] * 50, 25)).summary()["error"].max() == 0
