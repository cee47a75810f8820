"""``read_stream``: from a file or a DataFrame to batches in time order."""

import os
import re
from collections.abc import Iterable
from dataclasses import fields
from itertools import chain, pairwise
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.matrices import encode_table
from driftlib._rows.schema import named
from driftlib._utils.cells import counted, key, listing, quoted
from driftlib.own_data.files.columns import as_written, guess_kinds, read_inputs, spread
from driftlib.own_data.files.formats import decode, read_table, unpack
from driftlib.own_data.files.labels import default_label, gather_tags, leaking, read_labels
from driftlib.own_data.files.layout import Layout
from driftlib.own_data.files.numerals import numerals
from driftlib.own_data.files.options import PERIODS, Dialect, Options, option
from driftlib.own_data.files.table import Table, as_list
from driftlib.own_data.files.times import sort_by_time, turn_oldest_first
from driftlib.streams.stream import Stream

_BATCH_SIZES = (10, 20, 50, 100, 200, 500)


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
    layout: Layout  # how to read the next file of this stream
    times: pd.Index  # of the rows
    ids: pd.Series | None
    batch_size: int | None

    def __repr__(self) -> str:
        return "\n  ".join([super().__repr__(), *self.notes])


def read_stream(
    source: str | os.PathLike[str] | pd.DataFrame,
    *,
    scale: bool = True,
    encode: bool = True,
    **options: Any,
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
        A column of dates or numbers to sort by. Without it, the file's order is kept, or turned
        round if a column of dates runs newest first.
    id : str, optional
        A column that names each row, and is not learned from.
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
    given = Options(**options)
    listed = [as_list(names) for names in (given.text, given.columns, given.categorical)]
    roles = as_list(given.label), as_list(given.time), as_list(given.id)
    table = read_table(source, [*chain(*roles, *listed)], given)
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    if not len(table.lines) or not table.columns:
        raise ValueError(f"{name} has no rows of data.")

    text, columns, categorical = map(table.find_all, listed)
    time, id = (None if it is None else table.find(it) for it in (given.time, given.id))
    taken = {*text, *columns, *categorical, time or "", id or ""}
    label = default_label(table, taken) if given.label is None else table.find(given.label)
    is_unnamed = all(re.fullmatch(r"column\d+", name) for name in table.columns)
    unnamed_columns = len(table.columns) if is_unnamed else 0
    gather_tags(table, label, taken, has_tags=given.positive is not None)
    times = pd.Index(np.arange(1, len(table.lines) + 1))
    if time is not None:
        times = sort_by_time(table, time, given.every)
    elif turn_oldest_first(table):
        times = times[::-1]
    edges, batch_size = _batch_edges(times, given, table.notes)
    kinds, blank = _choose_columns(table, label, [time, id], text, columns, categorical)
    y = read_labels(table, label, given.positive)
    stop_words = _stop_words(given.stop_words)
    X = raw = frame = read_inputs(table, kinds, stop_words)
    if categories := named(kinds, "category"):
        is_file = not isinstance(source, pd.DataFrame)
        raw = pd.DataFrame(dict(frame.items()) | as_written(table, categories, is_file))
    if leaks := list(leaking(frame, y)):
        table.notes.append(
            f"The label follows almost wholly from {listing(leaks)} alone. A column that is filled "
            f"in later gives the label away; name the others in {option('columns')}."
        )
    if given.stop_words is not None and "text" not in kinds.values():
        table.notes.append("The stop words are not used, since no column is text.")
    schema = {name: kind.replace("date", "number") for name, kind in kinds.items()}
    feature_names: list[str] = []
    if encode or table.matrix is not None:
        sparse_part = table.matrix, list(table.matrix_names)
        X, feature_names = encode_table(frame, schema, edges, scale, sparse_part)
        if table.matrix is not None:
            raw = encode_table(frame, schema, edges, False, sparse_part)[0] if scale else X

    schema |= dict.fromkeys(table.matrix_names, "number")
    stream = FileStream(((X[a:b], y[a:b]) for a, b in pairwise(edges)), name=name, columns=schema)
    if raw is not X:
        stream._raw = [raw[a:b] for a, b in pairwise(edges)]
    stream.label, stream.time, stream.notes = label, time, table.notes
    stream.feature_names, stream.starts = feature_names, times[edges[:-1]].tolist()
    stream.times, stream.batch_size = times, batch_size
    stream.ids = None if id is None else table.column(id)
    known: dict[str, Any] = kinds | dict.fromkeys(blank)
    stream.layout = Layout(
        **{it.name: getattr(given, it.name) for it in fields(Dialect)},
        inputs=list(known),
        kinds=list(known.values()),
        optional=blank,
        label=label,
        time=time,
        id=id,
        positive=given.positive,
        stop_words=sorted(stop_words),
        unnamed_columns=unnamed_columns,
        conventions=table.conventions,
        sparse_names=list(table.matrix_names),
    )
    stream.layout.note_labels(table.column(label), y)
    return stream


def _choose_columns(
    table: Table, label: str, time_and_id: list, text: list, columns: list, categorical: list
) -> tuple[dict[str, str], list[str]]:
    """Return the kind of each column to learn from, texts first; and those that are all blank."""
    given = dict.fromkeys(categorical, "category") | dict.fromkeys(text, "text")
    names = list(dict.fromkeys([*text, *columns, *categorical]))
    if label in (*names, *time_and_id):
        raise ValueError(
            f"{quoted(label)} is the label, so it cannot be an input, the time or the id as "
            f"well. Pass another {option('label')}; the columns are {listing(table.columns, 40)}."
        )
    others = [name for name in table.columns if name not in (label, *time_and_id)]
    if text or columns:
        if unused := [name for name in (*others, *table.matrix_names) if name not in names]:
            table.notes.append(f"Not used: {listing(unused)}. Add any with {option('columns')}.")
        table.matrix, table.matrix_names = None, ()
    else:
        names = others + [name for name in names if name in time_and_id]
    names = [part for name in names for part in ([name] if name in given else spread(table, name))]
    if not names and table.matrix is None:
        why = "".join(f" {note}" for note in table.notes if note.startswith("Not used"))
        raise ValueError(f"There is no column to learn from besides the label and the time.{why}")
    kinds = guess_kinds(table, names, given, chosen=bool(text or columns))
    in_order = sorted(kinds.items(), key=lambda item: (item[1] != "text", item[1] == "category"))
    guessed = [it for it in names if it not in given and it not in table.kinds]
    return dict(in_order), [it for it in guessed if not numerals(table, it).present.any()]


def _batch_edges(times: pd.Index, given: Options, notes: list[str]) -> tuple[np.ndarray, Any]:
    """Return the first row of each batch and then the end, and the size of a batch if it is set."""
    rows, size = len(times), given.batch_size
    if given.every:
        periods = times.to_period(PERIODS[given.every])
        return np.r_[0, np.flatnonzero(periods[1:] != periods[:-1]) + 1, rows], None
    if size is None:
        size = max(it for it in _BATCH_SIZES if it <= max(10, rows / 20)) * ceil(rows / 500_000)
        notes.append(f"Batches have {size} rows; {option('batch_size')} changes that.")
    if rows % size:
        notes.append(f"The last batch has only {counted(rows % size, 'row')}.")
    return np.r_[np.arange(0, rows, size), rows], size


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
