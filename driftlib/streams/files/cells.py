"""What a single cell says, however it is spelled."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

MISSING = (
    *("?", "na", "n/a", "nan", "null"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]"
)


def clean(value: Any) -> str:
    """Return the cell as text, with one spelling of accents and of white space."""
    if not isinstance(value, str):
        if isinstance(value, tuple):
            return ", ".join(map(clean, value))
        if value is None or pd.isna(value):
            return ""
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        value = str(int(value) if whole else value)
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", value)).split())


def key(value: Any) -> str:
    """Return what spellings of one name, label or category have in common."""
    folded = unicodedata.normalize("NFKC", clean(value)).casefold()
    return folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into the column's distinct cells, which are cleaned."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, [clean(value) for value in values]


def option(name: str, value: Any = None) -> str:
    """Spell an option for both Python and the command line, for use in a message."""
    flag = "--" + name.replace("_", "-")
    return f"{name}= ({flag})" if value is None else f"{name}={value!r} ({flag} {value})"


def quoted(value: Any) -> str:
    text = clean(value)
    return f"'{text}'" if len(text) <= 40 else f"'{text[:39]}…'"


def listing(values: Iterable[Any], most: int = 12) -> str:
    items = list(values)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")
