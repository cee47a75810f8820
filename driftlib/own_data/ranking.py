"""Rank learners on a single stream, and say which differences may be chance."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from driftlib._utils.cells import quoted
from driftlib.evaluation import Result
from driftlib.evaluation.result import METRICS, Scored
from driftlib.own_data.line_up import BASELINES, TRAINED_ONCE, full_name

_STRETCHES = 10

#: What the learners can be ranked by, and its name in a sentence.
WORDS = {name: name.replace("_", " ") for name in ("error", *METRICS)} | {"f1": "F1"}

_CHANCE = 0.005


class Classes(NamedTuple):
    """The class that each group of columns is about."""

    positive: Any = None  # recall and precision
    rare: Any = None  # rare_recall and rare_precision
    about: Any = None  # f1 and average_precision
    odds: float = 1.0  # rows of the rare class for each of the commonest


def choose_classes(result: Result, about: Any = None) -> Classes:
    """Find the rarest class among the scored rows. In a tie, the positive one counts as that."""
    rows = next(iter(result.scored.values()))
    counts = pd.Series(rows.truth).value_counts().sort_index()
    sizes = dict(zip(rows.classes[counts.index].tolist(), counts, strict=True))
    rare = min(sizes, key=lambda label: (sizes[label], label != rows.positive))
    return Classes(
        rows.positive, rare, rare if about is None else about, sizes[rare] / counts.max()
    )


def rank(result: Result, classes: Classes, metric: str = "error") -> pd.DataFrame:
    """Return a row per learner, best first by the metric.

    ``spread`` is the standard deviation of the error over batches. ``behind`` is the distance to
    the lowest error, and ``margin`` half the width of its 95% interval. ``metric_behind`` and
    ``metric_margin`` are the same for the metric.
    """
    table = result.runs().set_index("learner").sort_values("error", kind="stable")
    scored = {learner: rows for (_, learner, _), rows in result.scored.items()}

    def distances(metric: str) -> tuple[pd.Series, list[float]]:
        partial = [_without_each_stretch(scored[it], metric, classes.about) for it in table.index]
        behind = (table[metric] - table[metric].iloc[0]).abs()
        return behind, [jackknife_margin(partial[0] - values) for values in partial]

    batches = result.batches
    table["spread"] = (batches["errors"] / batches["size"]).groupby(batches["learner"]).std()
    table["behind"], table["margin"] = distances("error")
    table = table[["error", "spread", "behind", "margin", "recall", "precision"]].copy()
    for name in ("recall", "precision"):
        table[f"rare_{name}"] = [scored[it].metric(name, classes.rare) for it in table.index]
    for name in METRICS:
        table[name] = [scored[it].metric(name, classes.about) for it in table.index]
    has_one_class = np.ptp(scored[table.index[0]].truth) == 0
    if metric != "error" and (has_one_class or table[metric].isna().any()):
        raise ValueError(
            f"The scored rows are all of one class, so {WORDS[metric]} cannot rank the learners. "
            "The first batch only trains: pass a smaller --batch-size, or leave out --metric."
        )
    table = table.sort_values(metric, ascending=metric == "error", kind="stable")
    table["metric_behind"], table["metric_margin"] = distances(metric)
    return table.reset_index()


def for_reading(table: pd.DataFrame, classes: Classes, metric: str) -> pd.DataFrame:
    """Return the columns of :func:`rank` that fit a page, each headed by what it is about."""
    about = "" if metric == "balanced_accuracy" else f"of {quoted(classes.about)}"
    lead = {metric: (WORDS[metric], about)}
    if metric == "error":
        lead = {"error": ("error", ""), "spread": ("spread", "")}
    headers = {"learner": ("learner", "")} | lead
    headers |= {"metric_behind": ("behind", ""), "metric_margin": ("margin", "")}
    headers |= {"error": ("error", "")}
    for prefix, label in {"": classes.positive, "rare_": classes.rare}.items():
        if not prefix or label != classes.positive:
            headers |= {prefix + it: (it, f"of {quoted(label)}") for it in ("recall", "precision")}
    table = table.assign(learner=table["learner"].map(full_name))
    return table[[*headers]].set_axis(pd.MultiIndex.from_tuples(headers.values()), axis=1)


def jackknife_margin(partial: np.ndarray) -> float:
    """Half the 95% interval of a difference, from its values without each stretch.

    Neighbouring batches are alike, so up to ten stretches of consecutive batches are left out.
    """
    if (count := len(partial)) < 2:
        return np.nan
    return float(stats.t.ppf(0.975, count - 1) * np.sqrt((count - 1) * partial.var()))


def verdict(table: pd.DataFrame, metric: str = "error") -> str:
    """Put the table of :func:`rank` into words. It quotes nothing from the user's file."""
    if metric != "error":
        table = table.assign(behind=table["metric_behind"], margin=table["metric_margin"])
    table = table.assign(learner=table["learner"].map(full_name))
    best, *others = table.assign(score=table[metric]).itertuples()
    if best.learner in BASELINES or any(r.learner in BASELINES and not r.behind for r in others):
        hint = ", or one class may be very rare" if metric == "error" else ""
        return (
            f"No learner beats guessing without the inputs, whose {WORDS[metric]} is "
            f"{best.score:.1%}. The columns may not tell the label{hint}."
        )
    most = "lowest" if metric == "error" else "highest"
    text = f"{best.learner} has the {most} {WORDS[metric]}, {best.score:.1%}."
    if table["margin"].isna().any():
        few = "One scored batch" if metric == "error" else "So few batches with the class"
        return f"{text} {few} cannot show whether that is chance."
    close = [row.learner for row in others if row.behind <= row.margin]
    baseline = next(row for row in others if row.learner in BASELINES)
    text += f" Within the margin of it: {', '.join(close)}." if close else " It leads clearly."
    text += f" The better baseline, {baseline.learner}, has {baseline.score:.1%}"
    if baseline.learner in close:
        return f"No learner clearly beats guessing. {text}, so the gain may be chance."
    return f"{text}."


