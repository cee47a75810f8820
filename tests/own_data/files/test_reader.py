"""Labels, times, batches and the matrix that learners get."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from driftlib.streams import read_stream


def labels(values, **options):
    frame = pd.DataFrame({"x": range(len(values)), "label": pd.Series(values, dtype=object)})
    return read_stream(frame, **options)[0]


def matrix(stream):
    X = sparse.vstack([sparse.csr_matrix(batch.X) for batch in stream]).toarray()
    return pd.DataFrame(X, columns=stream.feature_names)


def numbers(values, **options):
    return matrix(
        read_stream(pd.DataFrame({"x": values, "y": 1}), scale=False, **options)
    ).x.tolist()


def starts(times, **options):
    frame = pd.DataFrame({"t": times, "x": 1, "y": 1})
    options = options if "every" in options else options | {"batch_size": 1}
    return [str(start)[:10] for start in read_stream(frame, time="t", **options).starts]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Spam", " spam", "spam", "HAM."], ["spam", "spam", "spam", "HAM."]),
        (["1", "1.0", 0, "-1"], [1, 1, 0, -1]),
        (["TRUE", "false"], [True, False]),
        (["+", "-", "none"], ["+", "-", "none"]),
        ([["a"], ["b"]], ["a", "b"]),
    ],
)
def test_spellings_of_a_label_are_one_class(values, expected):
    assert repr(labels(values).y.tolist()) == repr(expected)


def test_a_blank_label_is_an_unlabelled_row():
    batch = labels(["a", "", None, "?", "NA", "b"])
    assert batch.y.tolist() == ["a", None, None, None, None, "b"]
    assert batch.labeled.tolist() == [True, False, False, False, False, True]
    assert labels(["EU", "NA", "?"], missing="?").y.tolist() == ["EU", "NA", None]


def test_positive_picks_a_class_or_a_tag():
    tags = [["oil", "gas"], [], None, "Oil; ship", "['corn', 'oil']", "soy-oil", "oil"]
    assert labels(tags, positive="oil").y.tolist() == [True, False, None, True, True, False, True]
    assert labels([1.0, 2.0], positive="2").y.tolist() == [False, True]
    with pytest.raises(ValueError, match="several tags.*--positive"):
        labels(tags)
    with pytest.raises(ValueError, match="No row has the label 'oyl'.*'oil'"):
        labels(tags, positive="oyl")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1 234,5", "−3", "4-", "1e2"], [1234.5, -3, -4, 100]),
        (["12 kg", "3kg"], [12, 3]),
        ([1.234, "2,5"], [1.234, 2.5]),
    ],
)
def test_spellings_of_numbers(cells, expected):
    assert numbers(cells) == expected


def test_doubtful_numbers_are_refused_until_an_option_settles_them():
    with pytest.raises(ValueError, match="may be 1234 or 1.234.*--decimal"):
        numbers(["1,234", "5"])
    assert numbers(["1,234", "5"], decimal=",") == [1.234, 5]
    with pytest.raises(ValueError, match="too large"):
        numbers(["1", "1e308"])
    with pytest.raises(ValueError, match="Keep to one"):
        numbers(["1,5", "2.5"])
    with pytest.raises(ValueError, match="'unknown' in row 4.*--missing"):
        numbers(["1", "2", "3", "unknown"])
    assert numbers(["1", "2", "3", "unknown"], missing="unknown") == [1, 2, 3, 2]
    assert numbers([1, 3, -999], missing="-999") == numbers(["1", "3", "inf"]) == [1, 3, 2]


def test_doubtful_dates_are_refused_until_an_option_settles_them():
    dates = ["03/04/2024", "05/04/2024"]
    with pytest.raises(ValueError, match="03/04/2024.*--date-order day-first"):
        starts(dates)
    assert starts(dates, date_order="day-first") == ["2024-04-03", "2024-04-05"]
    assert starts(dates, date_order="month-first") == ["2024-03-04", "2024-05-04"]
    with pytest.raises(ValueError, match="year-first"):
        starts(["24/01/03", "24/01/20"])
    for wrong in ("04/13/2024", "yesterday", "10:30"):
        with pytest.raises(ValueError, match="not a date"):
            starts(["13/04/2024", "14/04/2024", wrong])


def test_periods_are_calendar_periods():
    days = ["2024-03-02", "2024-03-03 23:59", "2024-03-04", "2024-04-01"]  # the 4th is a Monday
    assert starts(days, every="week") == ["2024-03-02", "2024-03-04", "2024-04-01"]
    assert starts([45353.5, 45355], every="week") == ["2024-03-02", "2024-03-04"]
    assert starts([20240302, 20240401], every="month") == ["2024-03-02", "2024-04-01"]
    with pytest.raises(ValueError, match="need dates"):
        starts([1, 2], every="week")


def test_rows_of_one_day_are_turned_round_with_a_file_that_has_the_newest_first():
    frame = pd.DataFrame({"t": [2, 2, 1, 1], "x": 0, "y": list("dcba")})
    assert read_stream(frame, time="t")[0].y.tolist() == list("abcd")


def test_no_row_or_column_is_lost_in_silence():
    frame = pd.DataFrame({"id": range(8), "t": [*range(7), None], "body": "a b", "z": 2, "y": 1})
    stream = read_stream(frame, text="body", time="t", batch_size=3)
    assert [len(batch.y) for batch in stream] == [3, 3, 1]
    for note in ("Not used: 'id', 'z'", "1 row without a time", "last batch has only 1 row"):
        assert note in repr(stream)
    assert "identifiers: 'id'" in repr(read_stream(frame))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "bdy"}, "Did you mean 'body'.*columns are 'body', 'size', 'y'"),
        ({"text": "body", "label": "body"}, "is the label"),
        ({"label": "size"}, "measurements"),
        ({"every": "week"}, "--time"),
        ({"every": "weak", "time": "size"}, "Did you mean 'week'"),
        ({"every": "week", "batch_size": 2}, "not both"),
        ({"batch_size": 0}, "at least 1"),
        ({"stop_words": "no-such-file"}, "takes a file"),
    ],
)
def test_mistakes_name_their_remedy(options, message):
    with pytest.raises(ValueError, match=message):
        read_stream(pd.DataFrame({"body": ["a", "b"], "size": [0.5, 1], "y": [0, 1]}), **options)


def test_stop_words_of_another_language(tmp_path):
    frame = pd.DataFrame({"body": ["Für die Katz", "l'eau aujourd'hui"], "y": [0, 1]})
    (tmp_path / "stop.txt").write_text("für\ndie\nl\naujourd'hui\n", encoding="utf-16")
    texts = read_stream(frame, text="body", stop_words=tmp_path / "stop.txt")[0].X
    assert [text.strip(" '") for text in texts] == ["Katz", "eau"]
    assert read_stream(frame, text="body", stop_words="die,Katz")[0].X[0].strip() == "Für"


def test_numbers_are_filled_and_scaled_by_earlier_batches():
    frame = pd.DataFrame({"x": [1, 3, 8, None, 4, 1e9], "flag": [0, 1] * 3, "y": 1})
    X = matrix(read_stream(frame, batch_size=2))
    assert X["x"].tolist() == pytest.approx([-1, 1, 5, 0, 0, 5])
    assert X["x is missing"].tolist() == [0, 0, 0, 1, 0, 0]
    assert X["flag"].tolist() == [0, 1] * 3


def test_later_rows_never_change_earlier_ones():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "body": [" ".join(f"w{i}" for i in rng.integers(0, 5 + n, 6)) for n in range(60)],
            "size": np.where(rng.random(60) < 0.2, np.nan, rng.normal(size=60) * np.arange(60)),
            "team": [f"team {'abcdefg'[rng.integers(1 + n // 10)]}" for n in range(60)],
            "y": rng.integers(0, 2, 60),
        }
    )
    stream = read_stream(frame, batch_size=10)
    assert stream.columns == {"body": "text", "size": "number", "team": "category"}
    whole, early = matrix(stream)[:30], matrix(read_stream(frame[:30], batch_size=10))
    pd.testing.assert_frame_equal(whole[early.columns], early)
    later = whole.drop(columns=early.columns)
    assert later.shape[1] > 0 and not later.any(axis=None)
    assert early[["w1", "size", "size is missing", "team = team b"]].any().all()
