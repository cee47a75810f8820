"""Independent pieces of work on several cores, with one progress bar."""

import warnings
from collections.abc import Callable, Iterable
from typing import TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

from driftlib import _progress

T = TypeVar("T")
R = TypeVar("R")


def in_processes(
    function: Callable[[T], R], items: Iterable[T], n_jobs: int, progress: bool = False
) -> list[R]:
    """Return the function's value for each item, in their order. One job starts no process."""
    tasks = [delayed(function)(item) for item in items]
    with _progress.bar(show=progress, total=len(tasks)) as bar, warnings.catch_warnings():
        # joblib replaces a worker that has idled or grown, and loses no work by it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        return _ParallelWithBar(n_jobs if len(tasks) > 1 else 1, bar)(tasks)


class _ParallelWithBar(Parallel):
    def __init__(self, n_jobs: int, bar: tqdm):
        super().__init__(n_jobs, batch_size=1)
        self._bar = bar

    def print_progress(self) -> None:
        self._bar.update(self.n_completed_tasks - self._bar.n)
