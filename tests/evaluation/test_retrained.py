"""Plain retraining, against the scripts that it stands for."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from driftlib import evaluate
from driftlib._utils.resources import DATA
from driftlib.evaluation.retrained import Retrained
from driftlib.streams import Stream

TICKETS = pd.read_csv(DATA / "example_tickets_synthetic.csv").dropna()[:300]
X = np.random.default_rng(0).normal(size=(300, 3))
THREE = np.digitize(X[:, 0] + X[:, 1] * X[:, 2], [-0.5, 0.5])
BOOSTING = HistGradientBoostingClassifier(max_iter=40, l2_regularization=1)


@pytest.mark.parametrize(
    ("X", "y", "script"),
    [
        (
            TICKETS["body"].to_numpy(),
            TICKETS["urgent"].to_numpy(),
            make_pipeline(TfidfVectorizer(), LinearSVC(C=0.5, random_state=0)),
        ),
        (np.where(X > 1.5, np.nan, X), THREE, BOOSTING),
        (sparse.csr_matrix(X), THREE, LinearSVC(C=0.5)),
    ],
)
def test_it_answers_as_the_script_on_all_earlier_rows(X, y, script):
    found = evaluate(Retrained(), Stream.from_arrays(X, y, 100), keep_scores=True).scores
    expected = [script.fit(X[:end], y[:end]).predict(X[end : end + 100]) for end in (100, 200)]
    assert found["prediction"].tolist() == np.concatenate(expected).tolist()


@pytest.mark.parametrize("words", ["", "late parcel"])
@pytest.mark.parametrize("telling", ["zip", "size"])
def test_each_column_counts_with_blanks_and_new_categories(words, telling):
    frame = pd.DataFrame({"zip": np.arange(300) % 7, "size": X[:, 0], "empty": np.nan})
    y = (frame["zip"] % 2 if telling == "zip" else frame["size"] > 0).astype(int)
    frame = frame.assign(note=words, serial=np.arange(300))
    frame.loc[::50, "size"], frame.loc[299, "zip"] = np.nan, 99
    kinds = {"zip": "category", "serial": "category", "note": "text", "empty": "number"}
    model = Retrained(kinds).partial_fit(frame[:260], y[:260])
    assert model.score(frame[260:][frame.columns[::-1]], y[260:]) > 0.9
    assert (model.predict_proba(frame).argmax(axis=1) == model.predict(frame)).all()


def test_one_class_or_no_word_gives_the_commonest_label():
    model = Retrained().partial_fit(["oil", "gas"], ["a", "a"])
    assert model.predict(["bank"]).tolist() == ["a"]
    assert model.partial_fit(["bank"] * 3, ["b"] * 3).predict(["bank", "oil"]).tolist() == [*"ba"]
    assert Retrained().partial_fit(["", "?", ""], [*"abb"]).predict(["oil"]).tolist() == ["b"]


def test_with_growth_it_waits_for_enough_new_rows():
    model = Retrained(growth=0.5)
    trained = [model.partial_fit(X[at::30], THREE[at::30]).rows_ for at in range(8)]
    assert trained == [10, 20, 30, 30, 50, 50, 50, 80]
