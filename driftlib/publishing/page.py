"""What a chapter puts on its page: sentences with numbers, code, figures and tables.

Everything is stored in the notebook's own outputs, so a chapter writes no file and shows the same
in Jupyter, under papermill and in the book. Captions and cells are plain text, never markup.
Importing this module sets the book's matplotlib style.
"""

import inspect
import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple
from html import escape
from textwrap import dedent
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from driftlib._utils.output import to_csv
from driftlib._utils.progress import progress_bar
from driftlib.experiments.verdicts import Interval
from driftlib.publishing import figures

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


@contextmanager
def shown_by(show: Any) -> Iterator[None]:
    """Within this block, hand each output to a function in place of IPython's ``display``."""
    global display
    usual, display = display, show
    try:
        yield
    finally:
        display = usual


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
    return progress_bar(list(steps))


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
        Unique in the book. Other pages link to it by this name, or show ``/figures/NAME.png``.
    alt : str
        What the figure shows, for readers who cannot see it.
    caption : str
    """
    _check_name(name)
    if not alt.strip():
        raise ValueError(f"The figure {name} needs an alt text that says what it shows.")
    markup, width = figures.as_html(fig, name, alt, caption), round(fig.get_figwidth() * 100)
    plt.close(fig)
    # Jupyter shows the HTML. The book prefers the directive, whose picture is a file.
    literal = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(caption.split()))
    directive = (
        f"```{{figure}} /figures/{name}.png\n:name: {name}\n:width: {width}px\n"
        f":alt: {json.dumps(' '.join(alt.split()), ensure_ascii=False)}\n\n{literal}\n```"
    )
    bundle = {"text/html": markup, "text/markdown": directive, "text/plain": alt}
    display(bundle, raw=True, metadata={"driftlib": {"figure": name}})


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
        Unique in the book; the download is NAME.csv. A page in ``book/`` shows it with ``glue``.
    formats : dict or str, optional
        A format string or function for each column, or one format string for all floats.
    caption : str
    """
    _check_name(name)
    by_column = formats if isinstance(formats, Mapping) else {}
    for_numbers = formats if isinstance(formats, str) else None
    if unknown := [column for column in by_column if column not in frame.columns]:
        raise ValueError(f"formats names {unknown}, but the columns are {list(frame.columns)}.")

    shown = frame.astype(object)
    for at, column in enumerate(frame.columns):
        style = by_column.get(column)
        shown.isetitem(at, [_format(value, style, for_numbers) for value in shown.iloc[:, at]])
    with pd.option_context("display.max_colwidth", None):
        body = shown.to_html(index=_has_labels(frame), border=0, justify="left")
    csv = b64encode(to_csv(_flat(frame)).encode()).decode()
    markup = (
        f'<div class="driftlib-table mathjax_ignore" id="table-{name}"><p>{escape(caption)} '
        f'<a download="{name}.csv" href="data:text/csv;charset=utf-8;base64,{csv}">CSV</a></p>'
        f'<div style="overflow-x:auto" tabindex="0">{body}</div>{_FLUSH_LEFT}</div>'
    )
    bundle = {"text/html": markup, "text/plain": shown.to_string(index=_has_labels(frame))}
    metadata = {"driftlib": {"table": name}, "scrapbook": {"name": name, "mime_prefix": ""}}
    display(bundle, raw=True, metadata=metadata)


def _record(name: str, text: str) -> None:
    metadata = {"scrapbook": {"name": name, "mime_prefix": _HIDDEN}}
    display({_HIDDEN + "text/plain": text}, raw=True, metadata=metadata)


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} becomes a file name; use letters, digits and hyphens.")


def _format(value: Any, style: str | Callable[[Any], str] | None, for_numbers: str | None) -> str:
    if pd.isna(value) is True:
        return "–"
    if style is None and isinstance(value, float):
        style = for_numbers or "{:.4g}"
    elif style is None and isinstance(value, Interval):
        style = for_numbers
    return style(value) if callable(style) else (style or "{}").format(value)


def _has_labels(frame: pd.DataFrame) -> bool:
    return any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a named index into columns, stacked headers into one row, intervals into numbers."""
    flat = frame.reset_index(drop=not _has_labels(frame), allow_duplicates=True)
    names = [name if isinstance(name, tuple) else (name,) for name in flat.columns]
    flat = flat.set_axis([" ".join(map(str, parts)).strip() for parts in names], axis="columns")
    for at, (name, cells) in reversed([*enumerate(flat.items())]):
        if any(isinstance(cell, Interval) for cell in cells):
            numbers = (astuple(it) if isinstance(it, Interval) else [np.nan] * 3 for it in cells)
            means, lows, highs = zip(*numbers, strict=True)
            flat.isetitem(at, list(means))
            flat.insert(at + 1, f"{name}, low", lows)
            flat.insert(at + 2, f"{name}, high", highs)
    return flat
