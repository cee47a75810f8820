"""A progress bar that leaves nothing behind, and work on several cores under one such bar."""

import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

PROGRESS = {"driftlib": {"progress": True}}  # marks the bar among a notebook's outputs

T = TypeVar("T")
R = TypeVar("R")


def progress_bar(steps: Iterable | None = None, show: bool = True, **options: Any) -> tqdm:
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


def in_processes(
    function: Callable[[T], R], items: Iterable[T], n_jobs: int, progress: bool = False
) -> list[R]:
    """Return the function's value for each item, in their order. One job starts no process."""
    tasks = [delayed(function)(item) for item in items]
    with progress_bar(show=progress, total=len(tasks)) as bar, warnings.catch_warnings():
        # joblib replaces a worker that has idled or grown, and loses no work by it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        return _ParallelWithBar(n_jobs if len(tasks) > 1 else 1, bar)(tasks)


class _ParallelWithBar(Parallel):
    def __init__(self, n_jobs: int, bar: tqdm):
        super().__init__(n_jobs, batch_size=1)
        self._bar = bar

    def print_progress(self) -> None:
        self._bar.update(self.n_completed_tasks - self._bar.n)
