"""ADACC on many hyperplane streams, as the chapters on it and on the verdicts run it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftlib.adacc import ADACC
from driftlib.streams.hyperplanes import HyperplaneStream

Streams = Sequence[HyperplaneStream]


def seeded(model: ADACC, run: int, **changes: Any) -> ADACC:
    """Return a copy whose seed is the number of the run, so that variants have the same pool."""
    return clone(model).set_params(random_state=run, **changes)


def hits(streams: Streams, model: ADACC, **changes: Any) -> np.ndarray:
    """Return 100 where an example was predicted rightly and 0 elsewhere, with a row per stream.

    A mean of these is an accuracy in percent, and a mean of differences a gain in points.
    """
    right = [
        seeded(model, run, **changes).prequential(stream.X, stream.y) == stream.y
        for run, stream in enumerate(streams)
    ]
    return 100.0 * np.array(right)


def by_change(values: np.ndarray, streams: Streams) -> np.ndarray:
    """Average each run's values from one change to the next. Column 0 precedes the first change."""
    parts = (np.split(row, it.transitions[:, 0]) for row, it in zip(values, streams, strict=True))
    return np.array([[stretch.mean() for stretch in run] for run in parts])


def follow_snapshots(stream: HyperplaneStream, model: ADACC) -> pd.DataFrame:
    """Teach a new, seeded model the stream, and record each snapshot with the forecast it led to.

    ``change`` counts the changes that were complete by then. The first forecast is None.
    """
    # A first pass finds the dates, so that the second can stop at each.
    checks = clone(model).fit(stream.X, stream.y).stability_
    rows = []
    for start, stop in pairwise([0, *checks.loc[checks["kept"], "time"]]):
        model.partial_fit(stream.X[start:stop], stream.y[start:stop])
        change = int(np.searchsorted(stream.transitions[:, 1], stop))
        rows.append((change, model.snapshots_[-1], model.forecast_))
    return pd.DataFrame(rows, columns=["change", "snapshot", "forecast"])
