"""Label the rows of a file with a saved model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from driftlib._rows.encoders import n_rows, take
from driftlib._utils.cells import clean, listing, quoted
from driftlib.own_data.files.labels import meaning
from driftlib.own_data.filter import Filter
from driftlib.own_data.novelty import unfamiliar, unusual_shares

_ROWS_AT_ONCE = 10_000  # their vectors take far more memory than their texts

_CLEARLY_RARER = 2  # times; any closer, and the next update could turn the threshold round


def predict(
    file: Path,
    path: Path,
    options: dict[str, Any],
    keep: Sequence[str] = (),
    threshold: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each row of the file, in its order, and notes."""
    saved = Filter.load(path)
    model, layout = saved.model, saved.layout.with_options(options)
    rule = None if threshold is None else Threshold.read(threshold, model)
    table = layout.open(file, *keep)
    table.restore_blank_rows()
    is_empty = not len(table.lines)
    kept = table.find_all(keep) if table.columns else keep
    has_probabilities = hasattr(model, "predict_proba")
    names = [f"probability_{label}" for label in model.classes_] * has_probabilities
    if clashing := {"prediction", *names} & {*kept}:
        raise ValueError(f"The output has its own column {listing(clashing)}; rename the file's.")
    if is_empty:
        nothing = pd.DataFrame(columns=[*kept, "prediction", *names])
        return nothing, [f"Warning: {file.name} has no rows."]

    output = pd.DataFrame({name: [*map(_as_written, table.columns[name])] for name in kept})
    X = saved.as_learned(layout.read_inputs(table))
    score = model.predict_proba if has_probabilities else model.predict
    chunks = np.split(np.arange(n_rows(X)), range(_ROWS_AT_ONCE, n_rows(X), _ROWS_AT_ONCE))
    with threadpool_limits(1):
        scores = np.concatenate([score(take(X, rows)) for rows in chunks])
    labels = model.classes_[scores.argmax(axis=1)] if has_probabilities else scores
    if rule:  # on the probabilities as they are written, so that the columns agree
        labels = model.classes_[rule.choose(scores.round(6))]
        table.notes.append(
            f"{quoted(model.classes_[rule.place])} is predicted where its probability is at least "
            f"{rule.probability:g}."
        )
    output["prediction"] = labels
    if has_probabilities:
        output[names] = scores.round(6)
    shares = unusual_shares(model, labels, scores if has_probabilities else None)
    alarms = [*unfamiliar(model, X), *shares]
    return output, table.notes + [f"Warning: {alarm}" for alarm in alarms]


def _as_written(cell: Any) -> str:
    """A kept id must still match its original, so text is not tidied."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else clean(cell)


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
