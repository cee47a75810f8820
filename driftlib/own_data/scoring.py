"""Label the rows of a file with a saved model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from driftlib._rows.cells import clean, listing, quoted
from driftlib._rows.encoders import n_rows, take
from driftlib.own_data.filter import Filter
from driftlib.own_data.novelty import unfamiliar, unusual_shares
from driftlib.own_data.threshold import Threshold

_ROWS_AT_ONCE = 10_000  # their vectors take far more memory than their texts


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
