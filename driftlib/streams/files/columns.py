"""Decide what each column holds: text, numbers or categories."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from driftlib.streams.files.cells import clean, counted, distinct, key, listing, option, quoted
from driftlib.streams.files.numerals import Numerals, decimal_mark
from driftlib.streams.files.table import Table
from driftlib.streams.files.times import is_date, read_times

_LARGEST = 1e100
_ID_NAME = re.compile(r"(.*[ _.])?id|index|row|nr?o?|#|column1|unnamed: 0")


@dataclass
class Inputs:
    """The columns that a learner gets, each with a value for every row."""

    texts: dict[str, np.ndarray] = field(default_factory=dict)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)  # NaN where missing
    categories: dict[str, np.ndarray] = field(default_factory=dict)

    def kinds(self) -> dict[str, str]:
        groups = {"text": self.texts, "number": self.numbers, "category": self.categories}
        return {name: kind for kind, group in groups.items() for name in group}


def read_inputs(
    table: Table,
    names: Sequence[str],
    kinds: dict[str, str],
    chosen: bool,
    missing: Collection[str],
    decimal: str | None,
    date_order: str | None,
) -> Inputs:
    """Read these columns. Unless the user has ``chosen`` them, leave out dates and identifiers."""
    declared = table.kinds | kinds
    numerals = {
        name: Numerals(table.columns[name], missing)
        for name in names
        if declared.get(name, "number") == "number"
    }
    decimal = decimal or ("." if table.unit == "line" and table.kinds else None)  # ARFF
    decimal = decimal or decimal_mark(numerals.values())
    found = {name: declared.get(name) or _kind(table, name, numerals[name]) for name in names}
    spare = {"date": "dates", "identifier": "identifiers", "blank": "blank"}
    if not chosen and (table.matrix is not None or set(found.values()) - set(spare)):
        for kind, reason in spare.items():
            if unused := [name for name in names if found[name] == kind]:
                hint = f" {option('time')} orders the rows by one." if kind == "date" else ""
                table.notes.append(f"Not used, being {reason}: {listing(unused)}.{hint}")
        found = {name: kind for name, kind in found.items() if kind not in spare}

    inputs = Inputs()
    for name, kind in found.items():
        column = table.columns[name]
        if kind == "text":
            inputs.texts[name] = np.array([clean(cell) for cell in column], dtype=object)
        elif kind == "date":
            dates = pd.DatetimeIndex(read_times(table, name, date_order, decimal, missing))
            inputs.numbers[name] = dates.to_julian_date().to_numpy()
        elif kind == "category" or (name not in declared and not numerals[name].is_numeric):
            inputs.categories[name] = _categories(column, missing)
        else:
            inputs.numbers[name] = numerals[name].values(table, name, decimal)
            if (huge := np.abs(inputs.numbers[name]) > _LARGEST).any():
                raise ValueError(
                    f"{table.where(huge.argmax(), name)}, which is too large to scale. "
                    f"If it stands for a blank, pass it as {option('missing')}."
                )
    if gaps := {
        name: n for name, values in inputs.numbers.items() if (n := np.isnan(values).sum())
    }:
        table.notes.append(
            f"{counted(sum(gaps.values()), 'number')} missing or infinite in {listing(gaps)}: "
            "marked as such, and replaced by the mean of earlier batches."
        )
    for name, texts in inputs.texts.items():
        if empty := int((texts == "").sum()):
            table.notes.append(f"{quoted(name)} is empty in {counted(empty, 'row')}.")
    return inputs


def _kind(table: Table, name: str, numerals: Numerals) -> str:
    present = int(numerals.present.sum())
    if not present:
        return "blank"
    column = table.columns[name][numerals.present]
    variety = column.nunique() / present
    if numerals.is_numeric:
        values = numerals.readings["."][numerals.present]
        whole = np.isfinite(values).all() and (values % 1 == 0).all()
        is_id = whole and variety == 1 and _ID_NAME.fullmatch(key(name))
        return "identifier" if is_id else "number"
    sample = distinct(column.iloc[:: max(1, present // 500)])[1]
    if np.mean([is_date(cell) for cell in sample]) > 0.8:
        return "date"
    # Chinese, Japanese and Thai are written without spaces.
    words = np.mean(
        [len(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|\S+?(?= |$)", c)) for c in sample]
    )
    if words >= 5 or (words >= 2 and variety > 0.5) or isinstance(column.iloc[0], tuple):
        return "text"
    return "identifier" if variety > 0.95 and present > 20 else "category"


def _categories(column: pd.Series, missing: Collection[str]) -> np.ndarray:
    codes, cells = distinct(column)
    values = [re.sub(r"^(-?\d+)\.0+$", r"\1", key(cell)) for cell in cells]
    return np.array(["" if value in missing else value for value in values], dtype=object)[codes]
