"""Each row's label, prediction and scores, and the metrics that need them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

METRICS = ("f1", "balanced_accuracy", "average_precision")


class Scored(NamedTuple):
    """The scored rows of one learner in one run. A label is kept as its place in ``classes``."""

    classes: np.ndarray
    positive: Any
    batch: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray  # -1 for a label that the stream does not have
    scores: np.ndarray  # a column per class

    @classmethod
    def of(cls, classes: np.ndarray, positive: Any, batches: Sequence[tuple]) -> Self:
        """Join the ``(t, truth, predicted, scores)`` of the batches."""
        steps, truth, predicted, scores = zip(*batches, strict=True)

        def places(parts: Sequence[np.ndarray]) -> np.ndarray:
            labels, found = np.concatenate(parts), np.full(sum(map(len, parts)), -1, np.int32)
            for place, name in enumerate(classes):
                found[labels == name] = place
            return found

        batch = np.repeat(np.array(steps, np.int32), [*map(len, truth)])
        return cls(classes, positive, batch, places(truth), places(predicted), np.vstack(scores))

    def only(self, rows: np.ndarray) -> "Scored":
        return Scored(self.classes, self.positive, *(part[rows] for part in self[2:]))

    def metric(self, name: str, label: Any = None) -> float:
        """Return a metric, for this label or else the positive one; NaN where it is undefined."""
        if name == "balanced_accuracy":
            sizes = np.bincount(self.truth)
            right = np.bincount(self.truth, self.truth == self.predicted)
            return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))
        place = self._place(label)
        actual, claimed = self.truth == place, self.predicted == place
        if name == "average_precision":
            # A class that the learner has never seen scores -inf, which scikit-learn refuses.
            scores = np.nan_to_num(self.scores[:, place].astype(float))
            return float(average_precision_score(actual, scores)) if actual.any() else np.nan
        total = {
            "recall": actual.sum(),
            "precision": claimed.sum(),
            "f1": (actual.sum() + claimed.sum()) / 2,
        }[name]
        return float((actual & claimed).sum() / total) if total else np.nan

    def table(self) -> pd.DataFrame:
        predicted = pd.Series(self.classes[self.predicted])
        columns = {
            "batch": self.batch,
            "label": self.classes[self.truth],
            "prediction": predicted.where(self.predicted >= 0),
            "score": self.scores[:, self._place(None)].astype(float),
        }
        return pd.DataFrame(columns)

    def _place(self, label: Any) -> int:
        return self.classes.tolist().index(self.positive if label is None else label)
