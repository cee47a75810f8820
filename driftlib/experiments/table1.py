"""Klinkenberg and Rüping's experiment (section 5)."""

import gc
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import parallel_config

from driftlib._utils.cells import quoted
from driftlib._utils.checks import check_choice, check_number
from driftlib._utils.resources import DATA
from driftlib.evaluation import Result, evaluate
from driftlib.learners.drift_svm import DriftSVM
from driftlib.own_data.files.corpus import read_corpus, topic_name
from driftlib.own_data.files.options import option
from driftlib.strategies import PAPER_STRATEGIES, STRATEGIES
from driftlib.streams import Scenario

METRICS = ["error", "recall", "precision"]


def strategies_of(names: str | Iterable[str] | None) -> list[str]:
    """Check a list of names, or a string with commas. None at all means the paper's seven."""
    listed = [names] if isinstance(names, str) else list(names or ())
    found = [name.strip() for part in listed for name in str(part).split(",") if name.strip()]
    for name in found:
        check_choice(f"Each of {option('strategies')}", name, STRATEGIES)
    return found or list(PAPER_STRATEGIES)


def scenarios_of(
    names: Iterable[str],
    corpus: str | Path | None = None,
    text: str = "text",
    topic: str = "topic",
    interests: str | Iterable[Any] = "",
    keep_words: float = 1.0,
    **dialect: Any,
) -> tuple[list[Scenario], list[str]]:
    """Return the named scenarios, on Reuters or on a corpus file, and notes on that file.

    ``text`` and ``topic`` are its columns, and ``interests`` two of its topics, as "FIRST,SECOND".
    """
    check_number(option("keep_words"), keep_words, above=0, maximum=1)
    if not corpus:
        if interests or (text, topic) != ("text", "topic") or dialect:
            raise ValueError(f"Columns and interests describe a file; pass {option('corpus')} too.")
        return [Scenario.from_paper(name, keep_words=keep_words) for name in names], []
    pair = [*map(topic_name, interests.split(",") if isinstance(interests, str) else interests)]
    if len(pair) != 2 or len({*pair} - {""}) != 2:
        raise ValueError(
            f"Name the reader's two topics, in order, with {option('interests', 'FIRST,SECOND')}."
        )
    documents, notes = read_corpus(Path(corpus).expanduser(), text, topic, **dialect)
    scenarios = [Scenario.from_paper(name, documents, pair, keep_words) for name in names]
    sizes = scenarios[0].sizes
    if both := (documents.about(pair[0]) & documents.about(pair[1])).sum():
        notes.append(f"Left out, as they are about both interests: {both:,}.")
    notes.append(
        f"A run draws {sum(sizes.values()):,} of the {len(documents):,} documents: "
        + " and ".join(f"{sizes[each]:,} about {quoted(each)}" for each in pair)
        + ". The rest are never relevant."
    )
    return scenarios, notes


def run_scenarios(
    scenarios: Iterable[Scenario],
    strategies: Iterable[str] = PAPER_STRATEGIES,
    trials: int = 4,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
    **svm: Any,
) -> Result:
    """Evaluate strategies on scenarios. Run k draws its stories with seed + k."""
    learners = {name: DriftSVM(name, **svm) for name in strategies}
    streams = [each.stream(seed + run) for each in scenarios for run in range(trials)]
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


def as_latex(result: Result) -> str:
    """Return a booktabs table of the means in percent, ± their standard deviation over runs."""

    def cell(shares: pd.Series) -> str:
        if not shares.count():
            return "--"
        spread = rf" \pm {100 * shares.std():.2f}" if shares.count() > 1 else ""
        return f"${100 * shares.mean():.2f}{spread}$"

    runs = result.runs()
    lines = [
        f"% Runs: {runs['run'].nunique()}. Mean and standard deviation. Needs booktabs.",
        r"\begin{tabular}{llrrr}",
        r"\toprule",
        r"Scenario & Strategy & Error (\%) & Recall (\%) & Precision (\%) \\",
    ]
    for scenario, block in runs.groupby("stream", sort=False):
        lines.append(r"\midrule")
        for strategy, rows in block.groupby("learner", sort=False):
            names = [scenario, strategy.replace("_", " ")]
            lines.append(" & ".join([*names, *(cell(rows[each]) for each in METRICS)]) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def published_table1() -> pd.DataFrame:
    """Return the paper's own Table 1, measured on TREC, in the form of :func:`as_table`."""
    return pd.read_csv(DATA / "klinkenberg-rueping-table1.csv")
