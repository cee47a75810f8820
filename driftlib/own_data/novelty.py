"""Signs that a file is unlike the rows that a model remembers."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
from scipy import stats

from driftlib._rows.columns import missing
from driftlib._rows.encoders import n_rows, take
from driftlib._rows.store import NewRows, Rows
from driftlib._utils.cells import listing, quoted
from driftlib.text import WordCounts

_SAMPLE_ROWS = 2_000
_RECENT_LABELS = 1_000
_EXCESS = 0.2  # of a share over the expected one; less is ordinary change
_ODDS_RATIO = 3.0
_CHANCE = 1e-4


def unfamiliar(model: Any, X: Any) -> Iterator[str]:
    """Yield a sentence for each input that the model can make little of."""
    new = model._encoded(take(X, np.arange(0, n_rows(X), 1 + n_rows(X) // _SAMPLE_ROWS)))
    known = model._store_.rows
    if known.words:
        yield from _words(known, new)
    if known.categories:
        yield from _categories(known, new, model._encoder_.named("category"))
    if known.numbers is not None and hasattr(model._encoder_, "numeric"):
        yield from _numbers(known, new, model._encoder_.numeric)


def unusual_shares(
    model: Any, predicted: np.ndarray, probabilities: np.ndarray | None = None
) -> Iterator[str]:
    """Yield a sentence if a class is predicted far more or less often than it lately occurred.

    Any probabilities must agree: on the same kind of rows, a rare class is seldom the likeliest,
    and a threshold moves the predictions on purpose.
    """
    recent = model._store_.labels[model._store_.weights > 0][-_RECENT_LABELS:]
    for place, label in reversed([*enumerate(model.classes_)]):
        now, then = np.sum(predicted == label), np.sum(recent == label)
        expected = now if probabilities is None else round(probabilities[:, place].sum())
        if all(_differ(count, len(predicted), then, len(recent)) for count in (now, expected)):
            yield (
                f"{now / len(predicted):.0%} of the rows are predicted {quoted(label)}, "
                f"against {then / len(recent):.0%} of the recent labels."
            )
            return


def _differ(count: int, total: int, usual_count: int, usual_total: int) -> bool:
    counts = np.array([[total - count, count], [usual_total - usual_count, usual_count]])
    odds = (counts[:, 1] + 0.5) / (counts[:, 0] + 0.5)
    return odds.max() > _ODDS_RATIO * odds.min() and stats.fisher_exact(counts).pvalue < _CHANCE


def _words(known: Rows, new: NewRows) -> Iterator[str]:
    assert known.words
    counts = known.words.counts
    unknown = _is_new(new.words, known.words)[new.words.counts.indices]
    # Good and Turing: the share seen just once estimates the share not seen at all.
    usual = (np.bincount(counts.indices) == 1).sum() / max(1, counts.nnz)
    if _exceeds(unknown, usual):
        yield (
            f"{np.mean(unknown):.0%} of the words are new to the model, "
            f"where {usual:.0%} would be usual."
        )
    empty = np.diff(new.words.counts.indptr) == 0
    if _exceeds(empty, np.mean(np.diff(counts.indptr) == 0)):
        yield f"{np.mean(empty):.0%} of the rows have no words."


def _categories(known: Rows, new: NewRows, columns: list[str]) -> Iterator[str]:
    assert known.categories
    past, now = known.categories, new.categories
    for name in columns:
        usual = np.sum(past.totals()[_belongs(past, name)] == 1) / past.counts.shape[0]
        strange = _belongs(now, name) & _is_new(now, past)
        unknown = now.counts @ strange > 0
        if _exceeds(unknown, usual):
            yield (
                f"{np.mean(unknown):.0%} of the rows have a {quoted(name)} that is new to the "
                f"model: {listing(compress(now.columns, strange), 3)}."
            )


def _belongs(categories: WordCounts, column: str) -> np.ndarray:
    prefix, blank = f"{column} = ", missing(column)
    return np.array([it.startswith(prefix) or it == blank for it in categories.columns], bool)


def _is_new(new: WordCounts, known: WordCounts) -> np.ndarray:
    return np.array([name not in known.columns for name in new.columns], bool)


def _numbers(known: Rows, new: NewRows, columns: list[str]) -> Iterator[str]:
    assert known.numbers is not None
    for name, past, now in zip(
        columns, known.numbers.toarray().T, new.numbers.toarray().T, strict=True
    ):
        low, high = np.fmin.reduce(past), np.fmax.reduce(past)
        outside = (now < low) | (now > high)
        if _exceeds(outside, 2 / (len(past) + 1)):
            yield (
                f"{outside.mean():.0%} of the rows have a {quoted(name)} outside the range that "
                f"the model knows, {low:g} to {high:g}."
            )
        if _exceeds(np.isnan(now), np.isnan(past).mean()):
            yield f"{np.isnan(now).mean():.0%} of the rows have no {quoted(name)}."


def _exceeds(flags: Any, usual: float) -> bool:
    """Whether the share of true flags is above the usual one by much, and beyond chance."""
    if not len(flags) or np.mean(flags) <= usual + _EXCESS:
        return False
    return bool(stats.binom.sf(np.sum(flags) - 1, len(flags), max(usual, 0.01)) < _CHANCE)
