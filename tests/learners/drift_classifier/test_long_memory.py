"""All history counts, and all of a text."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax

from driftlib import DriftClassifier, LtcVectorizer
from driftlib._rows.phrases import phrases_of
from driftlib._rows.store import NewRows
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.long_memory import LongMemory

FILLERS = ["today", "office", "team", "please", "thanks", "update", "ticket", "morning"]


def sayings(by_label, n_rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice([*by_label], n_rows)
    return [" ".join([rng.choice(by_label[it]), *rng.choice(FILLERS, 3)]) for it in y], y


def customers(n_rows, seed, n_known=1500):
    """Each of many names has a class of its own, so more history keeps helping."""
    rng = np.random.default_rng(0)
    names = np.array(["".join(rng.choice([*"bcdfghklmnprstvz"], 7)) for _ in range(n_known)])
    picks = np.random.default_rng(seed).integers(n_known, size=n_rows)
    return [f"order of {name}" for name in names[picks]], picks % 3


def as_rows(texts):
    return NewRows(len(texts), b"", phrases=phrases_of(texts, LtcVectorizer()))


@pytest.mark.parametrize(
    "learned, asked",
    [
        ({"open": ["it is not working"], "solved": ["it is working"]}, None),
        ({"ours": ["error 500", "drops on 5G"], "theirs": ["error 404", "drops on 2G"]}, None),
        ({"news": ["man bites dog"], "none": ["dog bites man"]}, None),
        ({"asks": ["done?"], "tells": ["done!"]}, None),
        ({"a": ["iptal"], "b": ["ıslak"]}, {"a": ["İPTAL"], "b": ["ISLAK"]}),
        ({"a": ["straße"], "b": ["οδός"]}, {"a": ["STRASSE"], "b": ["ΟΔΌΣ"]}),
    ],
)
def test_all_of_a_text_counts(learned, asked):
    model = DriftClassifier(batch_size=100).fit(*sayings(learned, 300, seed=0))
    assert model.score(*sayings(asked or learned, 200, seed=1)) > 0.95


def test_listed_stop_words_count_for_nothing():
    X, y = sayings({"spam": ["SPAM! hello"], "ham": ["! hello"]}, 400, seed=0)
    model = DriftClassifier(vectorizer=LtcVectorizer(stop_words=["Spam"])).fit(X, y)
    np.testing.assert_array_equal(*model.predict_proba(["spam hello team", "hello team"]))


def test_the_codes_of_saved_models_stay_and_a_text_is_read_alone():
    alone = phrases_of(["a"], LtcVectorizer()).indices
    word = 0xE8B7BE43 % (2**31 - 1)  # the CRC-32 of "a"
    pairs = [(1_103_515_245 + word) % (2**31 - 1), (word + 1) * 1_103_515_245 % (2**31 - 1)]
    assert sorted(alone) == sorted([word, *pairs])
    among = phrases_of(["", "b \ud800", "A", " "], LtcVectorizer())
    assert among[2].indices.tolist() == alone.tolist() and among[[0, 3]].nnz == 0


def test_the_steps_are_those_of_adagrad_on_dense_rows():
    X, y = sayings({"a": ["red"], "b": ["green"], "c": ["blue", "red"]}, 40, seed=0)
    rows, weights = as_rows(X), np.linspace(0.5, 1.5, 40)
    classes, truth = np.unique(y, return_inverse=True)
    marks, columns = rows.phrases, np.unique(rows.phrases.indices, return_inverse=True)[1]
    dense = sparse.csr_matrix((np.ones(marks.nnz), columns, marks.indptr)).toarray()
    dense = np.c_[design.TEXT_LENGTH * dense / np.linalg.norm(dense, axis=1)[:, None], np.ones(40)]
    table, squares = np.zeros((dense.shape[1], 3)), np.full(dense.shape[1], design.FIRST_SQUARE)
    for i in np.random.default_rng(0).permutation(40):
        gradient = weights[i] * np.outer(dense[i], softmax(dense[i] @ table) - np.eye(3)[truth[i]])
        squares += (gradient**2).sum(axis=1)
        table -= design.RATE * gradient / np.sqrt(squares)[:, None]

    memory, _ = LongMemory.empty(y).learned(rows, y, weights, kept=1.0)
    assert memory.chances(rows, classes)[0] == pytest.approx(softmax(dense @ table, 1), abs=1e-4)


def test_a_lesson_can_be_taken_back():
    (first, y), (second, other) = customers(200, 1, n_known=50), customers(200, 2, n_known=90)
    before, _ = LongMemory.empty(y).learned(as_rows(first), y, np.ones(200), kept=1.0)
    after, lesson = before.learned(as_rows(second), (other + 1) % 3, np.ones(200), kept=0.3)
    undone = after.unlearned(as_rows(second), lesson)
    old, new, back = (it.chances(as_rows(second), np.arange(3)) for it in (before, after, undone))
    assert back == pytest.approx(old, abs=1e-3) and np.abs(new - old).max() > 0.3


@pytest.mark.parametrize("as_table", [False, True])
def test_rows_beyond_max_rows_still_count(as_table):
    def rows(n_rows, seed):
        X, y = customers(n_rows, seed)
        return pd.DataFrame({"who": pd.Categorical(X)}) if as_table else X, y

    # 300 rows hold under a fifth of the names, and 6,000 nearly all.
    model = DriftClassifier(max_rows=300, batch_size=200).fit(*rows(6000, seed=1))
    assert model.batch_sizes_.sum() == 300 and model.score(*rows(1000, seed=2)) > 0.85


def test_a_full_long_memory_keeps_its_size_and_its_useful_codes(monkeypatch):
    monkeypatch.setattr(design, "MOST_CODES", 500)
    model = DriftClassifier(max_rows=100)
    for seed in range(10):
        X, y = sayings({"open": ["is not fixed"], "solved": ["is fixed"]}, 100, seed)
        model.partial_fit([f"{text} {seed * 100 + at}" for at, text in enumerate(X)], y)
    assert model._memory_.weights.shape == (500, 2)
    assert model.score(*sayings({"open": ["is not fixed"], "solved": ["is fixed"]}, 100, 99)) > 0.95


def test_a_few_rows_after_a_large_fit_cut_next_to_nothing():
    model, test = DriftClassifier(max_rows=300).fit(*customers(3000, 1)), customers(2000, 2)
    before = model.score(*test)
    model.partial_fit(*customers(5, 3))
    assert model.batch_sizes_.sum() == 2995 and model.score(*test) > before - 0.005
    for seed in range(4, 8):
        model.partial_fit(*customers(700, seed))
    assert model.batch_sizes_.sum() < 900 and model.score(*test) > before


def test_a_huge_batch_is_learned_in_parts_that_each_have_every_class(monkeypatch):
    monkeypatch.setattr(design, "MOST_ROWS_AT_ONCE", 500)
    X, y = customers(4000, 1, n_known=600)
    order = np.argsort(y)
    model = DriftClassifier(max_rows=500).fit(np.array(X)[order], y[order])
    assert model.batch_sizes_.tolist() == [500] and model.changes_ == []
    assert model.score(*customers(1000, 2, n_known=600)) > 0.9


@pytest.mark.parametrize("wrong_batches", [[11], [9, 10, 11], [7, 8]])
def test_corrected_labels_leave_the_long_memory_as_if_they_had_been_right(wrong_batches):
    clean, spoilt = DriftClassifier(max_rows=1000), DriftClassifier(max_rows=1000)
    for batch in range(12):
        X, y = customers(200, batch + 1, n_known=600)
        clean.partial_fit(X, y)
        spoilt.partial_fit(X, (y + (batch in wrong_batches)) % 3)
    test, store = customers(2000, 99, n_known=600), spoilt._store_
    right = (store.labels - np.isin(store.batches, wrong_batches)) % 3
    mended, none = deepcopy(spoilt), np.zeros(0, int)
    mended._amend(right, np.arange(12), [], none, none, none)
    assert spoilt.score(*test) < clean.score(*test) - 0.03 < mended.score(*test)


@pytest.mark.parametrize("max_rows", [4000, 200])
def test_the_long_memory_gives_way_to_a_new_concept(max_rows):
    model = DriftClassifier(max_rows=max_rows)
    for batch in range(22):
        X, y = customers(200, batch + 1, n_known=30)
        model.partial_fit(X, (y + (batch >= 20)) % 3)
    X, y = customers(500, 99, n_known=30)
    assert [it.batch for it in model.changes_] == [20] and model.score(X, (y + 1) % 3) > 0.95
