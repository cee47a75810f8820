from itertools import count

import numpy as np
import pandas as pd
import pyarrow
import pytest
from sklearn.linear_model import SGDClassifier

from driftlib import DriftSVM, evaluate
from driftlib.streams import Stream
from driftlib.streams import stream as records


@pytest.fixture
def synth():
    return pytest.importorskip("river.datasets").synth


def rows_of(stream):
    return pd.concat([batch.X for batch in stream]).to_dict("records")


@pytest.mark.parametrize("name", ["SEA", "STAGGER", "Agrawal", "ConceptDriftStream", "LED"])
def test_a_generators_rows_come_as_they_are(synth, name):
    generator = getattr(synth, name)(seed=1)
    features, labels = zip(*generator.take(25), strict=True)
    stream = Stream.from_river(generator, 10, n_rows=25, changes=[1])
    assert (stream.name, stream.changes, [len(b.y) for b in stream]) == (name, (1,), [10, 10, 5])
    assert rows_of(stream) == rows_of(Stream.from_river(generator.take(25), 10)) == list(features)
    assert np.concatenate([batch.y for batch in stream]).tolist() == list(labels)


def test_what_never_ends_is_refused(synth, monkeypatch):
    ends_endless = synth.ConceptDriftStream(synth.AnomalySine(), synth.Sine())
    for generator in (synth.SEA(), ends_endless):
        with pytest.raises(ValueError, match="never ends.*n_rows="):
            Stream.from_river(generator, 10)
    monkeypatch.setattr(records, "_MOST_UNCOUNTED_ROWS", 50)
    with pytest.raises(ValueError, match="past 50 rows.*n_rows="):
        Stream.from_river((({"n": n}, n % 2) for n in count()), 10)
    assert len(Stream.from_river([({"n": 1}, 0)] * 60, 10)) == 6


def test_a_dict_that_is_refilled_is_copied():
    row = {}
    refilled = ((row.update(n=n) or row, 0) for n in range(3))
    assert rows_of(Stream.from_river(refilled, 2)) == [{"n": 0}, {"n": 1}, {"n": 2}]


def test_texts_and_sparse_data_sets_keep_their_form():
    class Words(list):
        sparse = True

    assert Stream.from_river([("cheap", 1), ("lunch", 0)], 2)[0].X.tolist() == ["cheap", "lunch"]
    X = Stream.from_river(Words([({"b": 2}, 1), ({"a": 1, "b": 3}, 0)]), 2)[0].X
    assert X.toarray().tolist() == [[2, 0], [3, 1]]


def ragged(n_rows):
    """The zip code tells the label. The other features come and go, and one starts late."""
    rng = np.random.default_rng(0)
    for n in range(n_rows):
        label = rng.random() < 0.5
        row = {"zip": "007" if label else "7a", 3: rng.normal(), "ok": bool(n % 2)}
        row |= {"note": f"this is note number {n} of many"} | ({"late": n} if n > 70 else {})
        names = rng.permutation(np.array(list(row), dtype=object))
        yield {name: row[name] for name in names if name == "zip" or rng.random() < 0.8}, label


@pytest.mark.parametrize("model", [DriftSVM("full_memory"), SGDClassifier(random_state=0)])
def test_strings_and_missing_keys_are_learned_by_name(model):
    stream = Stream.from_river(ragged(300), 50)
    kinds = stream[0].X.dtypes.astype(str).to_dict()
    assert kinds == {"zip": "category", "note": "object"} | dict.fromkeys(
        [3, "ok", "late"], "float64"
    )
    assert evaluate(model, stream).batches["errors"].iloc[-1] <= 2


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ([], {}, "no rows"),
        ([({}, 1)], {}, "no features"),
        ("SEA", {}, "must yield"),
        ([([1, 2], 0)], {}, "from_arrays"),
        ([("text", 0), ({"a": 1}, 1)], {}, "mixes"),
        ([({"a": 1}, 1)], {"n_rows": 0}, "n_rows"),
    ],
)
def test_bad_calls_are_named(dataset, options, message):
    with pytest.raises(ValueError, match=message):
        Stream.from_river(dataset, 10, **options)


def test_rows_of_a_polars_or_arrow_table_stay_rows():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})  # square, so that only order tells
    table = pyarrow.Table.from_pandas(frame)  # like polars, it iterates over its columns
    for stream in (Stream([(table, [0, 1])]), Stream.from_arrays(table, [0, 1], 2)):
        pd.testing.assert_frame_equal(stream[0].X, frame)
