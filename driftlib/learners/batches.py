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
_NEW_YEAR = re.compile(r"(\D*(12|5[23]|36[56])|Q4)(\.0)? to \D*0*1(\.0)?")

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
    else:
        keys = pd.factorize(values)[0]
        if (np.diff(keys) < 0).any():
            raise _unclear(f"{quoted(values[1:][np.diff(keys) < 0][0])} comes again after others")
    ranks = pd.factorize(keys, sort=True)[0]
    back = np.flatnonzero(np.diff(ranks) < 0)
    if len(back) and all(_NEW_YEAR.fullmatch(f"{values[at]} to {values[at + 1]}") for at in back):
        raise _unclear(f"{quoted(values[back[0] + 1])} follows {quoted(values[back[0]])}")
    groups = np.split(np.argsort(ranks, kind="stable"), np.cumsum(np.bincount(ranks))[:-1])
    return [(values[rows[0]], rows) for rows in groups]


def _unclear(why: str) -> ValueError:
    return ValueError(
        f"The order of the batches is unclear, as {why}. Pass dates or periods as batches, or "
        "numbers that keep rising."
    )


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
    if kind == "number":
        numbers = [other for its, other in names if its == kind]
        if value < 0 and n_batches and not numbers:
            raise ValueError(f"The batches so far count from 0, so none is {batch}.")
        first, last = n_batches if is_newest else 0, n_batches + (0 if numbers else _LONGEST_SKIP)
        if (
            value % 1 == 0
            and first <= value <= last
            and min(numbers, default=np.inf) > _LONGEST_SKIP
        ):
            return int(value), names, False
        names = names or {(kind, number): number for number in range(n_batches)}
    if others := {its for its, _ in names} - {kind, "number"}:
        raise ValueError(f"The batches so far go by {min(others)}, so none is {batch!r}.")
    alike = {} if is_newest else {other: at for (its, other), at in names.items() if its == kind}
    later = []
    if kind != "name":
        later = [at for other, at in alike.items() if other > value]
    elif _go_by_number([value, *alike]):
        later = [at for other, at in alike.items() if _padded(other) > _padded(value)]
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
