"""Compares learners over several streams by their ranks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from driftlib._utils.checks import check_number
from driftlib.evaluation.result import Result


@dataclass(frozen=True, eq=False)
class Comparison:
    """The outcome of :func:`compare`.

    Attributes
    ----------
    errors, ranks : DataFrame
        A row per stream and a column per learner. Rank 1 is best, and ties share their ranks.
    mean_ranks : Series
        Best first.
    statistic, p_value : float
        Friedman's test, corrected for ties, of whether all learners rank alike. The p-value is
        the chi-squared approximation, which is rough for few streams.
    critical_difference : float
        By Nemenyi's test, two learners differ if their mean ranks are further apart than this.
    """

    errors: pd.DataFrame
    ranks: pd.DataFrame
    mean_ranks: pd.Series
    statistic: float
    p_value: float
    critical_difference: float


def compare(errors: Result | pd.DataFrame, alpha: float = 0.05) -> Comparison:
    """Rank the learners on each stream, and test whether they differ.

    The tests take the streams to be independent, so runs of one stream count once, by their mean.

    Parameters
    ----------
    errors : Result or DataFrame
        What :func:`driftlib.evaluate` returned, or a row per stream and a column per learner.
    alpha : float
        The significance level of the critical difference.

    Examples
    --------
    >>> errors = pd.DataFrame({"old": [0.3, 0.2, 0.4, 0.1], "new": [0.2, 0.1, 0.3, 0.2]})
    >>> compare(errors).mean_ranks.to_dict()
    {'new': 1.25, 'old': 1.75}
    """
    check_number("alpha", alpha, above=0, maximum=1)
    if isinstance(errors, Result):
        errors = errors.summary().pivot_table("error", "stream", "learner", sort=False)
    errors = pd.DataFrame(errors).astype(float)
    n_streams, n_learners = errors.shape
    if n_streams < 2 or n_learners < 2:
        raise ValueError(
            f"A comparison needs at least two streams and two learners, not {n_streams} and "
            f"{n_learners}."
        )
    if len(gaps := errors.columns[errors.isna().any()]):
        raise ValueError(f"{gaps[0]!r} lacks an error on some stream; leave out one or the other.")

    ranks = errors.rank(axis="columns")
    centred = ranks.to_numpy() - (n_learners + 1) / 2
    spread = (centred**2).sum()
    statistic = (n_learners - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    widest = stats.studentized_range.ppf(1 - alpha, n_learners, np.inf)
    return Comparison(
        errors,
        ranks,
        ranks.mean().sort_values(kind="stable"),
        float(statistic),
        float(stats.chi2.sf(statistic, n_learners - 1)),
        float(widest * np.sqrt(n_learners * (n_learners + 1) / (12 * n_streams))),
    )
