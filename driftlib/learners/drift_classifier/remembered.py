"""Which rows the learner keeps, and what it notes of each."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from driftlib._rows.store import Store
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.long_memory import Lesson


class Notes(NamedTuple):
    """An entry for each remembered row."""

    losses: np.ndarray  # of the prediction made before its label came; NaN if there was none
    left_out: np.ndarray  # of the search for changes, as no fair sample of its time
    residuals: np.ndarray  # these two are its part of the long memory's lesson
    kept: np.ndarray

    @classmethod
    def blank(cls, n_rows: int, n_classes: int = 0) -> Self:
        residuals = np.zeros((n_rows, n_classes), np.float32)
        return cls(np.full(n_rows, np.nan), np.zeros(n_rows, bool), residuals, np.ones(n_rows))

    def added(self, n_rows: int) -> "Notes":
        more = self.blank(n_rows, self.residuals.shape[1])
        return Notes(*map(np.concatenate, zip(self, more, strict=True)))

    def only(self, rows: np.ndarray) -> "Notes":
        return Notes(*(part[rows] for part in self))

    def lesson(self, rows: np.ndarray) -> Lesson:
        return Lesson(self.residuals[rows], self.kept[rows])

    def with_lesson(self, rows: np.ndarray, lesson: Lesson) -> "Notes":
        n_new_classes = lesson.residuals.shape[1] - self.residuals.shape[1]
        residuals, kept = np.pad(self.residuals, [(0, 0), (0, n_new_classes)]), self.kept.copy()
        residuals[rows], kept[rows] = lesson
        return self._replace(residuals=residuals, kept=kept)


def worth_keeping(
    store: Store, starts: np.ndarray, max_rows: int, is_text: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows to keep, and those of them that were spared only for their class.

    After the newest batch come the last rows of each segment and class, and then the newest rows.
    """
    batches = store.batches
    keep = batches == batches[-1]
    keep[: -max(max_rows, design.MOST_ROWS_AT_ONCE)] = False
    position = np.flatnonzero(~keep)
    ends = np.append(np.searchsorted(batches[position], starts[1:]), len(position))
    to_end = ends[np.searchsorted(ends, position, side="right")] - position
    ends_segment = to_end <= max_rows // (2 * design.MAX_SEGMENTS)

    classes = pd.Series(position).groupby(store.labels[position])
    share = min(
        design.ALL_CLASSES / max(1, classes.ngroups), 1 if is_text else design.ONE_CLASS_OF_NUMBERS
    )
    ends_class = classes.cumcount(ascending=False).to_numpy() < int(share * max_rows)

    ranked = np.lexsort((position, ends_segment | ends_class))[::-1]
    spared = np.zeros(len(batches), dtype=bool)
    least = int(design.BESIDE_LARGE_BATCH * max_rows) if batches[0] < batches[-1] else 0
    keep[ranked[: max(max_rows - keep.sum(), least)]] = True
    spared[position] = ~ends_segment & (position < np.flatnonzero(~keep).max(initial=0))
    return keep, spared & keep
