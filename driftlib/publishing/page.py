"""What a chapter puts on its page: sentences with numbers, code, figures and tables.

Everything is stored in the notebook's own outputs, so a chapter writes no file and shows the same
in Jupyter, under papermill and in the book. Captions and cells are plain text, never markup.
Importing this module sets the book's matplotlib style.
"""

import inspect
import json
import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from html import escape
from textwrap import dedent
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from driftlib import _progress
from driftlib._spreadsheet import to_csv
from driftlib.experiments.verdicts import Interval, IntervalText
from driftlib.publishing import figures

__all__ = ["figure", "glue", "progress", "results", "say", "source", "table"]

_HIDDEN = "application/papermill.record/"  # MyST-NB's mark for a glued value that is not shown
# Jupyter would set every cell flush right, sentences too.
_FLUSH_LEFT = "<style>div.driftlib-table table.dataframe :is(td, th) { text-align: left }</style>"
_OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]

plt.style.use(
    {
        "axes.prop_cycle": plt.cycler(color=_OKABE_ITO),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 11,
        "figure.constrained_layout.use": True,
        "figure.figsize": (7.5, 3.8),
        "font.size": 10,
        "legend.fontsize": 9,
        "legend.frameon": False,
    }
)


def say(text: str) -> None:
    """Show Markdown as part of the prose. An f-string puts this run's numbers in its sentences.

    Links and formulas work. Text from a user's file belongs in a table or a caption instead, where
    it cannot act as markup.
    """
    text = dedent(text).strip()
    bundle = {"text/markdown": text, "text/plain": text}
    display(bundle, raw=True, metadata={"driftlib": {"prose": True}})


def source(function_or_class: Any) -> None:
    """Show the library's own code, so that the page cannot differ from what runs."""
    code = dedent(inspect.getsource(function_or_class))
    name = f"{function_or_class.__module__}.{function_or_class.__qualname__}"
    say(f"````python\n# {name}\n{code}````")


def progress(steps: Iterable[Any]) -> Iterable[Any]:
    """Show a bar while a loop goes through the steps. The finished page has no trace of it."""
    return _progress.bar(list(steps))


def glue(**values: Any) -> None:
    """Record numbers or strings for the pages in ``book/``, which quote them with ``glue:text``."""
    for name, value in values.items():
        plain = value.item() if isinstance(value, np.generic) else value
        if not isinstance(plain, str | int | float):
            raise ValueError(f"{name} is a {type(value).__name__}; glue a number or a string.")
        _record(name, repr(plain))


def results(frame: pd.DataFrame) -> None:
    """Record the chapter's tidy table, which ``driftlib sweep`` collects."""
    _record("driftlib-results", json.dumps(_flat(frame).to_dict("list"), default=str))


