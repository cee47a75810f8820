"""The input columns, read as texts, numbers, categories, or lists such as embeddings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._rows.columns import TEXT_COLUMNS
from driftlib._utils.cells import category, clean, counted, key, listing, quoted, reads_as_text
from driftlib._utils.words import UNSPACED
from driftlib.own_data.files import limits
from driftlib.own_data.files.arff import declared_cells
from driftlib.own_data.files.cells import ROW_NAMES, Spelling, distinct, option
from driftlib.own_data.files.dates import in_order, read_dates
from driftlib.own_data.files.numerals import Numerals, decimal_mark
from driftlib.own_data.files.stamps import is_date
from driftlib.own_data.files.table import Table

_LARGEST = 1e100
_ID_NAME = re.compile(
    r"(.*[ _.-])?(id|key|nr|no|num|number|ref|index|idx|seq)|id[ _.].*|.*(#|№)|n|row|"
    r"column1|unnamed: 0"
)
_ID_IF_COUNTING = re.compile(r".*(id|no|nr|number)|ticket|case|order|invoice|issue|record|serial")
_SPARE = {"date": "dates", "identifier": "identifiers", "blank": "blank"}

#: With the column's name, the key of a list's length in ``Table.conventions``.
LENGTH = "length of "
_WRITTEN = re.compile(r"\s*\[(?:[-+\d.eE,\s]|nan)*\]\s*")  # as pandas puts one in a CSV file


def read_inputs(
    table: Table,
    names: Sequence[str],
    kinds: dict[str, str],
    chosen: bool,
    spelling: Spelling,
    stop_words: Collection[str],
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return these columns as texts, floats and categories, and the kind of each.

    Unless the user has ``chosen`` them, dates and identifiers are left out.
    """
    declared, missing = table.kinds | kinds, spelling.blanks
    cells = {name: table.column(name) for name in names}
    numerals = {
        name: Numerals(column, missing)
        for name, column in cells.items()
        if declared.get(name, "number") == "number"
    }
    decimal = spelling.decimal or ("." if table.unit == "line" and table.kinds else None)  # ARFF
    if plain := decimal_mark(numerals.values()):
        table.conventions["decimal"] = plain
    decimal = decimal or table.conventions.get("decimal")
    found = {name: declared.get(name) or _kind(table, name, numerals[name]) for name in names}
    if not chosen and (table.matrix is not None or set(found.values()) - set(_SPARE)):
        for kind, reason in _SPARE.items():
            if unused := [name for name in names if found[name] == kind]:
                hint = f" {option('time')} orders the rows by one." if kind == "date" else ""
                table.notes.append(f"Not used, being {reason}: {listing(unused)}.{hint}")
        found = {name: kind for name, kind in found.items() if kind not in _SPARE}

    texts, numbers, categories = {}, {}, {}
    for name, kind in found.items():
        if name in table.nominal and kind != "category":
            declared_cells(table, name, missing)  # only to refuse a value that is not declared
        if kind == "text":
            texts[name] = [clean(cell) for cell in cells[name]]
        elif kind == "date":
            # The format that the user has given is the time column's.
            dates = read_dates(table, name, replace(spelling, date_format=None)).times
            numbers[name] = dates.to_julian_date().to_numpy()
        elif kind == "category" or (name not in declared and not numerals[name].is_numeric):
            categories[name] = _categories(table, name, missing)
            if name not in declared:
                _note_numbers(table, name, numerals[name])
        else:
            numbers[name] = numerals[name].values(table, name, decimal)
            if (huge := np.abs(numbers[name]) > _LARGEST).any():
                raise ValueError(
                    f"{table.where(huge.argmax(), name)}, which is too large to scale. "
                    f"If it stands for a blank, pass it as {option('missing')}."
                )
    if gaps := {name: n for name, values in numbers.items() if (n := np.isnan(values).sum())}:
        table.notes.append(
            f"{counted(sum(gaps.values()), 'number')} missing or infinite in {listing(gaps)}: "
            "marked as such, and replaced by the mean of earlier batches."
        )
    strings = {}
    unspaced = sorted(filter(UNSPACED.match, stop_words), key=lambda word: (-len(word), word))
    for name, written in texts.items():
        if empty := written.count(""):
            table.notes.append(f"{quoted(name)} is empty in {counted(empty, 'row')}.")
        kept = [_without(stop_words, unspaced, cell) for cell in written] if stop_words else written
        strings[name] = pd.Series(kept, dtype=object)
    frame = pd.DataFrame(strings | numbers | categories, index=pd.RangeIndex(len(table.lines)))
    frame.attrs[TEXT_COLUMNS] = list(texts)
    kinds = {name: "date" if found[name] == "date" else "number" for name in numbers}
    return frame, dict.fromkeys(texts, "text") | kinds | dict.fromkeys(categories, "category")


