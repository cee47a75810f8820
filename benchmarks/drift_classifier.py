"""The cost of a step of DriftClassifier, beside the adaptive window's.

    python benchmarks/drift_classifier.py

A step predicts a batch and then learns it, text handling included. Times are CPU seconds on one
thread, compilation excluded. The two learners take turns, so that a busy machine slows both.
"""

import time

import pandas as pd
from threadpoolctl import threadpool_limits

from driftlib import DriftClassifier, DriftSVM
from driftlib.streams import Stream, hyperplane, reuters, scenario

TARGET = 2.0  # at most this many times the adaptive window's step


def milliseconds_per_step(stream: Stream, C: float) -> dict[str, float]:
    models = {"adaptive window": DriftSVM("adaptive_window", C), "ours": DriftClassifier()}
    seconds = dict.fromkeys(models, 0.0)
    for t, batch in enumerate(stream):
        for name, model in models.items():
            start = time.process_time()
            if t:
                model.predict(batch.X)
            model.partial_fit(batch.X, batch.y)
            seconds[name] += time.process_time() - start
    return {name: 1000 * spent / len(stream) for name, spent in seconds.items()}


def main() -> None:
    corpus = reuters()
    cases = {f"scenario {name}": (scenario(name), 1000.0) for name in "ABC"}
    cases["Reuters acq"] = Stream.from_arrays(corpus.texts, corpus.about("acq"), 260)[:20], 1000.0
    cases["hyperplane"] = hyperplane("rotating")[:30], 1.0
    with threadpool_limits(1):
        for stream, C in cases.values():
            milliseconds_per_step(stream[:3], C)
        times = {name: milliseconds_per_step(*case) for name, case in cases.items()}
    table = pd.DataFrame(times).T
    table["ratio"] = table["ours"] / table["adaptive window"]
    print(f"Milliseconds per step. The ratio should be at most {TARGET:g}.")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
