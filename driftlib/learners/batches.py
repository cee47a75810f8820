"""Which batch a row belongs to, and what a batch's name means."""

import datetime
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import quoted
from driftlib._utils.checks import check_integer

_LONGEST_SKIP = 1000  # batches; numbers further apart are times, and are counted like dates
_NUMBERED = re.compile(r"(\D*)(?:\d+|\d{4}\D.*)")

Name = tuple[str, Any]  # a kind, and a number or text that stands for the user's value


def rows_by_size(n_rows: int, size: int) -> list[tuple[None, np.ndarray]]:
    check_integer("batch_size", size, minimum=1)
    # Strategies judge by the newest batch, so a few rows left over join the one before.
    parts = np.split(np.arange(n_rows), range(size, n_rows - (size - 1) // 4, size))
    return [(None, rows) for rows in parts]


def rows_by_batch(n_rows: int, batches: Any) -> list[tuple[Any, np.ndarray]]:
    """Return each batch's value and rows, oldest first."""
    if np.shape(batches) != (n_rows,) or pd.isna(np.asarray(batches)).any():
        raise ValueError(f"batches must give the batch of each of the {n_rows} rows.")
    values = np.asarray(batches)
    if getattr(getattr(batches, "dtype", None), "ordered", False):
        keys = pd.Categorical(batches).codes
    elif not isinstance(values[0], str):
        keys = values
    elif _go_by_number([*map(str, pd.unique(values))]):
        keys = np.array([_padded(str(name)) for name in values])
    elif (np.diff(keys := pd.factorize(values)[0]) < 0).any():
        again = values[1:][np.diff(keys) < 0][0]
        raise ValueError(
            f"The batch {quoted(again)} comes again after others, so the order of the batches is "
            "unclear. Pass dates or numbers as batches, or an ordered pandas Categorical."
        )
    ranks = pd.factorize(keys, sort=True)[0]
    groups = np.split(np.argsort(ranks, kind="stable"), np.cumsum(np.bincount(ranks))[:-1])
    return [(values[rows[0]], rows) for rows in groups]


def placed(
    batch: Any, names: dict[Name, int], n_batches: int, is_newest: bool
) -> tuple[int, dict[Name, int], bool]:
    """Return a batch's number, the names with its own, and whether it pushes later batches on.

    A count is the batch's own number. Other values, such as years, are counted in their order.
    """
    if batch is None:
        return n_batches, names, False
    kind, value = name = _name_of(batch)
    if name in names:
        return names[name], names, False
    kinds = {known for known, _ in names}
    if kind == "number" and kind not in kinds:
        if value < 0 and n_batches:
            raise ValueError(f"The batches so far count from 0, so none is {batch}.")
        if value % 1 == 0 and is_newest * n_batches <= value <= n_batches + _LONGEST_SKIP:
            return int(value), names, False
        if not names:
            names, kinds = {(kind, number): number for number in range(n_batches)}, {kind}
    if kinds - {kind}:
        raise ValueError(f"Each batch so far is known by a {min(kinds)}, but {batch!r} is not one.")
    later = []
    if not is_newest and kind != "name":
        later = [number for (_, other), number in names.items() if other > value]
    elif not is_newest and _go_by_number([value, *(other for _, other in names)]):
        later = [number for (_, other), number in names.items() if _padded(other) > _padded(value)]
    own = min(later, default=n_batches)
    moved = {other: number + (number >= own) for other, number in names.items()}
    return own, moved | {name: own}, own < n_batches


def _name_of(batch: Any) -> Name:
    if not isinstance(batch, tuple) and (np.ndim(batch) or pd.isna(batch)):
        raise ValueError(f"batch must be one number, date or name, not {batch!r:.60}.")
    if isinstance(batch, pd.Period):
        return "date", batch.start_time.timestamp()
    if isinstance(batch, datetime.date | np.datetime64):
        return "date", pd.Timestamp(batch).timestamp()
    if isinstance(batch, datetime.timedelta | np.timedelta64):
        return "duration", pd.Timedelta(batch).total_seconds()
    if isinstance(batch, Real):
        return "number", np.asarray(batch).item()
    return "name", str(batch)


def _go_by_number(names: list[str]) -> bool:
    """Whether they are such as "week 2" or "2024-03". Others, such as "Jan 5", go as they come."""
    matches = [_NUMBERED.fullmatch(name) for name in names]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def _padded(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def check_classes(classes: Any, labels: np.ndarray) -> Any:
    given = np.asarray(classes)
    if given.shape == labels.shape and given.dtype.kind in "iuf":
        repeats = len(np.unique(given)) < len(given) and not np.isin(labels, given).all()
        if repeats or (given % 1).any():
            raise ValueError(
                "The third argument of partial_fit lists the classes, but these values look like "
                "weights. Pass weights as sample_weight=."
            )
    return classes