def read_matrix(table: Table) -> sparse.csr_matrix | None:
    """Return the numbers of a sparse file."""
    if table.matrix is None:
        return None
    X = sparse.csr_matrix(table.matrix, dtype=float, copy=True)
    if (wrong := ~np.isfinite(X.data)).any():
        table.notes.append(f"Missing or infinite numbers count as 0; there are {wrong.sum():,}.")
        X.data[wrong] = 0
    return X


def _kind(table: Table, name: str, numerals: Numerals) -> str:
    present = int(numerals.present.sum())
    if not present:
        return "blank"
    if name == ROW_NAMES:
        return "identifier"
    if numerals.is_numeric:
        return (
            "identifier"
            if _numbers_rows(name, numerals.parsed["."][numerals.present])
            else "number"
        )
    column = table.columns[name][numerals.present]
    variety = column.nunique() / present
    sample = distinct(column.iloc[:: max(1, present // 500)])[1]
    if np.mean([is_date(cell) for cell in sample]) > 0.8:
        return "date"
    if reads_as_text(sample, variety) or isinstance(column.iloc[0], tuple):
        return "text"
    return "identifier" if variety > 0.95 and present > 20 else "category"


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


def _categories(table: Table, name: str, missing: Collection[str]) -> pd.Categorical:
    if name in table.nominal:
        # Learners ignore case, so the second of "a" and "A" needs a name of its own.
        seen: Counter[str] = Counter()
        names = {}
        for value in table.nominal[name]:
            seen[folded := category(value)] += 1
            names[value] = folded if seen[folded] == 1 else f"{folded} ({seen[folded]})"
        return pd.Categorical(declared_cells(table, name, missing).map(names))
    codes, cells = distinct(table.columns[name])
    values = [value if value and value not in missing else None for value in map(category, cells)]
    return pd.Categorical(values)[codes]


def _note_numbers(table: Table, name: str, numerals: Numerals) -> None:
    readable = numerals.present & ~numerals.unreadable
    if table.columns[name][readable].nunique() > 1:
        table.notes.append(
            f"{quoted(name)} mixes numbers with words or units, and is used as categories. "
            f"If a word stands for a blank, pass it as {option('missing')}."
        )


def _without(stop_words: Collection[str], unspaced: list[str], text: str) -> str:
    def unless_listed(word: re.Match[str]) -> str:
        return "" if unicodedata.normalize("NFKC", word[0]).casefold() in stop_words else word[0]

    for word in unspaced:
        text = text.replace(word, " ")
    # A whole word first, so that both "aujourd'hui" and the "l" of "l'eau" can be listed.
    return re.sub(r"\w+", unless_listed, re.sub(r"\w+(?:['-]\w+)+", unless_listed, text))


def spread(table: Table, name: str, missing: Collection[str]) -> list[str]:
    """Add a column for each place of a list, and return their names.

    Any other column stands for itself.
    """
    expected = table.conventions.get(LENGTH + name)
    lists = _lists(table.columns[name], missing)
    if lists is None and expected:
        raise ValueError(f"{quoted(name)} must hold a list of {expected} numbers in each row.")
    lengths = np.array([len(numbers) for numbers in lists or ()], dtype=int)
    if lists is None or not (expected or lengths.any()):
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
    limits.check_shape(len(lists), length)
    matrix = np.full((len(lists), length), np.nan)
    for row in np.flatnonzero(lengths):
        matrix[row] = lists[row]
    names = [f"{name}[{place}]" for place in range(length)]
    table.columns.update(zip(names, map(pd.Series, matrix.T), strict=True))
    table.conventions[LENGTH + name] = str(length)
    return names


def _lists(column: pd.Series, missing: Collection[str]) -> list[np.ndarray] | None:
    """Return each cell's numbers, or None if some cell holds anything else."""
    lists = []
    for cell in column:
        if (numbers := _numbers(cell)) is None and key(cell) not in ("", *missing):
            return None
        lists.append(np.zeros(0) if numbers is None else numbers)
    return lists


def _numbers(cell: Any) -> np.ndarray | None:
    if isinstance(cell, str) and _WRITTEN.fullmatch(cell):
        cell = re.findall(r"[^][,\s]+", cell)
    elif not isinstance(cell, tuple) or str in map(type, cell):
        return None
    try:
        return np.array(cell, dtype=float).ravel()
    except (ValueError, TypeError, OverflowError):
        return None
