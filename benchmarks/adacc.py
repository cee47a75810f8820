"""ADACC's speed beside river's ADWIN bagging of ten perceptrons, and its cost on long streams.

    python benchmarks/adacc.py

Every learner predicts each example and then learns it. Times are CPU seconds, compilation excluded.
Whatever is compared is measured in turns, so that a busy machine slows both sides.
"""

import pickle
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from river import ensemble, linear_model

from driftlib import ADACC
from driftlib.streams import hyperplane
from driftlib.streams.hyperplanes import HyperplaneStream

TARGETS = {"paper": 100, "strong": 25}  # times river's examples per second
BLOCK, N_BLOCKS, CALL = 100_000, 10, 10_000


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def river_bagging(stream: HyperplaneStream) -> None:
    model = ensemble.ADWINBaggingClassifier(linear_model.Perceptron(), n_models=10, seed=0)
    for x, positive in zip(stream.X.tolist(), (stream.y > 0).tolist(), strict=True):
        row = dict(enumerate(x))
        model.predict_one(row)
        model.learn_one(row, positive)


def speed(runs: int = 5) -> pd.DataFrame:
    """Examples per second on the 7,150-row streams, with a new model for each run."""
    rows = []
    for kind in ("additive", "rotating"):
        seconds, n_rows = dict.fromkeys(["river", *TARGETS], 0.0), 0
        for seed in range(runs):
            stream = hyperplane(kind, seed)
            n_rows += len(stream.y)
            seconds["river"] += cpu_seconds(partial(river_bagging, stream))
            for preset in TARGETS:
                model = ADACC(preset, random_state=seed)
                seconds[preset] += cpu_seconds(partial(model.prequential, stream.X, stream.y))
        rows += [
            (kind, name, n_rows / spent, seconds["river"] / spent, TARGETS.get(name))
            for name, spent in seconds.items()
        ]
    return pd.DataFrame(rows, columns=["stream", "learner", "examples/s", "times river", "target"])


def feed(model: ADACC, stream: HyperplaneStream, start: int, stop: int) -> None:
    for first in range(start, stop, CALL):
        model.prequential(stream.X[first : first + CALL], stream.y[first : first + CALL])


def footprint(model: ADACC, stream: HyperplaneStream) -> tuple[float, float]:
    """The model's size, and the peak of memory while a copy of it learns, in kB."""
    saved = pickle.dumps(model)
    tracemalloc.start()
    feed(pickle.loads(saved), stream, 0, CALL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return len(saved) / 1000, peak / 1000


def growth() -> pd.DataFrame:
    """The cost of 100,000 and of 1,000,000 examples. Concepts that never return fill the memory."""
    n_changes = BLOCK * N_BLOCKS // 550
    streams = {
        "recurring": hyperplane("rotating", n_changes=n_changes),
        "ever new": hyperplane("random", n_changes=n_changes, n_concepts=n_changes + 1),
    }
    rows = []
    for name, stream in streams.items():
        for preset in TARGETS:
            long, seconds = ADACC(preset, random_state=0), np.zeros(2)
            for start in range(0, BLOCK * N_BLOCKS, BLOCK):
                short = ADACC(preset, random_state=0)
                seconds[0] += cpu_seconds(partial(feed, short, stream, 0, BLOCK))
                seconds[1] += cpu_seconds(partial(feed, long, stream, start, start + BLOCK))
            each = 1e6 * seconds / (BLOCK * N_BLOCKS)
            for model, size, micros in zip((short, long), (1, N_BLOCKS), each, strict=True):
                kept = len(model.snapshots_)
                rows.append((name, preset, size * BLOCK, micros, kept, *footprint(model, stream)))
    names = ["concepts", "preset", "examples", "µs each", "snapshots", "model kB", "peak kB"]
    return pd.DataFrame(rows, columns=names)


if __name__ == "__main__":
    warm_up = hyperplane()
    for name in TARGETS:
        ADACC(name, random_state=0).fit(warm_up.X, warm_up.y)
    print(speed().to_string(index=False, float_format="{:,.0f}".format, na_rep=""), end="\n\n")
    print(growth().to_string(index=False, float_format="{:,.2f}".format))
