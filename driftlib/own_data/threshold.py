"""Predict one class from a probability of the user's choice, such as fraud from 20%."""

from typing import Any, NamedTuple, Self

import numpy as np

from driftlib._rows.cells import listing, quoted
from driftlib.streams.files.labels import meaning

_CLEARLY_RARER = 2  # times; any closer, and the next update could turn the threshold round


class Threshold(NamedTuple):
    place: int  # in the model's classes_
    probability: float

    @classmethod
    def read(cls, text: str, model: Any) -> Self:
        """Read ``P`` or ``CLASS=P``."""
        name, _, number = text.rpartition("=")
        try:
            probability = float(number)
        except ValueError:
            probability = np.nan
        if not 0 <= probability <= 1:
            raise ValueError(
                "--threshold takes a probability from 0 to 1, such as 0.2 or fraud=0.2, "
                f"not {quoted(text)}."
            )
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"--threshold needs probabilities, which this {type(model).__name__} does not "
                "give. Train with --learner DriftClassifier."
            )
        if len(model.classes_) < 2:
            raise ValueError("--threshold needs two classes, and the model has learned only one.")
        return cls(_named(name, model) if name else _implied(model, probability), probability)

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's class: this one if it is likely enough, or else the likeliest other."""
        others = probabilities.copy()
        others[:, self.place] = -1
        reached = probabilities[:, self.place] >= self.probability
        return np.where(reached, self.place, others.argmax(axis=1))


def _named(name: str, model: Any) -> int:
    if name in model.classes_.tolist():  # ARFF tells a from A
        return model.classes_.tolist().index(name)
    known = [*map(meaning, model.classes_.tolist())]
    if meaning(name) not in known:
        raise ValueError(
            f"--threshold names {quoted(name)}, but the classes are {listing(model.classes_)}."
        )
    return known.index(meaning(name))


def _implied(model: Any, probability: float) -> int:
    known = [*map(meaning, model.classes_.tolist())]
    if known in ([False, True], ["no", "yes"], [-1, 1]):  # 0 and 1 equal False and True
        return 1
    counts = np.array([np.sum(model._store_.labels == label) for label in model.classes_])
    rarest, next_rarest = np.argsort(counts)[:2]
    if _CLEARLY_RARER * counts[rarest] >= counts[next_rarest]:
        raise ValueError(
            f"No class is clearly the rare one, so name one of {listing(model.classes_)}, "
            f"as in --threshold CLASS={probability:g}."
        )
    return int(rarest)
