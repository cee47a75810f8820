"""DriftClassifier against MOA's adaptive random forest and SAM-kNN, on the same batches.

    python benchmarks/against_moa.py [--record] [STREAM ...]

It needs Java, and an environment of its own, as CapyMOA asks for an older pandas than the book's:

    python -m venv moa && moa/bin/pip install -e . river capymoa==0.15.1

MOA's learners are run twice and get their better result: on the numbers as they are, and with
few-valued columns declared nominal and the others standardised by the first batch.
``--record`` writes their errors to the file that the transfer chapter reads.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from capymoa.classifier import AdaptiveRandomForestClassifier, SAMkNN
from capymoa.core import LabeledInstance
from capymoa.stream import Schema

from driftlib import DriftClassifier, evaluate
from driftlib.experiments import field_streams as field
from driftlib.streams import Stream

OURS = "DriftClassifier"
SEED = 1000
MOST_NOMINAL_VALUES = 10
PEERS: dict[str, Callable[[Schema], Any]] = {
    "ARF": lambda schema: AdaptiveRandomForestClassifier(schema, ensemble_size=30),
    "SAM-kNN": lambda schema: SAMkNN(schema, limit=2000),
}


def instances(stream: Stream, prepared: bool) -> tuple[Schema, list[LabeledInstance]]:
    X = np.vstack([batch.X for batch in stream]).astype(float)
    classes, codes = np.unique(np.concatenate([batch.y for batch in stream]), return_inverse=True)
    names = [f"x{at}" for at in range(X.shape[1])]
    nominal = {"label": [str(code) for code in range(len(classes))]}
    for name, column in zip(names, X.T, strict=True) if prepared else ():
        values, places = np.unique(column, return_inverse=True)
        if len(values) <= MOST_NOMINAL_VALUES:
            nominal[name], column[:] = [str(code) for code in range(len(values))], places
        else:
            first = column[: len(stream[0].y)]
            column[:] = (column - first.mean()) / (first.std() or 1)
    schema = Schema.from_custom([*names, "label"], "label", nominal)
    return schema, [LabeledInstance.from_array(schema, *row) for row in zip(X, codes, strict=True)]


def moa_error(make: Callable[[Schema], Any], stream: Stream, prepared: bool) -> float:
    schema, rows = instances(stream, prepared)
    model, start, wrong = make(schema), 0, []
    for batch in stream:
        part = rows[start : start + len(batch.y)]
        if start:
            wrong += [model.predict(row) != row.y_index for row in part]
        for row in part:
            model.train(row)
        start += len(part)
    return float(np.mean(wrong))


def main() -> None:
    everything = [*field.SET_ASIDE, *field.DEVELOPED_ON]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("streams", nargs="*", metavar="STREAM", help=", ".join(everything))
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if options.record and options.streams:
        parser.error("--record rewrites the whole file, so it takes no streams.")

    rows = []
    for name in options.streams or everything:
        stream = field.field_stream(name, SEED)
        row = {"stream": name, "checksum": field.checksum(stream)}
        for peer, make in PEERS.items():
            row[peer] = min(moa_error(make, stream, prepared) for prepared in (False, True))
        rows.append(row | {OURS: evaluate(DriftClassifier(), stream).summary()["error"][0]})
    table = pd.DataFrame(rows).set_index("stream")
    if options.record:
        table.drop(columns=OURS).round(5).to_csv(field.MOA_ERRORS)
    print("Error in percent")
    print((100 * table.drop(columns="checksum")).round(1).to_string())


if __name__ == "__main__":
    main()
