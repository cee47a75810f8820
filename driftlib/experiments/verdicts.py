"""The one rule that judges every claim in the book; the chapter on drift explains it.

A claim names a quantity that each run measures once, and a range. It holds if the 95% interval for
the quantity's mean is wholly inside the range, and does not hold if it is wholly outside.
"""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"
MIN_RUNS = 8  # fewer say too little about how much runs vary


@dataclass(frozen=True)
class Interval:
    """A mean over runs, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        mean, low, high = (signed(value, spec or ".2f") for value in astuple(self))
        return mean if np.isnan(self.low) else f"{mean} ({low} to {high})"


def signed(value: float, spec: str = "g") -> str:
    """Format a number with a true minus sign, and none before a zero."""
    return format(value, f"z{spec}").replace("-", "−")


def interval(values: ArrayLike) -> Interval:
    """Return Student's t interval for one number per run. A single run has no interval.

    Examples
    --------
    >>> f"{interval([1.0, 2.0, 3.0]):.1f}"
    '2.0 (−0.5 to 4.5)'
    """
    values = np.asarray(values, dtype=float)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise ValueError(f"An interval needs one finite value per run, not {values!r}.")
    mean = float(values.mean())
    if len(values) == 1:
        return Interval(mean, np.nan, np.nan)
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Interval(mean, mean - half, mean + half)


@dataclass(frozen=True)
class Range:
    """Where a claim puts its quantity, in percent or in percentage points."""

    above: float = -np.inf
    below: float = np.inf

    def __post_init__(self) -> None:
        if not self.above < self.below or np.isinf([self.above, self.below]).all():
            raise ValueError("A claim needs a range that results can hit and miss.")

    def __str__(self) -> str:
        ends = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {signed(at)}" for side, at in ends.items() if np.isfinite(at))


BETTER = Range(above=0.1)  # by more than one example in a thousand
NO_WORSE = Range(above=-0.1)
SIMILAR = Range(above=-1, below=1)
ALMOST_ALL = Range(above=90)


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement, and the measurements that judge it."""

    statement: str
    quantity: str  # in words that "must be above 0.1" can follow
    values: ArrayLike  # of the quantity, one for each run
    claimed: Range = BETTER

    @property
    def verdict(self) -> str:
        found = interval(self.values)
        if np.size(self.values) < MIN_RUNS:
            return UNDECIDED
        if self.claimed.above < found.low and found.high < self.claimed.below:
            return HOLDS
        outside = found.high <= self.claimed.above or found.low >= self.claimed.below
        return FAILS if outside else UNDECIDED

    @property
    def test(self) -> str:
        return f"{self.quantity} must be {self.claimed}."


def verdicts(claims: Iterable[Claim]) -> pd.DataFrame:
    """Return a table for a page, with a row for each claim."""
    rows = [
        (claim.statement, claim.test, interval(claim.values), np.size(claim.values), claim.verdict)
        for claim in claims
    ]
    return pd.DataFrame(rows, columns=["Claim", "Test", "Ours", "Runs", "Verdict"])


def overall(readings: Sequence[Claim]) -> str:
    """Sum up the verdicts that one claim gets under several readings of its paper."""
    found = [claim.verdict for claim in readings]
    if found.count(HOLDS) == len(found):
        return "reproduced"
    if HOLDS in found:
        return f"reproduced under {found.count(HOLDS)} of {len(found)} readings"
    return "not reproduced" if found.count(FAILS) > len(found) / 2 else UNDECIDED
