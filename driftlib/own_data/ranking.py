"""Rank learners on a single stream, and say which differences may be chance."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from driftlib._utils.cells import quoted
from driftlib.evaluation.result import METRICS, Scored
from driftlib.own_data.line_up import BASELINES, full_name

#: What the learners can be ranked by, and its name in a sentence.
WORDS = {it: it.replace("_", " ") for it in ("error", *METRICS)} | {
    "f1": "F1",
    "roc_auc": "ROC AUC",
}

_STRETCHES = 10


class Classes(NamedTuple):
    """The class that each group of columns is about."""

    positive: Any  # recall and precision
    rare: Any  # rare_recall and rare_precision
    about: Any  # f1 and average_precision


def choose_classes(rows: Scored, about: Any = None) -> Classes:
    """Find the rarest class among the scored rows. In a tie, the positive one counts as that."""
    sizes = pd.Series(rows.classes[rows.truth]).value_counts().sort_index().to_dict()
    rare = min(sizes, key=lambda label: (sizes[label], label != rows.positive))
    return Classes(rows.positive, rare, rare if about is None else about)


def rank(scored: dict[str, Scored], classes: Classes, metric: str) -> pd.DataFrame:
    """Return a row per learner, best first by the metric, with the columns of ``--format csv``."""

    def column(name: str, label: Any = None) -> pd.Series:
        return pd.Series({learner: rows.metric(name, label) for learner, rows in scored.items()})

    def distances(name: str) -> list[tuple[float, float]]:
        best = scored[table[name].idxmin() if name == "error" else table[name].idxmax()]
        return [shortfall(scored[learner], best, name, classes.about) for learner in table.index]

    table = column("error").sort_values(kind="stable").to_frame("error")
    table["spread"] = {
        learner: pd.Series(rows.truth != rows.predicted).groupby(rows.batch).mean().std()
        for learner, rows in scored.items()
    }
    table[["behind", "margin"]] = distances("error")
    for prefix, label in {"": classes.positive, "rare_": classes.rare}.items():
        table = table.assign(**{prefix + it: column(it, label) for it in ("recall", "precision")})
    table = table.assign(**{name: column(name, classes.about) for name in METRICS})
    if metric != "error" and table[["roc_auc", metric]].isna().any(axis=None):
        raise ValueError(
            f"The scored rows are all of one class, so {WORDS[metric]} cannot rank the learners. "
            "The first batch only trains: pass a smaller --batch-size, or leave out --metric."
        )
    table = table.sort_values(metric, ascending=metric == "error", kind="stable")
    table[["metric_behind", "metric_margin"]] = distances(metric)
    return table.reset_index(names="learner")


def shortfall(
    rows: Scored, other: Scored, metric: str, label: Any, level: float = 0.95
) -> tuple[float, float]:
    """Return how much worse these predictions are than others of the same rows, and the margin.

    Neighbouring batches are alike, so the jackknife leaves out up to ten stretches of them in turn.
    """

    def gap(kept: np.ndarray) -> float:
        ours, theirs = (it.only(kept).metric(metric, label) for it in (rows, other))
        return ours - theirs if metric == "error" else theirs - ours

    batches, batch = np.unique(rows.batch, return_inverse=True)
    count = min(_STRETCHES, len(batches))
    partial = [gap(batch * count // len(batches) != it) for it in range(count) if count > 1]
    return gap(batch >= 0), jackknife_margin(np.array(partial), level)


def jackknife_margin(partial: np.ndarray, level: float = 0.95) -> float:
    """Return half the interval of a difference, from its values without each stretch."""
    if (count := len(partial)) < 2:
        return np.nan
    return float(stats.t.ppf((1 + level) / 2, count - 1) * np.sqrt((count - 1) * partial.var()))


def is_beyond(gap: float, margin: float) -> bool:
    """Compare them as they are shown, or words and table could disagree."""
    return round(100 * float(gap), 1) > round(100 * float(margin), 1)


def for_reading(table: pd.DataFrame, classes: Classes, metric: str) -> pd.DataFrame:
    """Return the columns of :func:`rank` that fit a page, each headed by what it is about."""
    about = f"of {quoted(classes.about)}" if metric in ("f1", "average_precision") else ""
    headers = {"learner": ("learner", ""), metric: (WORDS[metric], about)}
    headers |= {"metric_behind": ("behind", ""), "metric_margin": ("margin", "")}
    headers |= {"error": ("error", "")}
    for label, prefix in {classes.positive: "", classes.rare: "rare_"}.items():
        headers |= {prefix + it: (it, f"of {quoted(label)}") for it in ("recall", "precision")}
    table = table.assign(learner=table["learner"].map(full_name))
    return table[[*headers]].set_axis(pd.MultiIndex.from_tuples(headers.values()), axis=1)


def winner(table: pd.DataFrame, metric: str) -> str:
    """Put the table of :func:`rank` into words. It quotes nothing from the user's file."""
    table = table.assign(learner=table["learner"].map(full_name), score=table[metric])
    best, *others = table.itertuples()
    baseline = next(row for row in (best, *others) if row.learner in BASELINES)
    if not baseline.metric_behind:
        hint = ", or one class may be very rare" if metric == "error" else ""
        return (
            f"No learner beats guessing without the inputs, whose {WORDS[metric]} is "
            f"{best.score:.1%}. The columns may not tell the label{hint}."
        )
    most = "lowest" if metric == "error" else "highest"
    text = f"{best.learner} has the {most} {WORDS[metric]}, {best.score:.1%}."
    if table["metric_margin"].isna().any():
        few = "One scored batch" if metric == "error" else "So few batches with the class"
        return f"{text} {few} cannot show whether that is chance."
    close = [row.learner for row in others if not is_beyond(row.metric_behind, row.metric_margin)]
    text += f" Within the margin of it: {', '.join(close) or 'no other learner'}."
    text += f" The better baseline, {baseline.learner}, has {baseline.score:.1%}"
    if baseline.learner in close:
        return f"No learner clearly beats guessing. {text}, so the gain may be chance."
    return f"{text}."
