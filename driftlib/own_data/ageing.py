"""Does the stream drift, and how often should a model be trained anew?

Models of ``Retrained`` are frozen along the stream, each after learning the third of the rows just
before it. An older and a fresh one predict the same rows. As they have learned equally many, only
drift or chance can make the older one worse.
"""

from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.containers import stacked
from driftlib._utils.cells import counted
from driftlib.evaluation import evaluate
from driftlib.evaluation.result import Scored
from driftlib.evaluation.retrained import Retrained
from driftlib.own_data.files.reader import FileStream
from driftlib.own_data.line_up import kinds
from driftlib.own_data.ranking import WORDS, is_beyond, shortfall
from driftlib.streams.stream import Stream

LEVEL = 0.99  # of the margins: any one of four ages can decide the verdict
_PARTS, _LEARNED_PARTS, _AGES = 24, 8, (1, 2, 4, 8)
_FEWEST_ROWS = 300  # so that each model learns 100
_TOLERATED_LOSS = 0.01


def by_age(stream: FileStream, metric: str, label: Any) -> pd.DataFrame:
    """Return the metric of ``fresh`` and ``aged`` models at each age, and the ``loss`` by it."""
    X, y, told = map(stacked, zip(*stream, strict=True))
    X, y, times = X[told], y[told], stream.times[told]
    part = np.arange(len(y)) * _PARTS // len(y)
    table = pd.DataFrame(columns=["age", "fresh", "aged", "loss", "margin"])
    if len(y) < _FEWEST_ROWS:
        return table

    def frozen_before(end: int) -> dict[int, Scored]:
        """Return its predictions at each age; a part serves as their batch."""
        past, later = part < end, part >= end
        learned = part[past] >= end - _LEARNED_PARTS
        halves = Stream([(X[past], y[past], learned), (X[later], y[later])])
        [rows] = evaluate(Retrained(kinds(stream)), halves, keep_scores=True).scored.values()
        rows = rows._replace(batch=part[later])
        return {age: rows.only(rows.batch == end + age) for age in (0, *_AGES)}

    models = [frozen_before(end) for end in range(_LEARNED_PARTS, _PARTS)]
    for age in _AGES:
        fresh = _joined([model[0] for model in models[age:]])
        aged = _joined([model[age] for model in models])
        scores = [rows.metric(metric, label) for rows in (fresh, aged)]
        name = _span(times, age * len(y) // _PARTS)
        table.loc[age] = [name, *scores, *shortfall(aged, fresh, metric, label, LEVEL)]
    return table.dropna()  # an age whose rows all but lack the metric's class


def verdict(ages: pd.DataFrame, metric: str, strong_changes: int, is_constant: bool) -> str:
    """Weigh all the evidence on drift, once. It quotes nothing from the user's file."""
    name, is_ageing = WORDS[metric], any(map(is_beyond, ages["loss"], ages["margin"]))
    changes = counted(strong_changes, "sudden change")
    signs = {
        f"an older model has a worse {name}, beyond chance": is_ageing,
        f"DriftClassifier found strong evidence of {changes}": strong_changes,
        "many of the latest batches differ from those before": is_constant,
    }
    if reasons := "; ".join(sign for sign, is_seen in signs.items() if is_seen):
        text = f"The stream drifts{' all the time' if is_constant else ''}: {reasons}."
        when = "as often as labels come" if is_constant else "after a change, not by the calendar"
    else:
        text = "No drift is shown: there is no strong evidence of a sudden change."
        when = "only to learn from more rows"
    if ages.empty:
        return f"{text} There are too few labels, or too few of a class, to tell how a model ages."
    if not is_ageing:
        return (
            f"{text} Up to an age of {ages['age'].iloc[-1]}, the loss in {name} stays within its "
            f"margin. Retrain {when}."
        )
    due = ages[ages["loss"] >= min(_TOLERATED_LOSS, ages["loss"].max())].iloc[0]
    return (
        f"{text} Retrain before a model is {due['age']} old: by then its {name} is about "
        f"{100 * due['loss']:.1f} points worse."
    )


def _joined(parts: list[Scored]) -> Scored:
    arrays = zip(*(part[2:] for part in parts), strict=True)
    return Scored(*parts[0][:2], *map(np.concatenate, arrays))


def _span(times: pd.Index, rows: int) -> str:
    """Name a number of rows, and the time that they usually take to come."""
    hours = 0.0
    if isinstance(times, pd.DatetimeIndex):
        hours = (times[rows:] - times[:-rows]).median() / pd.Timedelta(hours=1)
    time = f"{hours / 24:,.0f} days" if hours >= 48 else f"{hours:.0f} hours"
    return f"{rows:,} labels (about {time})" if hours >= 2 else f"{rows:,} labels"
