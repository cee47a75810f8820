"""A learner without ``partial_fit`` is fitted once."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC

from driftlib import evaluate
from driftlib._rows.matrices import hashed_ltc
from driftlib._utils.resources import DATA
from driftlib.streams import Stream, read_stream

X = np.random.default_rng(0).normal(size=(200, 2))
FLIPPING = (X[:, 0] > 0) == (np.arange(200) < 120)


def predictions(model, stream, **options):
    return evaluate(model, stream, keep_scores=True, **options).scores["prediction"].tolist()


def test_it_learns_the_first_batch_only_and_goes_stale():
    result = evaluate(SVC(), Stream.from_arrays(X, FLIPPING, 40), keep_learners=True)
    wrong = SVC().fit(X[:40], FLIPPING[:40]).predict(X[40:]) != FLIPPING[40:]
    errors = result.batches["errors"]
    assert errors.tolist() == wrong.reshape(4, 40).sum(axis=1).tolist()
    assert errors[1] < 5 and errors[3] > 35
    assert result.learners["SVC"][0].shape_fit_ == (40, 2)


@pytest.mark.parametrize("delay", [0, 1])
def test_it_waits_for_a_second_class_and_is_told_no_hidden_label(delay):
    y, told = np.where(X[:, 0] > 0, "a", "b"), np.arange(200) % 3 > 0
    told[:80] &= y[:80] == "b"
    model = SVC().fit(X[:120][told[:120]], y[:120][told[:120]])
    expected = ["b"] * 80 + model.predict(X[120 + 40 * delay :]).tolist()
    assert predictions(SVC(), Stream.from_arrays(X, y, 40, told), label_delay=delay) == expected


def test_a_second_class_that_never_comes():
    assert predictions(SVC(), Stream.from_river([({"x": 1}, "a")] * 4, 2)) == ["a", "a"]


def test_its_scales_go_stale_too():
    frame = pd.DataFrame({"x": np.r_[X[:40, 0], np.tile(X[40:80, 0] + 1, 4)]})
    stream = read_stream(frame.assign(y=frame["x"] > 0), batch_size=40, encode=False)
    scores = evaluate(LogisticRegression(), stream, keep_scores=True).scores["score"].to_numpy()
    np.testing.assert_allclose(scores[:40], scores[-40:])


def test_texts_are_hashed_for_a_model_of_numbers():
    first, second = ["oil gas", "oil oil bank"], ["gas zebra", "bank"]
    stream = Stream([(first, [0, 1]), (second, [0, 1])])
    result = evaluate(LinearSVC(C=100), stream, keep_learners=True)
    assert result.batches["errors"].item() == 0
    assert result.learners["LinearSVC"][0].n_features_in_ == 2**16


def test_hashed_texts_have_the_idf_of_earlier_batches_only():
    texts = np.array(["oil gas", "oil oil bank", "gas gas zebra oil", "zebra"], dtype=object)
    X = hashed_ltc(texts, np.array([0, 2, 3, 4]))
    # Of two earlier texts and an empty one: oil in 2, gas in 1, and zebra, in none, is left out.
    by_hand = np.array([np.log(3 / 2), (1 + np.log(2)) * np.log(3)])
    np.testing.assert_allclose(np.sort(X[2].data[X[2].data > 0]), by_hand / np.linalg.norm(by_hand))
    assert (X[:3] != hashed_ltc(texts[:3], np.array([0, 2, 3]))).nnz == 0


@pytest.mark.parametrize("kind", ["texts", "frame to texts", "frame", "search"])
def test_a_pipeline_does_its_own_encoding(kind):
    tickets = pd.read_csv(DATA / "example_tickets_synthetic.csv").dropna()[:200]
    columns = make_column_transformer((TfidfVectorizer(), "body"), (OneHotEncoder(), ["channel"]))
    model = make_pipeline(columns if kind == "frame" else TfidfVectorizer(), LogisticRegression())
    if kind == "search":
        model = GridSearchCV(model, {"logisticregression__C": [1, 100]}, cv=2)
    options = {"columns": "channel", "encode": False} if "frame" in kind else {}
    stream = read_stream(tickets, text="body", label="urgent", batch_size=100, **options)
    found = evaluate(model, stream, keep_scores=True).scores["score"]
    inputs = tickets if kind == "frame" else tickets["body"]
    expected = model.fit(inputs[:100], tickets["urgent"][:100]).predict_proba(inputs[100:])
    np.testing.assert_allclose(found, expected[:, 1])


def test_an_encoder_of_categories_gets_them_by_name():
    stream = Stream.from_river([({"shop": "ab"[n % 2]}, n % 2) for n in range(40)], 20)
    result = evaluate(make_pipeline(OneHotEncoder(), SVC()), stream, keep_learners=True)
    assert result.learners["Pipeline"][0][0].get_feature_names_out().tolist() == [
        "shop_a",
        "shop_b",
    ]
