"""One tidy table and one plot from the points of a sweep."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from nbformat import NotebookNode
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from driftlib._utils.checks import unknown
from driftlib.publishing.notebook import outputs

_MOST_PANELS = 12
_MOST_LINES = 12


def recorded(executed: NotebookNode) -> pd.DataFrame:
    """Return what a notebook gave to ``page.results``, or else one empty row."""
    tables = [
        pd.DataFrame(json.loads(next(iter(output.data.values()))))
        for output in outputs(executed)
        if output.get("metadata", {}).get("scrapbook", {}).get("name") == "driftlib-results"
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(index=[0])


def collect(finished: Sequence[tuple[Mapping, pd.DataFrame]], names: list[str]) -> pd.DataFrame:
    """Stack the points' tables, with a column per parameter in front.

    A notebook's own column with a parameter's name is dropped if it only repeats the parameter,
    and otherwise kept as NAME_result.
    """
    differs = {
        name: f"{name}_result"
        for point, table in finished
        for name in names
        if any(value != point[name] for value in table.get(name, []))
    }
    frames = []
    for point, table in finished:
        plain = {name: it if isinstance(it, int | float) else str(it) for name, it in point.items()}
        own = table.rename(columns=differs).drop(columns=names, errors="ignore")
        frames.append(pd.DataFrame(plain, index=own.index).join(own))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=names)


def plot(table: pd.DataFrame, names: list[str], y: str | None = None) -> Figure | None:
    """Plot a result against the first numeric parameter; None if there is nothing to plot.

    There is a line for each strategy or learner, and a panel for each setting of the other
    parameters and text columns. Seeds and the remaining rows are averaged.
    """
    own = table.drop(columns=names)
    if not (numbers := [*own.select_dtypes(["number", bool])]):
        return None
    if y is not None and y not in numbers:
        raise unknown("numeric column", y, numbers)
    y = y or min(numbers, key=lambda name: ("error" not in name, not is_float_dtype(own[name])))

    varied = [name for name in names if table[name].nunique() > 1]
    varied = [name for name in varied if name not in ("seed", "random_state")] or varied
    texts = [name for name, it in own.drop(columns=numbers).items() if it.astype(str).nunique() > 1]
    texts.sort(key=lambda name: name not in ("strategy", "learner"))
    x = [*(name for name in varied if _is_scale(table[name])), *varied, *texts, *names, ""][0]
    table = table.astype(dict.fromkeys(texts, str)).assign(**{"": "defaults"})
    rest = [column for column in [*texts, *varied] if column != x]
    line = next((column for column in rest if table[column].nunique() <= _MOST_LINES), None)
    by = [column for column in rest if column != line]

    panels = list(table.groupby(by, sort=False, dropna=False)) if by else [((), table)]
    shown = panels[:_MOST_PANELS]
    columns = min(3, len(shown))
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(3.2 * columns + 3, 3.3 * rows), layout="constrained")
    if len(shown) < len(panels):
        figure.suptitle(f"The first {len(shown)} of {len(panels)} panels")
    lines = list(table[line].unique()) if line else [None]
    for at, (values, part) in enumerate(shown):
        ax = figure.add_subplot(rows, columns, at + 1, sharey=figure.axes[0] if at else None)
        _draw(ax, part, x, y, line, lines)
        title = ", ".join(f"{name} = {value}" for name, value in zip(by, values, strict=True))
        ax.set_title(_literal(title), fontsize=10)
    if line:
        labels = [_literal(value) for value in lines]
        figure.legend(figure.axes[0].lines, labels, title=_literal(line), loc="outside right upper")
    return figure


def _draw(ax: Axes, part: pd.DataFrame, x: str, y: str, line: str | None, lines: list[Any]) -> None:
    from driftlib.evaluation.plots import color, marks  # imports scikit-learn

    scale = _is_scale(part[x])
    ticks = sorted(part[x].unique()) if scale else list(part[x].unique())
    places = ticks if scale else list(range(len(ticks)))
    for place, value in enumerate(lines):
        means = (part[part[line] == value] if line else part).groupby(x)[y].mean().reindex(ticks)
        shade = color(str(value)) if line in ("strategy", "learner") else None
        # Each later line is thinner, so that an equal one shows beneath it.
        width = 1 + 2 * (len(lines) - 1 - place) / len(lines)
        ax.plot(places, means, ls="-" if scale else "", lw=width, color=shade, **marks(place))
    if scale and ticks[0] > 0 and ticks[-1] >= 50 * ticks[0]:
        ax.set_xscale("log")
    if not scale:
        ax.set_xticks(places, [_literal(tick) for tick in ticks], rotation=20, ha="right")
    ax.set(xlabel=_literal(x), ylabel=_literal(f"mean {y}"))
    ax.spines[["top", "right"]].set_visible(False)


def _is_scale(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column) and column.abs().max() < math.inf


def _literal(text: Any) -> str:
    return str(text).replace("$", r"\$")
