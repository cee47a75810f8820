"""``read_stream``: from a file or a DataFrame to batches in time order."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftlib._rows.matrices import encode_table
from driftlib._utils.cells import counted, key, listing, quoted
from driftlib._utils.validation import check_choice, check_integer
from driftlib.own_data.files.cells import Spelling, option
from driftlib.own_data.files.columns import read_inputs, read_matrix, spread
from driftlib.own_data.files.formats import decode, read_table, unpack
from driftlib.own_data.files.labels import default_label, gather_tags, leaking, read_labels
from driftlib.own_data.files.table import Table, from_frame
from driftlib.own_data.files.times import PERIODS, sort_by_time
from driftlib.streams.stream import Stream

_BATCH_SIZES = (10, 20, 50, 100, 200, 500)

Names = str | Sequence[str] | None


class Findings(NamedTuple):
    """What it takes to read the next file of a stream as this one was read."""

    kinds: dict[str, str]  # with "date" for dates that are used as numbers
    conventions: dict[str, str]
    header: list[str]
    stop_words: list[str]
    times: pd.Index
    batch_size: int | None


class FileStream(Stream):
    """A stream that remembers how it was read. :func:`read_stream` makes it.

    Attributes
    ----------
    label, time : str
        The label column, and the time column or None.
    columns : dict
        The kind of each column in use: ``"text"``, ``"number"`` or ``"category"``.
    feature_names : list of str
        The name of each column of ``X``; empty if ``X`` holds texts or is a DataFrame.
    starts : list
        The time of each batch's first row or, without a time column, its number from 1.
    notes : list of str
        Everything that was assumed, skipped or left out.
    """

    label: str
    time: str | None
    columns: dict[str, str]
    feature_names: list[str]
    starts: list[Any]
    notes: list[str]
    _findings: Findings

    def __repr__(self) -> str:
        return "\n  ".join([super().__repr__(), *self.notes])


def read_stream(
    source: str | os.PathLike[str] | pd.DataFrame,
    *,
    label: str | None = None,
    text: Names = None,
    columns: Names = None,
    categorical: Names = None,
    time: str | None = None,
    batch_size: int | None = None,
    every: str | None = None,
    positive: Any = None,
    stop_words: str | os.PathLike[str] | Iterable[str] | None = None,
    scale: bool = True,
    missing: Names = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    sheet: str | None = None,
    encode: bool = True,
    date_format: str | None = None,
    time_zone: str | None = None,
) -> FileStream:
    """Read a file or a DataFrame as batches in time order.

    If only text columns are used, ``X`` holds texts. Otherwise it is a matrix without NaN, in
    which nothing depends on a later batch. A row with a blank label is kept as unlabelled.

    The matrix suits this file only: another file gives other columns and scales. For a model that
    will score other files, pass ``encode=False``.

    Parameters
    ----------
    source : path or DataFrame
        CSV, TSV, JSON Lines, Parquet, xlsx, ARFF or svmlight; plain, or compressed with gzip,
        bzip2, xz, Zstandard or zip.
    label : str, optional
        The label column. By default one named label, class, target or y, or else the last.
    text : str or list of str, optional
        Text columns, which are joined. Here and below, ``"title,body"`` also names two.
    columns : str or list of str, optional
        Further columns to learn from. If neither ``text`` nor ``columns`` is given, all are used
        except dates and identifiers.
    categorical : str or list of str, optional
        Columns to use as categories, even if they hold numbers.
    time : str, optional
        A column of dates or numbers to sort by. Without it, the file's order is kept.
    batch_size : int, optional
        Rows in a batch; the last may have fewer. By default the largest of 10, 20, 50, 100, 200
        and 500 that gives at least 20 batches; more in a file of over 500,000 rows.
    every : {"hour", "day", "week", "month", "quarter", "year"}, optional
        Make a batch of each period that has rows. Weeks start on Monday.
    positive : optional
        Make the label True where it is this value or has it among its tags, and False elsewhere.
    stop_words : path or list of str, optional
        Words to remove from the texts: a list, a string with commas, or a file.
    scale : bool
        Standardise numbers by the earlier batches. Columns of 0 and 1 are left alone.
    missing : str or list of str, optional
        What stands for a blank, in place of ``?``, ``NA``, ``null`` and the like.
    date_order : {"day-first", "month-first", "year-first"}, optional
        Settles dates such as 03/04/2024.
    decimal : {".", ","}, optional
        Settles numbers such as 1,234.
    encoding, separator, sheet : str, optional
        Override what is detected.
    header : bool
        False if the first row is data. The columns are then column1, column2 and so on.
    encode : bool
        False gives DataFrames of texts, numbers and categories, which driftlib's learners encode
        themselves. A sparse file (svmlight, sparse ARFF) stays a matrix.
    date_format : str, optional
        How the time column spells its dates, in the codes of ``strptime``: ``"%b-%y"`` for Oct-21.
        ``"number"`` sorts it as numbers, though they look like dates.
    time_zone : str, optional
        Where periods are cut, such as ``"Asia/Tokyo"`` or ``"UTC+9"``, for times with an offset and
        for Unix times. By default in UTC.

    Returns
    -------
    FileStream
        A :class:`Stream` whose ``notes`` say what was assumed or left out.

    Examples
    --------
    >>> mail = pd.DataFrame({
    ...     "sent": ["2024-03-12", "2024-03-05", "2024-03-04"],
    ...     "body": ["lunch?", "cheap pills", "minutes attached"],
    ...     "spam": ["no", "yes", "No"],
    ... })
    >>> stream = read_stream(mail, text="body", label="spam", time="sent", every="week")
    >>> [batch.X.tolist() for batch in stream]
    [['minutes attached', 'cheap pills'], ['lunch?']]
    """
    _check_options(time, batch_size, every, date_format or time_zone)
    text, columns, categorical = _as_list(text), _as_list(columns), _as_list(categorical)
    wanted = [*_as_list(label), *_as_list(time), *text, *columns, *categorical]
    spelling = Spelling(
        missing=None if missing is None else _as_list(missing),
        decimal=decimal,
        date_order=date_order,
        date_format=date_format,
        time_zone=time_zone,
    )
    if isinstance(source, pd.DataFrame):
        table, name = from_frame(source, wanted), "DataFrame"
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        dialect: dict[str, Any] = {"encoding": encoding, "separator": separator, "sheet": sheet}
        table, name = read_table(path, wanted, header=header, **dialect), path.name
    else:
        raise ValueError(f"source must be a path or a DataFrame, not a {type(source).__name__}.")
    if not len(table.lines) or not table.columns:
        raise ValueError(f"{name} has no rows of data.")

    text, columns, categorical = map(table.find_all, (text, columns, categorical))
    time = None if time is None else table.find(time)
    taken = {*text, *columns, *categorical, time or ""}
    label = default_label(table, taken) if label is None else table.find(label)
    file_header = list(table.columns)
    gather_tags(table, label, taken, has_tags=positive is not None)
    names, kinds = _choose_columns(table, label, time, text, columns, categorical)
    times = pd.Index(np.arange(1, len(table.lines) + 1))
    if time is not None:
        times = sort_by_time(table, time, spelling, every)
    if every is None and batch_size is None:
        batch_size = _default_batch_size(len(times), table.notes)
    edges = _batch_edges(times, batch_size, every, table.notes)
    y = read_labels(table, label, positive, spelling.blanks)
    dropped = _stop_words(stop_words)
    names = [
        part
        for whole in names
        for part in ([whole] if whole in kinds else spread(table, whole, spelling.blanks))
    ]
    if not names and table.matrix is None:
        raise ValueError(" ".join(["There is no column to learn from.", *table.notes[-1:]]))
    frame, kinds = read_inputs(table, names, kinds, bool(text or columns), spelling, dropped)
    if leaks := list(leaking(frame, y)):
        table.notes.append(
            f"The label follows almost wholly from {listing(leaks)} alone. A column that is filled "
            f"in later gives the label away; name the others in {option('columns')}."
        )
    if stop_words is not None and "text" not in kinds.values():
        table.notes.append("The stop words are not used, since no column is text.")
    if encode or table.matrix is not None:
        matrix = read_matrix(table)
        X, feature_names = encode_table(frame, edges, scale, matrix, table.matrix_names)
    else:
        X, feature_names = frame, []

    stream = FileStream(((X[a:b], y[a:b]) for a, b in pairwise(edges)), name=name)
    stream.label, stream.time = label, time
    stream.columns = {name: kind.replace("date", "number") for name, kind in kinds.items()}
    stream.columns |= dict.fromkeys(table.matrix_names, "number")
    stream.feature_names = feature_names
    stream.starts = times[edges[:-1]].tolist()
    stream.notes = table.notes
    stream._findings = Findings(
        kinds, table.conventions, file_header, sorted(dropped), times, batch_size
    )
    return stream


def _as_list(names: Any) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _check_options(time: Any, batch_size: Any, every: Any, about_dates: Any) -> None:
    check_choice("every", every, [*PERIODS, None])
    if about_dates and time is None:
        raise ValueError(f"A date format or time zone needs a column; pass {option('time')}.")
    if batch_size is not None:
        check_integer("batch_size", batch_size, minimum=1)
    if every is not None and batch_size is not None:
        raise ValueError(f"Pass {option('batch_size')} or {option('every')}, not both.")
    if every is not None and time is None:
        raise ValueError(f"Batches by {every} need a column of dates; pass {option('time')}.")


def _choose_columns(
    table: Table, label: str, time: str | None, text: list, columns: list, categorical: list
) -> tuple[list[str], dict[str, str]]:
    """Return the columns to learn from, and the kinds that the user has given them."""
    kinds = dict.fromkeys(categorical, "category") | dict.fromkeys(text, "text")
    named = list(dict.fromkeys([*text, *columns, *categorical]))
    if label in (*named, time):
        raise ValueError(
            f"{quoted(label)} is the label, so it cannot be an input or the time as well. "
            f"Pass another {option('label')}; the columns are {listing(table.columns, 40)}."
        )
    others = [name for name in table.columns if name not in (label, time)]
    if not text and not columns:
        names = others + [name for name in named if name == time]
        if not names and table.matrix is None:
            raise ValueError("There is no column to learn from besides the label and the time.")
        return names, kinds
    if unused := [name for name in (*others, *table.matrix_names) if name not in named]:
        table.notes.append(f"Not used: {listing(unused)}. Add any with {option('columns')}.")
    table.matrix, table.matrix_names = None, ()
    return named, kinds


def _default_batch_size(rows: int, notes: list[str]) -> int:
    size = max(size for size in _BATCH_SIZES if size <= max(10, rows / 20)) * ceil(rows / 500_000)
    notes.append(f"Batches have {size} rows; {option('batch_size')} changes that.")
    return size


def _batch_edges(
    times: pd.Index, batch_size: int | None, every: str | None, notes: list[str]
) -> np.ndarray:
    rows = len(times)
    if every is not None:
        periods = times.to_period(PERIODS[every])
        return np.r_[0, np.flatnonzero(periods[1:] != periods[:-1]) + 1, rows]
    assert batch_size is not None
    if rows % batch_size:
        notes.append(f"The last batch has only {counted(rows % batch_size, 'row')}.")
    return np.r_[np.arange(0, rows, batch_size), rows]


def _stop_words(words: str | os.PathLike[str] | Iterable[str] | None) -> set[str]:
    if isinstance(words, str) and "," in words and not os.path.isfile(words):
        words = words.split(",")
    if isinstance(words, str | os.PathLike):
        if not Path(words).is_file():
            raise ValueError(
                f"{option('stop_words')} takes a file of words, or words separated by commas, "
                f"but there is no file {os.fspath(words)}."
            )
        words = decode(unpack(Path(words))[0], None, []).replace(",", " ").split()
    return set() if words is None else {key(word) for word in words}