def figure(fig: Figure, name: str, *, alt: str, caption: str = "") -> None:
    """Show a figure, with a link to it as SVG, and close it.

    Parameters
    ----------
    fig : matplotlib.figure.Figure
    name : str
        Unique in the book. Other pages refer to it by ``{numref}`` or show ``/figures/NAME.png``.
    alt : str
        What the figure shows, for readers who cannot see it.
    caption : str
    """
    _check_name(name)
    if not alt.strip():
        raise ValueError(f"The figure {name} needs an alt text that says what it shows.")
    in_a_build = "DRIFTLIB_RUNS" in os.environ  # only the site uses the figure for phones
    files = {end: b64encode(it).decode() for end, it in figures.files(fig, in_a_build).items()}
    plt.close(fig)
    width = round(fig.get_figwidth() * 100)
    markup = (
        f'<figure><img src="data:image/png;base64,{files[figures.PNG]}" '
        f'alt="{escape(alt)}" width="{width}" style="max-width:100%">'
        f'<figcaption class="mathjax_ignore">{escape(caption)} <a download="{name}.svg" '
        f'href="data:image/svg+xml;base64,{files[figures.SVG]}">SVG</a></figcaption></figure>'
    )
    # Jupyter shows the HTML. The book prefers the directive, which numbers the figure.
    literal = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(caption.split()))
    directive = (
        f"```{{figure}} /figures/{name}.png\n:name: {name}\n:width: {width}px\n"
        f":alt: {json.dumps(' '.join(alt.split()), ensure_ascii=False)}\n\n{literal}\n```"
    )
    bundle = {"text/html": markup, "text/markdown": directive, "text/plain": alt}
    about = {"figure": name} | ({"files": files} if in_a_build else {})
    display(bundle, raw=True, metadata={"driftlib": about})


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    formats: Mapping[Any, str | Callable[[Any], str]] | str | None = None,
    caption: str = "",
) -> None:
    """Show a table, with a link to its unrounded values as CSV.

    Parameters
    ----------
    frame : pandas.DataFrame
        Its index is shown unless it only numbers the rows. A column of intervals downloads as
        three columns of numbers.
    name : str
        Unique in the book; the download is NAME.csv.
    formats : dict or str, optional
        A format string or function for each column, or one format string for all floats.
    caption : str
    """
    _check_name(name)
    by_column = formats if isinstance(formats, Mapping) else {}
    for_floats = formats if isinstance(formats, str) else "{:.4g}"
    if unknown := [column for column in by_column if column not in frame.columns]:
        raise ValueError(f"formats names {unknown}, but the columns are {list(frame.columns)}.")

    shown = frame.astype(object)
    for at, column in enumerate(frame.columns):
        style = by_column.get(column)
        if style is None and _holds_intervals(frame.iloc[:, at]):
            style = formats if isinstance(formats, str) else "{}"
        shown.isetitem(at, [_format(value, style, for_floats) for value in shown.iloc[:, at]])
    with pd.option_context("display.max_colwidth", None):
        body = shown.to_html(index=_has_labels(frame), border=0, justify="left")
    csv = b64encode(to_csv(_flat(frame)).encode()).decode()
    markup = (
        f'<div class="driftlib-table mathjax_ignore" id="table-{name}"><p>{escape(caption)} '
        f'<a download="{name}.csv" href="data:text/csv;charset=utf-8;base64,{csv}">CSV</a></p>'
        f'<div style="overflow-x:auto" tabindex="0">{body}</div>{_FLUSH_LEFT}</div>'
    )
    bundle = {"text/html": markup, "text/plain": shown.to_string(index=_has_labels(frame))}
    display(bundle, raw=True, metadata={"driftlib": {"table": name}})


def _record(name: str, text: str) -> None:
    metadata = {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
    display({_HIDDEN + "text/plain": text}, raw=True, metadata=metadata)


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} becomes a file name; use letters, digits and hyphens.")


def _format(value: Any, style: str | Callable[[Any], str] | None, for_floats: str) -> str:
    if pd.isna(value) is True:
        return "–"
    if style is None:
        return for_floats.format(value) if isinstance(value, float) else str(value)
    return style(value) if callable(style) else style.format(value)


def _holds_intervals(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, Interval) for cell in cells)


def _has_labels(frame: pd.DataFrame) -> bool:
    return any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a named index into columns, stacked headers into one row, intervals into numbers."""
    flat = frame.reset_index(drop=not _has_labels(frame), allow_duplicates=True)
    names = [name if isinstance(name, tuple) else (name,) for name in flat.columns]
    flat = flat.set_axis([" ".join(map(str, parts)).strip() for parts in names], axis="columns")
    for at, (name, column) in reversed([*enumerate(flat.items())]):
        cells = [cell.interval if isinstance(cell, IntervalText) else cell for cell in column]
        if _holds_intervals(cells):
            numbers = (cell if isinstance(cell, Interval) else [np.nan] * 3 for cell in cells)
            means, lows, highs = zip(*numbers, strict=True)
            flat.isetitem(at, list(means))
            flat.insert(at + 1, f"{name}, low", lows)
            flat.insert(at + 2, f"{name}, high", highs)
    return flat
