"""How a file spells its cells, and how a message names an option."""

import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import clean, key
from driftlib._utils.validation import check_choice

MISSING = (
    *("?", "na", "n/a", "nan", "null", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
#: These may be a class or a category, but among numbers or dates they are blanks.
NO_VALUE = ("none", "nil", "nat", "undefined", ".", "-", "--", "–", "—")
ROW_NAMES = "row names"  # for the column that R writes without a header
DATE_ORDERS = ("day-first", "month-first", "year-first")


@dataclass(frozen=True)
class Spelling:
    """What the user has said about the cells; see ``read_stream``."""

    missing: Iterable[str] | None = None
    decimal: str | None = None
    date_order: str | None = None
    date_format: str | None = None
    time_zone: str | None = None

    def __post_init__(self) -> None:
        check_choice("date_order", self.date_order, [*DATE_ORDERS, None])
        check_choice("decimal", self.decimal, [".", ",", None])
        if self.date_order and self.date_format:
            raise ValueError(f"Pass {option('date_order')} or {option('date_format')}, not both.")

    @property
    def blanks(self) -> Collection[str]:
        return MISSING if self.missing is None else [key(mark) for mark in self.missing]


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into the column's distinct cells, which are cleaned."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, [clean(value) for value in values]


def option(name: str, value: Any = None) -> str:
    """Spell an option for both Python and the command line, for use in a message."""
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{name}= ({flag})"
    return f"{name}={value!r} ({flag} {shlex.quote(value)})"
