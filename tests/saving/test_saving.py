"""Saved models come back whole, and files of earlier releases still open.

A release that raises the format's version runs this file as a script, which adds a folder of
samples for the new version. Existing samples are never written again.
"""

import json
import random
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

import driftlib
from driftlib import ADACC, DriftClassifier, DriftSVM, LtcVectorizer, load, save
from driftlib.adacc.scaling import Scaling
from driftlib.saving import container
from driftlib.strategies import STRATEGIES, FixedWindow, GlobalWeights

HERE = Path(__file__).parent
TOPICS = [
    "oil gas barrel crude",
    "bank rate loan zinsen",
    "wheat corn farm café",
    "the news today said",
]
MODELS = {
    "LtcVectorizer": LtcVectorizer(min_count=2, stop_words={"news", "today"}),
    "WeightedSVM": driftlib.WeightedSVM(C=2.0),
    "TransductiveSVM": driftlib.TransductiveSVM(C_unlabeled=0.5),
    "DriftSVM-texts": DriftSVM(
        GlobalWeights(rates=(0.1, 2)), C=5, max_batches=3, vectorizer=LtcVectorizer(min_count=1)
    ),
    "DriftSVM-numbers": DriftSVM("batch_selection", C=1.0),
    "TransductiveDriftSVM-texts": driftlib.TransductiveDriftSVM(C=5.0, max_batches=3),
    "TopicDriftSVM-texts": driftlib.TopicDriftSVM(C=5.0, n_clusters=3, max_batches=3),
    "ADACC-paper": ADACC(stability_window=15, stability_threshold=0.5, random_state=0),
    "ADACC-strong": ADACC("strong", stability_window=15, stability_threshold=0.5, random_state=1),
    "DriftClassifier-texts": DriftClassifier(max_rows=200),
    "DriftClassifier-numbers": DriftClassifier(max_rows=200),
}
IN_VERSION_1 = list(MODELS)
COLUMNS = {"array": "category", 7: "ignore"}
MODELS |= {
    "DriftClassifier-table": DriftClassifier(max_rows=200, columns=COLUMNS),
    "DriftSVM-table": DriftSVM(C=5.0, max_batches=4, vocabulary="window", columns=COLUMNS),
    "TransductiveDriftSVM-table": driftlib.TransductiveDriftSVM(
        C=5.0, max_batches=3, columns=COLUMNS
    ),
    "TopicDriftSVM-table": driftlib.TopicDriftSVM(
        C=5.0, n_clusters=2, max_batches=3, columns=COLUMNS
    ),
    "DriftSVM-encoded-texts": DriftSVM(C=5.0, max_batches=3, encoder=LtcVectorizer(min_count=2)),
}


