"""The CPU time of DriftClassifier and of MOA's adaptive random forest, on the same batches.

    python benchmarks/moa_speed.py [FILE.csv:BATCH_SIZE ...]

It needs the environment of against_moa.py. A file has numeric columns, and its label last.
Both learners are warmed up first, and MOA's rows are made into Java objects beforehand. The forest
runs on both of against_moa.py's forms of the rows, and gets the lower time and the lower error.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from against_moa import PEERS, SEED, instances
from river.datasets import synth
from threadpoolctl import threadpool_limits

from driftlib import DriftClassifier
from driftlib.experiments import field_streams as field
from driftlib.streams import Stream, dataset


def ours(stream: Stream) -> tuple[float, float]:
    """Return CPU seconds, and the error in percent."""
    model, wrong, start = DriftClassifier(), [], time.process_time()
    for t, (X, y, _) in enumerate(stream):
        if t:
            wrong += list(model.predict(X) != y)
        model.partial_fit(X, y)
    return time.process_time() - start, 100 * float(np.mean(wrong))


def forest(stream: Stream, prepared: bool) -> tuple[float, float]:
    schema, rows = instances(stream, prepared)
    model, objects = PEERS["ARF"](schema).moa_learner, [row.java_instance for row in rows]
    votes, first, start = [], 0, time.process_time()
    for batch in stream:
        part = objects[first : first + len(batch.y)]
        if first:
            votes += map(model.getVotesForInstance, part)
        for row in part:
            model.trainOnInstance(row)
        first += len(part)
    seconds = time.process_time() - start
    scored = zip(votes, rows[-len(votes) :], strict=True)
    wrong = [np.argmax([*shares, 0]) != row.y_index for shares, row in scored]
    return seconds, 100 * float(np.mean(wrong))


def streams(files: list[str]) -> dict[str, Stream]:
    found = {name: field.field_stream(name, SEED) for name in field.SET_ASIDE + field.DEVELOPED_ON}
    for n_classes in (20, 40):
        rows = synth.RandomRBFDrift(SEED, SEED, n_classes, 10, 200, 0.0005, 200)
        found[f"RBF of {n_classes}"] = Stream.from_river(rows, 100, n_rows=8000)
    found |= {name: dataset(name) for name in ("electricity", "weather")}
    for path, size in (file.rsplit(":", 1) for file in files):
        table = pd.read_csv(path)
        X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
        found[Path(path).stem] = Stream.from_arrays(X, y, int(size))
    # Plain matrices for both, as MOA's rows are made outside the timing.
    return {
        name: Stream((np.asarray(X, dtype=float), y) for X, y, _ in stream)
        for name, stream in found.items()
    }


def main() -> None:
    every, rows = streams(sys.argv[1:]), {}
    with threadpool_limits(1):
        for name in ("Agrawal", "Segment"):
            ours(every[name][:20]), forest(every[name], False), forest(every[name], True)
        for name, stream in every.items():
            theirs = np.min([forest(stream, prepared) for prepared in (False, True)], axis=0)
            n_classes = len(np.unique(np.concatenate([batch.y for batch in stream])))
            rows[name] = n_classes, *ours(stream), *theirs
    columns = ["classes", "CPU s", "error", "ARF CPU s", "ARF error"]
    table = pd.DataFrame(rows.values(), list(rows), columns)
    table["times as fast"] = table["ARF CPU s"] / table["CPU s"]
    print(table.round(2).to_string())
    seconds = table[["CPU s", "ARF CPU s"]].sum()
    print(f"In all: {seconds.iloc[0]:.1f} s against {seconds.iloc[1]:.1f} s,", end=" ")
    print(f"{seconds.iloc[1] / seconds.iloc[0]:.2f} times as fast")


if __name__ == "__main__":
    main()
