"""Klinkenberg and Rüping's experiment (section 5)."""

import gc
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from joblib import parallel_config

from driftlib._resources import DATA
from driftlib._validation import check_integer
from driftlib.evaluation import Result, evaluate
from driftlib.learners.drift_svm import DriftSVM
from driftlib.strategies import STRATEGIES
from driftlib.streams import scenario

PAPER_STRATEGIES = tuple(STRATEGIES)[:7]
KINDS = {
    "fixed": ["full_memory", "no_memory", "fixed_window"],
    "weighting": ["global_weights", "local_weights"],
    "selection": ["adaptive_window", "batch_selection"],
}
METRICS = ["error", "recall", "precision"]


def run_scenarios(
    scenarios: Iterable[str] = "ABC",
    strategies: Iterable[str] = PAPER_STRATEGIES,
    trials: int = 4,
    seed: int = 0,
    C: float = 1000.0,
    solver: str = "auto",
    n_jobs: int = 1,
    progress: bool = False,
) -> Result:
    """Evaluate strategies on scenarios. Run k draws its stories with seed + k."""
    check_integer("trials", trials, minimum=1)
    learners = {name: DriftSVM(name, C=C, solver=solver) for name in strategies}
    streams = [scenario(name, seed + run) for name in scenarios for run in range(trials)]
    with _quick_workers():
        return evaluate(learners, streams, n_jobs=n_jobs, progress=progress)


@contextmanager
def _quick_workers() -> Iterator[None]:
    """Fork the workers where that is safe, as new ones would spend seconds on imports."""
    if sys.platform != "linux" or threading.active_count() > 1:  # as in Jupyter
        yield
        return
    gc.freeze()  # or the collector walks every imported module, here and in each worker
    try:
        with parallel_config("multiprocessing"):
            yield
    finally:
        gc.unfreeze()


def as_table(result: Result) -> pd.DataFrame:
    """Return a result's summary with the paper's names for its columns."""
    return result.summary().rename(columns={"stream": "scenario", "learner": "strategy"})


def table1(
    trials: int = 4,
    seed: int = 0,
    C: float = 1000.0,
    solver: str = "auto",
    n_jobs: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """Compute error, recall and precision for each scenario and strategy."""
    result = run_scenarios("ABC", PAPER_STRATEGIES, trials, seed, C, solver, n_jobs, progress)
    return as_table(result)[["scenario", "strategy", *METRICS]]


def published_table1() -> pd.DataFrame:
    """Return the paper's own Table 1, measured on TREC, in the form of :func:`table1`."""
    return pd.read_csv(DATA / "klinkenberg-rueping-table1.csv")


def beside_published(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Lay out one metric with a row per strategy, and ours and the paper's for each scenario."""
    both = table.merge(published_table1(), on=["scenario", "strategy"], suffixes=("", "_paper"))
    columns = {}
    for name, rows in both.set_index("strategy").groupby("scenario"):
        columns[f"{name}, ours"] = rows[metric]
        columns[f"{name}, paper"] = rows[f"{metric}_paper"]
    return pd.DataFrame(columns).rename(index=lambda name: name.replace("_", " "))


def best_of_each_kind(table: pd.DataFrame, scenario: str) -> list[str]:
    """Return the best fixed, the best weighting and the best selecting strategy in a scenario."""
    errors = table[table["scenario"] == scenario].set_index("strategy")["error"]
    return [str(errors[kind].idxmin()) for kind in KINDS.values()]
