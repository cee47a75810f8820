"""An interactive figure of ADACC's run on a stream with two features."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from IPython.display import HTML
from sklearn.base import clone

from driftlib.adacc import ADACC
from driftlib.adacc.anticipation import unit
from driftlib.adacc.kernels import count_errors
from driftlib.experiments.adacc import true_errors, weights_of
from driftlib.publishing.explorer import interactive
from driftlib.streams.hyperplanes import HyperplaneStream

_EVERY = 10  # examples between two frames


def adacc_in_motion(stream: HyperplaneStream, learners: Mapping[str, ADACC]) -> HTML:
    """Run a copy of each seeded model on the stream, and return the figure of those runs."""
    if stream.X.shape[1] != 2:
        raise ValueError(f"The figure draws two features, and this stream has {stream.X.shape[1]}.")
    data = {
        "points": np.column_stack([stream.X, stream.y]).round(2).tolist(),
        "concepts": unit(stream.concepts).round(3).tolist(),
        "runs": {name: record(stream, model) for name, model in learners.items()},
    }
    return interactive("motion.html", data)


def record(stream: HyperplaneStream, model: ADACC) -> dict[str, Any]:
    """Return a frame every few examples and at each change, and the examples predicted wrongly."""
    X, y, changes = stream.X, stream.y, stream.transitions[:, 0].tolist()
    model, frames, predictions = clone(model), [], []
    for start, stop in pairwise(sorted({*range(0, len(y), _EVERY), *changes, len(y)})):
        predictions += [*model.prequential(X[start:stop], y[start:stop], classes=[-1, 1])]
        weights, state = weights_of(model), model._state
        concept = int(stream.row_concepts[min(stop, len(y) - 1)])
        frame = {
            "time": stop,
            "concept": concept,
            "lines": unit(weights).round(3).tolist(),
            "errors": count_errors(state.mistakes).tolist(),
            "births": state.births.tolist(),
            "snapshots": len(state.snapshot_times),
        }
        if stop in changes:
            frame["wrong"] = true_errors(weights, stream, concept).round(3).tolist()
        frames.append(frame)
    pool = clone(model).set_params(max_snapshots=0).prequential(X, y, classes=[-1, 1])
    return {
        "frames": frames,
        "window": len(state.mistakes),
        "missed": np.flatnonzero(predictions != y).tolist(),
        "poolMissed": np.flatnonzero(pool != y).tolist(),
    }
