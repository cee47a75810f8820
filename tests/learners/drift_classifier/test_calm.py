"""What is no change of concept, and what is."""

import json
import lzma
import os
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftlib import DriftClassifier, DriftSVM, evaluate
from driftlib.streams import Stream, dataset, hyperplane, read_stream, scenario

NEWS = scenario("A", seed=1000)


def plane(seed, size=100):
    X = np.random.default_rng(seed).normal(size=(size, 4))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


def shared(name):
    path = Path(os.environ.get("DRIFTLIB_DATA", "")) / name
    if not path.is_file():
        pytest.skip(f"needs {name} in DRIFTLIB_DATA")
    return path


def learn(stream):
    model = DriftClassifier()
    for batch in stream:
        model.partial_fit(batch.X, batch.y)
    return model


def shuffled(stream):
    X, y, _ = map(np.concatenate, zip(*stream, strict=True))
    order = np.random.default_rng(0).permutation(len(y))
    return Stream.from_arrays(X[order], y[order], len(stream[0].y))


def assert_unmoved(model, odd_batches, following, test, slack=0.025):
    before = model.score(*test)
    for name, (X, y) in odd_batches.items():
        after = deepcopy(model).partial_fit(X, y)
        assert after.score(*test) > before - slack, name
        assert after.partial_fit(*following).changes_ == [], name


def test_odd_batches_of_text():
    X, y, _ = NEWS[6]
    on_oil = np.array(["oil" in text.split() for text in X])
    odd = {f"{size} rows": (X[:size], y[:size]) for size in (1, 5, 13)}
    odd |= {f"class {label}": (X[y == label], y[y == label]) for label in (0, 1)}
    odd |= {f"{size} wrong labels": (X[:size], 1 - y[:size]) for size in (2, 3, 5, 9)}
    odd |= {"one topic": (X[on_oil], y[on_oil]), "blank": ([""] * len(y), y)}
    test = [np.concatenate([batch[part] for batch in NEWS[8:10]]) for part in (0, 1)]
    assert_unmoved(learn(NEWS[:6]), odd, NEWS[7][:2], test)


@pytest.mark.parametrize("size, n_wrong", [(12, 4), (20, 6), (45, 12), (60, 15)])
def test_a_few_wrong_labels_are_no_change(size, n_wrong):
    def careless(X, y):
        return X[:size], y[:size] ^ (np.arange(size) < n_wrong)

    test = [np.concatenate([batch[part] for batch in NEWS[8:10]]) for part in (0, 1)]
    assert_unmoved(learn(NEWS[:6]), {"text": careless(*NEWS[6][:2])}, NEWS[7][:2], test)
    odd = {seed: careless(*plane(seed)) for seed in range(20, 24)}
    assert_unmoved(learn(Stream(map(plane, range(10)))), odd, plane(51), plane(52, 1000), 0.04)


def test_odd_batches_of_a_table():
    def table(seed, size=100):
        X, y = plane(seed, size)
        return pd.DataFrame(X, columns=list("abcd")), y

    X, y = table(50, 300)
    odd = {f"{size} rows": (X[:size], y[:size]) for size in (1, 5, 13)}
    odd |= {f"class {label}": (X[y == label], y[y == label]) for label in (0, 1)}
    odd |= {f"{size} wrong labels": (X[:size], 1 - y[:size]) for size in (2, 3, 5, 9)}
    odd |= {"one region": (X[X["c"] > 1], y[X["c"] > 1]), "blank": (X * np.nan, y)}
    assert_unmoved(learn(Stream(map(table, range(8)))), odd, table(51), table(52, 1000))


@pytest.mark.parametrize("wild", [999, -1e12])
@pytest.mark.parametrize("row", [30, 450])
def test_a_wild_cell(row, wild):
    def outcomes(X):
        table = pd.DataFrame(X, columns=list("abcd")).assign(y=y)
        for stream in (Stream.from_arrays(X, y, 100), read_stream(table, batch_size=100)):
            result = evaluate({"ours": DriftClassifier()}, stream, keep_learners=True)
            assert result.learners["ours"][0].changes_ == []
            yield result.summary()["error"][0]

    X, y = plane(0, 1200)
    clean = np.array(list(outcomes(X)))
    X[row, 0] = wild
    assert (np.array(list(outcomes(X))) < clean + 0.01).all()


@pytest.mark.parametrize("size", [2, 5])
def test_tiny_batches_add_up_to_a_change(size):
    X, y = plane(0, 240)
    model = learn(Stream.from_arrays(X, y ^ (np.arange(240) >= 200), size))
    X, y = plane(1, 1000)
    assert model.score(X, 1 - y) > 0.85
    assert len(model.changes_) == 1


def test_a_change_among_rows_of_zeros_is_found():
    flags = np.tile([[0.0], [0.0], [0.0], [1.0]], (25, 1))
    before, after = flags[:, 0].astype(int), np.ones(100, int) - (np.arange(100) == 3)
    model = learn(Stream([(flags, before)] * 4 + [(flags, after)] * 2))
    assert [change.batch for change in model.changes_] == [4]


def test_a_change_keeps_its_words_while_the_next_is_not_yet_certain():
    def batch(seed, column, size=100):
        X = plane(seed, size)[0]
        return X, X[:, column] > 0

    model = learn(Stream(batch(seed, 2 * (seed >= 4)) for seed in range(8)))
    for size in (10, 15, 20, 30, 45):
        first = deepcopy(model).partial_fit(*batch(9, 0, size)).changes_[0]
        assert (first.gained[0][0], first.lost[0][0], first.returns_to) == (2, 0, None)


def test_shuffled_streams_have_no_changes_and_the_papers_shifts_are_found_at_once():
    streams = [scenario("A", 1001), scenario("C", 1001)]
    for stream in streams:
        prompt = {it.batch for it in learn(stream).changes_ if it.noticed == it.batch}
        assert prompt >= set(stream.changes)
    calm = [shuffled(stream) for stream in (*streams, hyperplane("rotating", 1001))]
    models = list(map(learn, calm))
    assert sum(len(model.changes_) for model in models) < 0.01 * sum(map(len, calm))
    assert not any(model.drifts_constantly_ for model in models)


def test_a_few_sharp_changes_are_not_constant_drift():
    assert not learn(scenario("C", 1000)).drifts_constantly_


def test_electricity_drifts_all_the_time():
    shared("electricity.csv")
    stream = dataset("electricity")[:40]
    model = learn(stream)
    assert model.drifts_constantly_ and len(model.changes_) < len(stream) / 10


def test_a_small_day_of_news_wrecks_nothing():
    with lzma.open(shared("reuters21578-dated.jsonl.xz"), "rt") as lines:
        stories = pd.DataFrame(map(json.loads, lines))
    days = [day for _, day in stories.groupby(stories["date"].str[:10])][:10]
    stream = Stream(
        ((day["title"] + " " + day["body"]).tolist(), ["ship" in tags for tags in day["topics"]])
        for day in days
    )
    learners = {"ours": DriftClassifier(), "full": DriftSVM("full_memory", C=10)}
    errors = evaluate(learners, stream).batches.groupby("learner")["errors"]
    assert min(len(day) for day in days) == 13
    assert errors.max()["ours"] <= 1.5 * errors.max()["full"]
