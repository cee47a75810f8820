"""A list of numbers in each cell, such as an embedding, as a column for each place."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.cells import key, quoted
from driftlib.streams.files import limits
from driftlib.streams.files.cells import option
from driftlib.streams.files.table import Table

#: With the column's name, the key of a list's length in ``Table.conventions``.
LENGTH = "length of "
_WRITTEN = re.compile(r"\s*\[(?:[-+\d.eE,\s]|nan)*\]\s*")  # as pandas puts one in a CSV file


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
