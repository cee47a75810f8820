"""The forms of a figure: a PNG, an SVG to download, a narrow PNG for phones; or interactive."""

import io
import json
import warnings
from base64 import b64decode, b64encode
from copy import deepcopy
from html import escape
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox

PNG, SVG, PHONE = ".png", ".svg", ".phone.png"
PHONE_SCREENS = "(max-width: 540px)"  # as in driftlib.css
_LINKS = {
    PNG: 'src="data:image/png;base64,',
    PHONE: 'srcset="data:image/png;base64,',
    SVG: 'href="data:image/svg+xml;base64,',
}
_WHILE_SAVING: Any = {
    # With either on, savefig would bring back the layout that _settle has ended.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "svg.hashsalt": "driftlib",  # or its ids differ from build to build
}
_PHONE_INCHES = 3.9  # shown 340 pixels wide, 9-point text is then 11 pixels high
_LETTERS_IN_A_ROW = 48  # of a legend at that width; a key takes the room of seven


def files(figure: Figure) -> dict[str, bytes]:
    """Return the content of each file by the ending of its name."""
    narrow = for_phone(figure)
    figure.draw_without_rendering()
    with plt.rc_context(_WHILE_SAVING):
        box = _settle(figure)
        found = {
            PNG: _saved(figure, "png", box),
            SVG: _saved(figure, "svg", box, metadata={"Date": None}),
        }
        if narrow:
            found[PHONE] = _saved(narrow, "png", _settle(narrow), dpi=220)
    return found


def as_html(figure: Figure, name: str, alt: str, caption: str) -> str:
    """Return a figure element that holds all its files."""
    data = {ending: b64encode(content).decode() for ending, content in files(figure).items()}
    links = {ending: f'{_LINKS[ending]}{data[ending]}"' for ending in data}
    narrow = f'<source media="{PHONE_SCREENS}" {links[PHONE]}>' if PHONE in links else ""
    return (
        f'<figure><picture>{narrow}<img {links[PNG]} alt="{escape(alt)}" '
        f'width="{round(figure.get_figwidth() * 100)}" style="max-width:100%"></picture>'
        f'<figcaption class="mathjax_ignore">{escape(caption)} '
        f'<a download="{name}.svg" {links[SVG]}>SVG</a></figcaption></figure>'
    )


def embedded(html: str) -> dict[str, bytes]:
    """Return the files that :func:`as_html` put in an element."""
    starts = {ending: html.partition(link)[2] for ending, link in _LINKS.items() if link in html}
    return {ending: b64decode(rest.partition('"')[0]) for ending, rest in starts.items()}


def for_phone(figure: Figure) -> Figure | None:
    """Return a narrow copy, with the panels stacked and the legends above them.

    Text keeps its size, where shrinking the picture would halve it. None is returned for a figure
    that is not one plain grid of panels, or whose labels leave no room for them.
    """
    places = [ax.get_subplotspec() for ax in _panels(figure)]
    if not all(places) or figure.subfigs or not figure.get_constrained_layout():
        return None
    grids = {place.get_gridspec().get_geometry() for place in places}
    if len(grids) != 1 or len({place.num1 for place in places}) < len(places):
        return None
    figure = deepcopy(figure)
    plt.close(figure)
    height = _stack(figure)
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    figure.legends.clear()  # a panel's legend is replaced by its next one
    height += sum(map(_move_above, legends))
    figure.set_size_inches(_PHONE_INCHES, height)
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        figure.draw_without_rendering()
    if any("constrained_layout" in str(each.message) for each in complaints):
        return None
    if [ax for ax in _panels(figure) if _turn_crowded_ticks(ax)]:
        figure.draw_without_rendering()
    return figure


def _settle(figure: Figure) -> Bbox:
    """Fix the layout and return the box round it, or every file would work both out again."""
    figure.set_layout_engine(None)
    return figure.get_tightbbox().padded(0.1)


def _saved(figure: Figure, kind: str, box: Bbox, dpi: int = 160, **options: Any) -> bytes:
    file = io.BytesIO()
    # An opaque ground keeps the black axes legible in a dark theme.
    figure.savefig(file, format=kind, dpi=dpi, bbox_inches=box, facecolor="white", **options)
    return file.getvalue()


def _panels(figure: Figure) -> list[Any]:
    return [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]


def _stack(figure: Figure) -> float:
    """Put the panels in one column, or many small ones in two. Return the height in inches."""
    panels = [ax for ax in _panels(figure) if ax.axison or ax.has_data()]
    if not panels or (old := panels[0].get_gridspec()).ncols == 1:
        return figure.get_figheight()
    n_columns = 2 if old.ncols > 2 and len(panels) > 3 else 1
    n_rows = ceil(len(panels) / n_columns)
    # A panel may have relied on the labels of another in its row or its column.
    places = {ax: divmod(ax.get_subplotspec().num1, old.ncols) for ax in panels}
    y_labels = {places[ax][0]: ax.get_ylabel() for ax in panels if ax.get_ylabel()}
    x_labels = {places[ax][1]: ax.get_xlabel() for ax in panels if ax.get_xlabel()}
    for spare in {*_panels(figure)} - {*panels}:
        spare.remove()
    grid = figure.add_gridspec(n_rows, n_columns)
    for at, (ax, (row, column)) in enumerate(places.items()):
        ax.set_subplotspec(grid[at])
        is_left = at % n_columns == 0
        if n_columns > 1:
            ax.title.set_fontsize(9)
        ax.tick_params(labelleft=is_left, labelbottom=True)
        ax.set_xlabel(ax.get_xlabel() or x_labels.get(column, ""))
        ax.set_ylabel(ax.get_ylabel() or y_labels.get(row, "") if is_left else "")
    return 0.4 + n_rows * min(figure.get_figheight() / old.nrows, 2.4 if n_columns == 1 else 1.6)


def _turn_crowded_ticks(ax: Axes) -> bool:
    """Turn the labels of the x axis if they would touch. They may be names, so none can go."""
    boxes = [text.get_window_extent() for text in ax.get_xticklabels()]
    if crowded := any(one.padded(2).overlaps(other) for one, other in pairwise(boxes)):
        ax.tick_params(axis="x", labelrotation=90)
    return crowded


def _move_above(legend: Legend) -> float:
    """Draw a legend again where it covers nothing. Return the inches that it takes there."""
    owner, handles = legend.parent, [*filter(None, legend.legend_handles)]
    labels = [text.get_text() for text in legend.get_texts()]
    if not labels:
        return 0.0
    n_columns = max(1, _LETTERS_IN_A_ROW // (max(map(len, labels)) + 7))
    n_rows = ceil(len(labels) / n_columns)
    look: dict[str, Any] = {"ncols": n_columns, "frameon": False, "fontsize": 9, "columnspacing": 1}
    if isinstance(owner, Axes):
        if title := owner.get_title():
            owner.set_title(title, pad=10 + 14 * n_rows)
        owner.legend(handles, labels, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0, **look)
    else:
        owner.legend(handles, labels, loc="outside upper center", **look)
    return 0.2 * n_rows


def interactive(template: str, data: dict[str, Any]) -> HTML:
    """Put the data in a template of this folder, after what all such figures share."""
    files = (Path(__file__).with_name(name) for name in ("interactive.html", template))
    markup = "".join(file.read_text(encoding="utf-8") for file in files)
    compact = json.dumps(data, separators=(",", ":"))
    return HTML(markup.replace("DATA", compact.replace("<", r"\u003c")))
