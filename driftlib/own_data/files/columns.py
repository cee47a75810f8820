"""The input columns, read as texts, numbers, categories, or lists such as embeddings."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.schema import is_prose, named
from driftlib._utils.cells import category, clean, counted, key, listing, quoted
from driftlib.own_data.files.dates import in_order, read_dates, share_of_dates
from driftlib.own_data.files.numerals import numerals
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import ROW_NAMES, Table, check_size, distinct
from driftlib.text import UNSPACED

_ID_NAME = re.compile(
    r"(.*[ _.-])?(id|key|nr|no|num|number|ref|index|idx|seq)|id[ _.].*|.*(#|№)|n|row|"
    r"column1|unnamed: 0"
)
_ID_IF_COUNTING = re.compile(r".*(id|no|nr|number)|ticket|case|order|invoice|issue|record|serial")
Kinds = dict[str, str]
_SPARE = {"date": "dates", "identifier": "identifiers", "blank": "blank"}

#: With the column's name, the key of a list's length in ``Table.conventions``.
LENGTH = "length of "
_WRITTEN = re.compile(r"\s*\[(?:[-+\d.eE,\s]|nan)*\]\s*")  # as pandas puts one in a CSV file


def guess_kinds(table: Table, names: list[str], given: Kinds, chosen: bool) -> Kinds:
    """Return the kind of each column. Unless ``chosen``, dates and identifiers are left out."""
    kinds = {name: given.get(name) or table.kinds.get(name) or _kind(table, name) for name in names}
    if chosen or (table.matrix is None and set(kinds.values()) <= set(_SPARE)):
        for name in named(kinds, "identifier", "blank"):
            kinds[name] = "number" if numerals(table, name).is_numeric else "category"
        return kinds
    for kind, reason in _SPARE.items():
        if unused := named(kinds, kind):
            hint = f" {option('time')} orders the rows by one." if kind == "date" else ""
            table.notes.append(f"Not used, being {reason}: {listing(unused)}.{hint}")
    return {name: kind for name, kind in kinds.items() if kind not in _SPARE}


def is_spare(table: Table, name: str) -> bool:
    return _kind(table, name) in _SPARE


def read_inputs(
    table: Table, kinds: Kinds, stop_words: Collection[str], quiet: Collection[str] = ()
) -> pd.DataFrame:
    """Return these columns as texts, floats and categories. Dates count as numbers.

    Blanks get a note, unless they are in a ``quiet`` column.
    """
    fitting = [numerals(table, name).marks for name in named(kinds, "number")]
    if len(plain := {marks[0] for marks in fitting if len(marks) == 1}) == 1:
        table.conventions["decimal"] = plain.pop()  # the columns that leave no doubt agree on it
    columns = {}
    for name, kind in kinds.items():
        if kind == "text":
            columns[name] = _texts(table, name, stop_words)
        elif kind == "category":
            columns[name] = _categories(table, name)
        elif kind == "date" and table.column(name).dtype.kind != "f":
            columns[name] = read_dates(table, name).tz_localize(None).to_julian_date().to_numpy()
        else:
            columns[name] = numerals(table, name).values()
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(table.lines)))
    numbers = [name for name in named(kinds, "number", "date") if name not in quiet]
    if (gaps := frame[numbers].isna().sum()).any():
        table.notes.append(
            f"{counted(gaps.sum(), 'number')} missing or infinite in "
            f"{listing(gaps.index[gaps > 0])}: marked as such, and replaced by the mean of earlier "
            "batches."
        )
    return frame


def as_written(table: Table, names: Iterable[str], is_file: bool) -> dict[str, Any]:
    """Return categories as a user's own model knows them: as pandas reads them from the file."""
    columns = {name: table.column(name).reset_index(drop=True) for name in names}
    for name, cells in columns.items() if is_file else ():
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        text = pd.DataFrame({"value": values}).to_csv()
        columns[name] = pd.read_csv(StringIO(text))["value"].array[codes]
    return columns


def _kind(table: Table, name: str) -> str:
    found = numerals(table, name)
    column = table.columns[name][found.present]
    if column.empty:
        return "blank"
    if found.is_numeric:
        is_id = name == ROW_NAMES or _numbers_rows(name, found.point[found.present])
        return "identifier" if is_id else "number"
    if share_of_dates(column) > 0.8:
        return "date"
    if name != ROW_NAMES and is_prose(column):
        return "text"
    if name == ROW_NAMES or (len(column) > 20 and column.nunique() > 0.95 * len(column)):
        return "identifier"
    if table.columns[name][found.present & ~found.unreadable].nunique() > 1:
        table.notes.append(
            f"{quoted(name)} mixes numbers with words or units, and is used as categories. "
            f"If a word stands for a blank, pass it as {option('missing')}."
        )
    return "category"


