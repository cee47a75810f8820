"""Errors run by run, so that two learners are compared on the very same streams."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.checks import check_integer
from driftlib.evaluation import Result
from driftlib.experiments.verdicts import interval
from driftlib.streams import Stream
from driftlib.text import LtcVectorizer


def seeds(trials: int, seed: int) -> range:
    check_integer("trials", trials, minimum=1)
    return range(seed, seed + trials)


def errors_by_run(
    result: Result, stream: str | None = None, batches: Iterable[int] | None = None
) -> pd.DataFrame:
    """Return the error in percent, with a row per run and a column per learner.

    It is taken over all streams and batches, unless some are named.
    """
    rows = result.batches
    if stream is not None:
        rows = rows[rows["stream"] == stream]
    if batches is not None:
        rows = rows[rows["batch"].isin(list(batches))]
    totals = rows.pivot_table(["errors", "size"], "run", "learner", "sum", sort=False)
    return (100 * totals["errors"] / totals["size"]).rename_axis(columns=None)


def gains(errors: pd.DataFrame, over: str) -> pd.DataFrame:
    """From :func:`errors_by_run`, make a table of each learner's error and gain over one."""
    gain = {name: interval(errors[over] - errors[name]) for name in errors if name != over}
    return pd.DataFrame(
        {"error, %": errors.mean(), "gain, points": pd.Series(gain)}, errors.columns
    )


def vectors(train: Stream, test: Stream) -> tuple[Any, np.ndarray, Any, np.ndarray]:
    """Return X and y of some batches to train on and some to test on, in the former's words."""
    seen, y, _ = map(np.concatenate, zip(*train, strict=True))
    unseen, truth, _ = map(np.concatenate, zip(*test, strict=True))
    words = LtcVectorizer()
    return words.fit_transform(seen), y, words.transform(unseen), truth
