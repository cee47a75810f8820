"""The changes that the learner reports, and what moved at each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.segments import Segments

_N_FEATURES = 10
_CANDIDATES = 200  # the largest shifts, which are tested
_LEAST_SHIFT = 0.25  # of the largest; below that, most are noise
_STANDARD_ERRORS = 3.0


@dataclass(frozen=True)
class Change:
    """A change of concept that :class:`~driftlib.DriftClassifier` has found.

    The newest change is revised as more batches of its concept arrive.

    Attributes
    ----------
    batch : int
        The first batch of the new concept, counted from 0.
    noticed : int
        The batch after which the change was first reported.
    returns_to : int or None
        The first batch of the earlier concept that has come back; None for a new concept.
    evidence : float
        The natural logarithm of the Bayes factor for a change here, when it was reported.
        If the new rows were few or unusual, it is at most a like measure of how much worse than
        usual they were predicted.
    gained, lost : tuple of (feature, label, shift)
        Up to ten words or columns whose weight for a label rose or fell most, largest first.
        Those that moved little, or that the rows do not bear out, are left out: there may be none.
        With two classes the label is the second. A column without a name is given by its index.
    """

    batch: int
    noticed: int
    returns_to: int | None
    evidence: float
    gained: tuple[tuple[Any, Any, float], ...] = ()
    lost: tuple[tuple[Any, Any, float], ...] = ()

    def renumbered(self, numbers: np.ndarray) -> "Change":
        back = None if self.returns_to is None else int(numbers[self.returns_to])
        batch, noticed = numbers[[self.batch, self.noticed]].tolist()
        return replace(self, batch=batch, noticed=noticed, returns_to=back)


def revised(
    changes: list[Change],
    since: int,
    old_starts: np.ndarray,
    segments: Segments,
    now: int,
    described: Callable[[list[Change]], list[Change]],
) -> list[Change]:
    """Add the cuts that have become certain, once the batches from ``since`` on were searched.

    ``described`` fills in what is known of the last change of a list.
    """
    # A change after late rows stays if it is found again, or is no longer a cut to review.
    later = {change.batch: change for change in changes if change.batch >= since}
    settled = [change for change in later.values() if change.batch not in old_starts]
    changes = [change for change in changes if change.batch < since]
    for start, evidence in zip(segments.starts.tolist(), segments.evidence.tolist(), strict=True):
        if start > (changes[-1].batch if changes else 0) and evidence >= design.SURE_EVIDENCE:
            if start in later:
                changes = [*changes, later[start]]
            else:
                changes = described([*changes, Change(start, int(now), None, evidence)])
    return described(sorted({*changes, *settled}, key=lambda change: change.batch))


def origin(changes: list[Change], segments: Segments, products: np.ndarray, at: int) -> int | None:
    """Return the first batch of the concept that the newest change, to segment ``at``, revives."""
    firsts = np.array([0, *(change.batch for change in changes)])
    earlier = np.flatnonzero(segments.starts < firsts[-2])
    if not len(earlier):
        return None
    distances = products.diagonal() + products[-1, -1] - 2 * products[-1]
    nearest = earlier[np.argmin(distances[earlier])]
    if distances[nearest] >= design.RETURN_DISTANCE * min(distances[at - 1], products[-1, -1]):
        return None
    period = np.searchsorted(firsts, segments.starts[nearest], side="right") - 1
    returned = changes[period - 1].returns_to if period else None
    return int(firsts[period]) if returned is None else returned


def moved(
    shifts: np.ndarray, names: Any, labels: list, sides: list[tuple[Any, np.ndarray]]
) -> tuple[tuple, tuple]:
    """Return ``gained`` and ``lost``, from shifts by label and feature.

    ``sides`` has the rows and a mark for each of their labels, before the change and after it. A
    shift counts only if the feature's covariance with the label has clearly moved the same way.
    """
    top = np.argsort(-np.abs(shifts), axis=None, kind="stable")[:_CANDIDATES]
    rows, columns = np.unravel_index(top, shifts.shape)
    sizes, means, variances = shifts[rows, columns], [], []
    used, places = np.unique(columns, return_inverse=True)
    for X, marks in sides:
        values = X[:, used].toarray() if sparse.issparse(X) else X[:, used]
        values, marks = values - values.mean(axis=0), marks - marks.mean(axis=0, dtype=np.float32)
        means.append((marks.T @ values)[rows, places] / len(marks))
        squares = (marks.T**2 @ values**2)[rows, places] / len(marks)
        variances.append(np.maximum(squares - means[-1] ** 2, 0) / len(marks))
    is_real = np.sign(sizes) * (means[1] - means[0]) > _STANDARD_ERRORS * np.sqrt(sum(variances))
    is_real &= np.abs(sizes) >= _LEAST_SHIFT * np.abs(sizes[is_real]).max(initial=0)
    found = [
        (names[columns[at]], labels[rows[at]], float(sizes[at])) for at in np.flatnonzero(is_real)
    ]
    gained, lost = ([it for it in found if sign * it[2] > 0] for sign in (1, -1))
    return tuple(gained[:_N_FEATURES]), tuple(lost[:_N_FEATURES])