def _numbers_rows(name: str, values: np.ndarray) -> bool:
    """Whether the column has an identifier's name, and a whole number of its own for each row."""
    words = key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))  # ticketId
    is_sure = bool(_ID_NAME.fullmatch(words))
    if not (is_sure or _ID_IF_COUNTING.fullmatch(words)):
        return False
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    own = np.unique(values)
    counts = in_order(pd.Index(values)) or np.ptp(own) < 2 * len(own)
    return len(own) > 0.95 * len(values) and (is_sure or (counts and len(own) > 20))


def _categories(table: Table, name: str) -> pd.Categorical:
    if name in table.nominal:
        # Learners ignore case, so the second of "a" and "A" needs a name of its own.
        seen: Counter[str] = Counter()
        names = {}
        for value in table.nominal[name]:
            seen[folded := category(value)] += 1
            names[value] = folded if seen[folded] == 1 else f"{folded} ({seen[folded]})"
        return pd.Categorical(table.column(name).map(names))
    codes, cells = distinct(table.column(name))
    values = pd.Series([*map(category, cells)], dtype=object)
    return pd.Categorical(values.mask(values.isin(table.blanks)).tolist())[codes]


def _texts(table: Table, name: str, stop_words: Collection[str]) -> pd.Series:
    def unless_listed(word: re.Match[str]) -> str:
        return "" if key(word[0]) in stop_words else word[0]

    texts = pd.Series([*map(clean, table.column(name))], dtype=object)
    if empty := (texts == "").sum():
        table.notes.append(f"{quoted(name)} is empty in {counted(empty, 'row')}.")
    for word in sorted(filter(UNSPACED.match, stop_words), key=lambda word: (-len(word), word)):
        texts = texts.str.replace(word, " ")
    # A whole word first, so that both "aujourd'hui" and the "l" of "l'eau" can be listed.
    for pattern in (r"\w+(?:['-]\w+)+", r"\w+") if stop_words else ():
        texts = texts.str.replace(pattern, unless_listed, regex=True)
    return texts


def spread(table: Table, name: str) -> list[str]:
    """Add a column for each place of a list, and return their names.

    Any other column stands for itself.
    """
    expected, blanks = table.conventions.get(LENGTH + name), table.blanks
    try:
        lists = [_list_of_numbers(cell, blanks) for cell in table.columns[name]]
    except (ValueError, TypeError, OverflowError):
        if not expected:
            return [name]
        raise ValueError(f"{quoted(name)} must hold a list of {expected} numbers a row.") from None
    lengths = np.array([*map(len, lists)], dtype=int)
    if not (expected or lengths.any()):
        return [name]
    length = int(expected or np.bincount(lengths[lengths > 0]).argmax())
    if (odd := (lengths > 0) & (lengths != length)).any():
        if not expected and not any((numbers % 1 > 0).any() for numbers in lists):
            table.notes.append(f"Not used, being lists of different lengths: {quoted(name)}.")
            return []
        raise ValueError(
            f"{table.where(odd.argmax(), name)}, with {lengths[odd][0]} numbers where others have "
            f"{length}. Correct it, or name the other inputs in {option('columns')}."
        )
    check_size(cells=len(lists) * length)
    matrix = np.full((len(lists), length), np.nan)
    for row in np.flatnonzero(lengths):
        matrix[row] = lists[row]
    names = [f"{name}[{place}]" for place in range(length)]
    table.columns.update(zip(names, map(pd.Series, matrix.T), strict=True))
    table.conventions[LENGTH + name] = str(length)
    return names


def _list_of_numbers(cell: Any, blanks: Collection[str]) -> np.ndarray:
    if isinstance(cell, str) and _WRITTEN.fullmatch(cell):
        return np.array(re.findall(r"[^][,\s]+", cell), dtype=float)
    if isinstance(cell, tuple) and str not in map(type, cell):
        return np.array(cell, dtype=float).ravel()
    if key(cell) in blanks:
        return np.zeros(0)
    raise ValueError("no list of numbers")
