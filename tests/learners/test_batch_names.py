"""``fit`` and ``partial_fit`` take the same batches, and number them alike."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from driftlib import DriftClassifier, DriftSVM, TopicDriftSVM, load, save

MAIN = [DriftClassifier(), DriftSVM(C=1)]
COUNTS = {"counts": [10, 11, 13, 14], "floats": [1.0, 2.0, 3.0, 4.0]}
ORDERED = COUNTS | {
    "years": [2021, 2022, 2023, 2024],
    "months": [202311, 202312, 202401, 202402],
    "seconds": [0, 86_400, 172_800, 259_200],
    "halves": [0.0, 0.5, 1.0, 1.5],
    "negative": [-2, -1, 0, 1],
    "periods": pd.period_range("2023-11", periods=4, freq="M"),
    "times": pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo"),
    "days": np.arange(4).astype("M8[D]"),
    "dates": [datetime.date(2024, 1, day) for day in (1, 8, 15, 22)],
    "ages": pd.to_timedelta([1, 2, 3, 4], "D"),
    "weeks": ["week 8", "week 9", "week 10", "week 11"],
}
NAMES = ORDERED | {"names": ["Nov", "Dec", "Jan", "Feb"]}


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def batch(t):
    """The classes swap sides in batch 2."""
    X = np.random.default_rng(t).normal(size=(60, 2))
    return X, (X[:, 0] > 0) ^ (t >= 2)


def fitted(model, names):
    X, y = map(np.concatenate, zip(*map(batch, range(4)), strict=True))
    return clone(model).fit(X, y, batches=pd.Series(names).repeat(60))


def in_turn(model, names, order):
    model = clone(model)
    for t in order:
        model.partial_fit(*batch(t), batch=names[t])
    return model


@each(MAIN)
@pytest.mark.parametrize("kind", NAMES)
def test_both_ways_give_one_model(model, kind):
    one, other = fitted(model, NAMES[kind]), in_turn(model, NAMES[kind], range(4))
    np.testing.assert_array_equal(one.batch_weights_, other.batch_weights_)
    numbers = COUNTS.get(kind, [0, 1, 2, 3])
    assert np.flatnonzero(one.batch_sizes_).tolist() == numbers
    assert np.flatnonzero(one.batch_weights_ > 0.5).tolist() == numbers[2:]


@each(MAIN)
@pytest.mark.parametrize("kind", NAMES)
def test_rows_join_the_batch_of_their_name_even_after_saving(model, kind, tmp_path):
    save(fitted(model, NAMES[kind]), tmp_path / "m")
    model = load(tmp_path / "m").partial_fit(*batch(1), batch=NAMES[kind][1])
    assert model.batch_sizes_[model.batch_sizes_ > 0].tolist() == [60, 120, 60, 60]
    assert model.score(*batch(9)) > 0.9


@each([*MAIN, TopicDriftSVM(C=1, n_clusters=2)])
@pytest.mark.parametrize("order", [(0, 2, 3, 1), (1, 2, 3, 0)])
@pytest.mark.parametrize("kind", ["counts", "years", "periods", "weeks"])
def test_a_whole_batch_that_comes_late_finds_its_place(model, order, kind):
    model = in_turn(model, ORDERED[kind], order)
    numbers = COUNTS.get(kind, [0, 1, 2, 3])
    assert np.flatnonzero(model.batch_sizes_).tolist() == numbers
    assert model.score(*batch(9)) > 0.9
    if isinstance(model, DriftClassifier):
        assert [change.batch for change in model.changes_] == [numbers[2]]


@pytest.mark.parametrize("kind", ["periods", "years"])
def test_a_count_still_means_a_place_among_dates(kind):
    model = fitted(DriftSVM(C=1), NAMES[kind]).partial_fit(*batch(1), batch=1)
    assert model.batch_sizes_.tolist() == [60, 120, 60, 60]


@pytest.mark.parametrize("name", [1, pd.Period("2024-01")])
def test_the_batch_after_a_fit_that_cut_its_own_is_a_new_one(name):
    X, y = map(np.concatenate, zip(*map(batch, range(4)), strict=True))
    model = DriftSVM(C=1).fit(X, y).partial_fit(*batch(0), batch=name)
    assert model.batch_sizes_.tolist() == [60] * 5 and model.score(*batch(1)) > 0.9


def test_an_ordered_categorical_overrules_the_numbers():
    weeks = pd.Categorical([51, 52, 1, 2], [51, 52, 1, 2], ordered=True)
    assert fitted(DriftSVM(C=1), weeks).score(*batch(9)) > 0.9


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Mon", "Tue", "Mon", "Tue"], "'Mon' comes again"),
        ([11, 12, 1, 2], "'1' follows '12'"),
        (["week 51", "week 52", "week 01", "week 02"], "'week 01' follows 'week 52'"),
        (["Q3", "Q4", "Q1", "Q2"], "'Q1' follows 'Q4'"),
    ],
)
def test_batches_that_may_come_round_again_are_refused(names, message):
    with pytest.raises(ValueError, match=message):
        fitted(DriftSVM(), names)


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        ("counts", -1, "count from 0"),
        ("counts", [1, 2], "one number, date or name"),
        ("counts", np.nan, "one number, date or name"),
        ("periods", "2024-02", "go by date"),
    ],
)
def test_a_batch_that_cannot_be_placed_is_refused(kind, value, message):
    with pytest.raises(ValueError, match=message):
        fitted(DriftSVM(C=1), NAMES[kind]).partial_fit(*batch(4), batch=value)