def batch(name, t):
    """Batch t of a stream that changes every third batch. random() is the same in every Python."""
    draw, rows = random.Random(t).random, range(41)
    if name.endswith("table"):
        texts, y = batch("texts", t)
        table = {
            "body": [text if draw() > 0.03 else None for text in texts],
            "type": [round(draw() + (label == "yes"), 2) if draw() > 0.2 else None for label in y],
            "array": [[10, 20, 30 + t, None][int(4 * draw())] for _ in rows],
            "blank at first": [["web", "mail"][draw() > 0.5] if t > 1 else None for _ in rows],
            7: rows,
        }
        return pd.DataFrame(table), y
    if name.endswith("texts") or name == "LtcVectorizer":
        topics, words = [int(3 * draw()) for _ in rows], [topic.split() for topic in TOPICS]
        X = [" ".join(words[k][int(4 * draw())] for k in (topic, topic, 3)) for topic in topics]
        return X, np.array(["yes" if k == t // 3 % 2 else "no" for k in topics], dtype=object)
    X = pd.DataFrame([[round(2 * draw() - 1, 2) for _ in "abc"] for _ in rows], columns=[*"abc"])
    return X, (X["a"] > 0 if t // 3 % 2 else X["b"] > X["a"]).to_numpy()


def learn(model, name, batches):
    for t in batches:
        X, y = batch(name, t)
        extra = {"X_unlabeled": batch(name, 50 + t)[0][:9]} if "Transductive" in name else {}
        if name.endswith("table"):  # with weights, skipped numbers, and labels that come late
            extra |= {"sample_weight": 1 + np.arange(len(y)) % 3, "batch": 2 * t}
            if t % 3 == 2:
                model.partial_fit(X[:9], y[:9], batch=2 * t - 3)
        getattr(model, "partial_fit", model.fit)(X, y, **extra)
    return model


def answers(model, name):
    X = batch(name, 99)[0][:12]
    return model.transform(X).toarray() if name == "LtcVectorizer" else model.decision_function(X)


def assert_same(one, other):
    """Compare two objects all the way down, so that a newly added attribute cannot be missed."""
    if isinstance(one, Scaling) and one.rows:  # a file has the rows in one piece
        one, other = (it._replace(rows=sparse.csr_matrix(it.period())) for it in (one, other))
    if sparse.issparse(one):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        assert_same(sparse.find(one), sparse.find(other))
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, strict=True)
    elif isinstance(one, dict):
        made_when_needed = {"key", "_moments"}
        names = one.keys() - made_when_needed
        assert names == other.keys() - made_when_needed
        for name in names:
            assert_same(one[name], other[name])
    elif isinstance(one, list | tuple):
        assert type(one) is type(other)
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    elif hasattr(one, "__dict__"):
        assert type(one) is type(other)
        assert_same(vars(one), vars(other))
    else:
        assert one == other


def reloaded(model, path):
    save(model, path)
    return load(path)


def test_every_estimator_is_covered():
    public = (getattr(driftlib, name) for name in driftlib.__all__)
    estimators = {it for it in public if isinstance(it, type) and issubclass(it, BaseEstimator)}
    # DriftAdapter is there to hold foreign code, and is refused.
    assert estimators - {driftlib.DriftAdapter} == {type(model) for model in MODELS.values()}


@pytest.mark.parametrize("n_batches", [0, 1, 7])
@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_the_same_and_has_the_same_future(path, name, n_batches):
    model = learn(clone(MODELS[name]), name, range(n_batches))
    before, copy = deepcopy(model), reloaded(model, path)
    assert_same(model, before)
    assert_same(model, copy)
    for t in range(n_batches, n_batches + 3):
        expected = answers(learn(model, name, [t]), name)
        np.testing.assert_array_equal(answers(learn(copy, name, [t]), name), expected)
    assert np.ptp(expected) > 0


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith("DriftClassifier")])
def test_so_has_one_whose_rows_wait_for_a_review(path, name):
    model, n_waiting = learn(clone(MODELS[name]), name, [0, 1, 2]), []
    X, y = batch(name, 6)
    for at in range(0, 40, 4):
        copy = reloaded(model, path)
        assert_same(model, copy)
        for each in (model, copy):
            each.partial_fit(X[at : at + 4], y[at : at + 4])
        np.testing.assert_array_equal(answers(copy, name), answers(model, name))
        n_waiting.append(model._n_waiting_)
    assert min(n_waiting) == 0 and max(n_waiting) >= 8


@pytest.mark.parametrize("model", [DriftSVM(C=1), ADACC(random_state=0), DriftClassifier()])
@pytest.mark.parametrize("labels", [["b", "a"], [7, -1], [True, False], [1.0, 0.0]])
def test_wide_sparse_rows_and_a_label_that_has_yet_to_come(path, model, labels):
    X = sparse.random(40, 100, density=0.1, format="csr", rng=0)
    model = clone(model).partial_fit(X[:20], labels[:1] * 20)
    copy = reloaded(model, path)
    assert_same(model.partial_fit(X[20:], labels * 10), copy.partial_fit(X[20:], labels * 10))


def test_a_table_of_many_categories_and_three_classes(path):
    def rows(t):
        X, y = batch("table", t)
        return X.assign(array=np.arange(41) + 30 * t), np.where(X["type"].isna(), "maybe", y)

    model = DriftClassifier(columns=COLUMNS).partial_fit(*rows(0)).partial_fit(*rows(1))
    copy = reloaded(model, path)
    assert len(copy._features_.parts) == 3
    assert_same(model.partial_fit(*rows(2)), copy.partial_fit(*rows(2)))


@pytest.mark.parametrize("max_batches", [None, 5])
def test_a_window_keeps_its_own_vocabulary(path, max_batches):
    model = DriftSVM("batch_selection", vocabulary="window", max_batches=max_batches)
    copy = reloaded(learn(model, "texts", range(7)), path)
    assert model.batch_weights_[2:].tolist() == [1, 0, 0, 0, 1]
    assert_same(model, copy)
    np.testing.assert_array_equal(answers(copy, "texts"), answers(model, "texts"))


@pytest.mark.parametrize("strategy", STRATEGIES.values())
def test_every_strategy_is_saved(path, strategy):
    assert_same(reloaded(DriftSVM(strategy()), path), DriftSVM(strategy()))


def test_numpy_parameters_are_saved(path):
    model = DriftSVM(GlobalWeights(np.array([0.5, 1])), C=np.float32(2), max_batches=np.int64(3))
    assert_same(model, reloaded(model, path))
    model = ADACC(random_state=np.random.RandomState(3))
    assert reloaded(model, path).random_state.rand() == model.random_state.rand()