def stretches(n_batches: int) -> np.ndarray:
    return np.arange(n_batches) * min(_STRETCHES, n_batches) // n_batches


def _without_each_stretch(rows: Scored, metric: str, label: Any) -> np.ndarray:
    batches, batch = np.unique(rows.batch, return_inverse=True)
    stretch = stretches(len(batches))[batch]
    left_out = np.unique(stretch) if len(batches) > 1 else ()
    return np.array([rows.only(stretch != it).metric(metric, label) for it in left_out])


def cost_of_drift(result: Result) -> str:
    """Compare the model trained once with one that keeps learning.

    The first has seen fewer rows, which costs something without any drift. But then its errors
    would be spread evenly over the stream, which a chi-squared test checks.
    """
    error = result.runs().set_index("learner")["error"]
    once, learning = error[TRAINED_ONCE], error["DriftClassifier"]
    text = (
        f"Trained once, DriftClassifier errs on {once:.1%} of the rows, against {learning:.1%} if "
        "it keeps learning."
    )
    batches = result.batches[result.batches["learner"] == TRAINED_ONCE]
    parts = batches[["errors", "size"]].groupby(stretches(len(batches))).sum()
    if once <= learning or len(parts) < 2:
        return text
    counts = [parts["errors"], parts["size"] - parts["errors"]]
    if once == 1 or stats.chi2_contingency(counts).pvalue > _CHANCE:
        return (
            f"{text} The error of {TRAINED_ONCE} is steady, so the gap may be the cost of few rows "
            "and not of drift."
        )
    shares = parts["errors"] / parts["size"]
    return (
        f"{text} Over {len(parts)} stretches of the stream, the error of {TRAINED_ONCE} moves "
        f"between {shares.min():.0%} and {shares.max():.0%}, beyond chance, so the stream drifts."
    )
