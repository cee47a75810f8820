"""A progress bar for a terminal or a notebook, which leaves nothing behind."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

PROGRESS = {"driftlib": {"progress": True}}  # marks the bar among a notebook's outputs


def bar(steps: Iterable | None = None, show: bool = True, **options: Any) -> tqdm:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if show and hasattr(shell, "kernel"):
        options |= {"file": _NotebookLine(), "position": 0, "ncols": 70}
    return tqdm(steps, disable=not show, leave=False, **options)


class _NotebookLine:
    """Jupyter paints standard error red, and tqdm's own notebook bar needs ipywidgets."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._line = display({"text/plain": ""}, raw=True, metadata=PROGRESS, display_id=True)

    def write(self, text: str) -> None:
        self._line.update({"text/plain": text.strip()}, raw=True, metadata=PROGRESS)

    def flush(self) -> None:
        pass