@pytest.mark.parametrize(
    "columns", [{"array": "text"}, {"type": "number"}, {7: "text", "7": "text"}]
)
def test_any_column_name_is_saved(path, columns):
    assert reloaded(DriftClassifier(columns=columns), path).columns == columns


def test_what_the_commands_note_about_a_file_is_saved(path):
    model = learn(DriftClassifier(), "texts", [0])
    model._source_ = {
        "labels": {"array": "0.npy"},
        "nested": [{"type": "tuple", 3: None}, 1.5, True, {}, []],
        "digests": np.arange(6, dtype=np.uint64).reshape(3, 2),
        "days": np.array(["2020-02-29"], dtype="datetime64[s]"),
        "names": np.array([], dtype=str),
    }
    assert_same(reloaded(model, path)._source_, model._source_)


@pytest.mark.parametrize("name", IN_VERSION_1)
def test_a_sample_of_version_1_can_be_saved_in_the_present_format(path, name):
    model = load(HERE / "version1" / f"{name}.driftlib")
    assert_same(reloaded(model, path), model)


@pytest.mark.parametrize("name", [name for name in IN_VERSION_1 if "Drift" in name])
def test_version_1_gives_the_encoder_and_the_rows_that_learning_gives(name):
    old, new = (load(HERE / version / f"{name}.driftlib") for version in ("version1", "version2"))
    if name.endswith("texts"):
        new._encoder_.settings.words_only = True
    assert_same(old._encoder_, new._encoder_)
    for field in ("rows", "weights", "batches"):
        assert_same(getattr(old._store_, field), getattr(new._store_, field))
    labeled = new._store_.weights > 0
    assert_same(old._store_.labels[labeled], new._store_.labels[labeled])


@pytest.mark.parametrize("name", [name for name in IN_VERSION_1 if name.endswith(("texts", "zer"))])
def test_version_1_cuts_words_as_it_did_also_once_saved_again(name, path):
    save(load(HERE / "version1" / f"{name}.driftlib"), path)
    texts = ["oil数据", "unknown", "oil"]  # version 1 took the first for one word
    for source, is_old in ((path, True), (HERE / "version2" / f"{name}.driftlib", False)):
        model = load(source)
        found = (
            model.transform(texts).toarray() if "Ltc" in name else model.decision_function(texts)
        )
        assert not np.allclose(found[1], found[2])
        np.testing.assert_allclose(found[0], found[1 if is_old else 2])


@pytest.mark.parametrize("name", MODELS)
def test_samples_of_every_version_load_and_go_on_learning(name):
    assert (HERE / f"version{container.VERSION}" / f"{name}.driftlib").exists()
    for sample in HERE.glob(f"version*/{name}.driftlib"):
        model = load(sample)
        expected = json.loads((sample.parent / "answers.json").read_text())[name]
        slack = 0.01 if "DriftClassifier" in name else 0  # its voters are now blended in one step
        np.testing.assert_allclose(answers(model, name), expected, slack, atol=1e-3)
        if name != "LtcVectorizer":
            assert learn(model, name, [7]).score(*batch(name, 8)) > 0.8


class Mine(FixedWindow):
    pass


@pytest.mark.parametrize(
    "model",
    [
        DriftSVM(Mine()),
        DriftSVM(vectorizer=LtcVectorizer(stemmer=str.lower)),
        DriftClassifier(encoder=TfidfVectorizer()),
        ADACC(estimator=SGDClassifier()),
        type("DriftSVM", (DriftSVM,), {})(),
        SGDClassifier(),
        driftlib.DriftAdapter(SGDClassifier()),
    ],
)
def test_foreign_code_is_refused_with_a_pointer_to_pickle(path, model):
    with pytest.raises(ValueError, match="Use pickle"):
        save(model, path)
    assert not list(path.parent.iterdir())


def test_a_fitted_foreign_encoder_is_refused_whatever_the_parameter_says(path):
    model = learn(DriftSVM(encoder=TfidfVectorizer()), "texts", [0]).set_params(encoder=None)
    with pytest.raises(ValueError, match=r"encoder=TfidfVectorizer.*Use pickle"):
        save(model, path)


def write_samples():
    folder = HERE / f"version{container.VERSION}"
    folder.mkdir()
    expected = {}
    for name, model in MODELS.items():
        save(learn(model, name, range(7)), folder / f"{name}.driftlib")
        expected[name] = answers(model, name).round(6).tolist()
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_samples()
