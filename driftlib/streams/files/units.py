"""What stands beside a number: a unit, a currency, or k for thousand."""

import numpy as np
import pandas as pd

from driftlib._rows.cells import quoted
from driftlib.streams.files.cells import option
from driftlib.streams.files.table import Table

CURRENCIES = "$€£¥₹"
_FACTORS = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_MONEY = {*CURRENCIES, "usd", "eur", "gbp", "chf"}


def measures(units: set[str], abbreviates: bool = False) -> dict[str, tuple[str, float]]:
    """Return what each unit measures, and its factor. Without a k beside it, m may be metres."""
    endings = {unit: unit.lstrip(CURRENCIES) for unit in units}
    factors = _FACTORS if abbreviates or "k" in endings.values() else {}
    return {
        unit: (unit.removesuffix(end), factors[end]) if end in factors else (unit, 1.0)
        for unit, end in endings.items()
    }


def in_one_unit(table: Table, name: str, numbers: np.ndarray, units: pd.Series) -> np.ndarray:
    """Return the numbers with 1.5k as 1500, unless their units may differ."""
    unit_key, factor_key = f"unit of {name}", f"abbreviations in {name}"
    found = measures(set(units), factor_key in table.conventions)
    factors = units.map({unit: factor for unit, (_, factor) in found.items()}).to_numpy(float)
    measured = units.map({unit: what for unit, (what, _) in found.items()}).to_numpy(object)
    numbers, has_unit = numbers * factors, measured != ""
    if (factors > 1).any():
        row = (factors > 1).argmax()
        table.notes.append(f"{table.where(row, name)}, read as {numbers[row]:,.12g}.")
        table.conventions[factor_key] = "k"
    if not has_unit.any():
        return numbers
    remedy = f"Write them in one unit, or name the column in {option('categorical')}."
    unit = table.conventions.setdefault(unit_key, measured[has_unit][0])
    if (other := has_unit & (measured != unit)).any():
        raise ValueError(
            f"{table.where(other.argmax(), name)}, but its other numbers are in {quoted(unit)}. "
            + remedy
        )
    sizes = np.abs(numbers)
    bare, marked = ~has_unit & (sizes > 0), has_unit & (sizes > 0)
    if bare.any() and marked.any() and unit not in _MONEY:
        where = f"{table.where(bare.argmax(), name)}, among numbers in {quoted(unit)}"
        if not 0.1 < np.median(sizes[bare]) / np.median(sizes[marked]) < 10:
            raise ValueError(f"{where} that are of quite another size. {remedy}")
        table.notes.append(f"{where}, and is taken to be in that unit too.")
    return numbers
