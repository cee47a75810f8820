"""What a single cell says, however it is spelled, and how a message quotes it."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]"
)
_SPACES = re.compile("   *")  # two or more; a literal start is found far sooner than " {2,}"


def clean(value: Any) -> str:
    """Return the cell as text, with one spelling of accents and of white space."""
    if not isinstance(value, str):
        if isinstance(value, tuple | list | np.ndarray):
            return ", ".join(map(clean, value))
        if value is None or pd.isna(value):
            return ""
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        value = value.decode(errors="replace") if isinstance(value, bytes) else value
        value = str(int(value) if whole else value)
    value = value.replace("\n", " ")
    if not value.isprintable():  # a quick test spares most cells the slow search
        value = " ".join(_INVISIBLE.sub("", value).split())
    else:
        value = _SPACES.sub(" ", value)
    return unicodedata.normalize("NFC", value).strip()


def key(value: Any) -> str:
    """Return what spellings of one name, label or category have in common."""
    folded = unicodedata.normalize("NFKC", clean(value)).casefold()
    return folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded


def category(value: Any) -> str:
    """Return one name for Sales and sales, or for 7 and 7.0; "" for a blank."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", key(value))


def quoted(value: Any) -> str:
    text = clean(value)
    return f"'{text}'" if len(text) <= 40 else f"'{text[:39]}…'"


def listing(values: Iterable[Any], most: int = 12) -> str:
    items = list(values)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")
