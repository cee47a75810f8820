"""CSV that a spreadsheet opens without running anyone's text as a formula."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def _defuse(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def to_csv(frame: pd.DataFrame) -> str:
    """Return the columns of `frame` as CSV, with a quote before text that reads as a formula."""
    header = [_defuse(name) for name in frame.columns]
    return frame.astype(object).map(_defuse).to_csv(index=False, header=header, lineterminator="\n")
