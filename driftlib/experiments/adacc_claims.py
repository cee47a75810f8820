"""The empirical claims of Jaber, Cornuéjols and Tarroux, each as a range.

They are judged on the paper's stream with the paper's parameters. "Gain" is the accuracy of the
full model minus that of its pool alone. "Substantial" means more than one point, "significant" more
than 0, "never" fewer than 5% of runs, and a capability means success more than 90% of the time.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from driftlib import _progress
from driftlib.adacc import ADACC
from driftlib.experiments.adacc import (
    VARIANTS,
    Preset,
    accuracies,
    angle,
    by_change,
    draw_streams,
    hits,
    seeded,
)
from driftlib.experiments.verdicts import NEGLIGIBLE, Claim
from driftlib.streams.hyperplanes import HyperplaneStream

# The paper's thresholds, and a small step to either side.
NEARBY_THRESHOLDS = tuple(product((0.85, 0.9, 0.95), (0.7, 0.8, 0.9)))
FIRST_ROWS = 200


def run(runs: int = 20, seed: int = 0, preset: str = "paper") -> pd.DataFrame:
    """Return :func:`measure` on the paper's stream."""
    return measure(preset, draw_streams("additive", runs, seed))


def measure(
    preset: Preset, streams: Sequence[HyperplaneStream], progress: bool = False
) -> pd.DataFrame:
    """Measure every claim's quantity: a row per run, and a column per claim."""
    right = {name: hits(streams, preset, **VARIANTS[name]) for name in ("pool", "memory", "elman")}
    # A pool that never replaces anyone is a single learner that is never reset.
    right["single"] = hits(streams, preset, max_snapshots=0, maturity=len(streams[0].y) + 1)
    results = pd.DataFrame(
        _gains({name: rows[run] for name, rows in right.items()}, stream)
        | _recognition(seeded(preset, run), stream)
        for run, stream in enumerate(streams)
    )
    nearby = np.array(
        [
            accuracies(streams, preset, stability_threshold=index, redundancy_threshold=kappa)
            for index, kappa in _progress.bar(NEARBY_THRESHOLDS, progress)
        ]
    )
    means = nearby.mean(axis=1)
    return results.assign(adacc_no_fine_tuning=nearby[means.argmax()] - nearby[means.argmin()])


def _gains(right: dict[str, np.ndarray], stream: HyperplaneStream) -> dict[str, float | bool]:
    pool, memory, full = (by_change(right[name], stream) for name in ("pool", "memory", "elman"))
    early = (stream.transitions[:, :1] + np.arange(FIRST_ROWS)).ravel()
    gain = 100 * (right["elman"].mean() - right["pool"].mean())
    later = (full - pool)[4:]
    first_return = len(stream.concepts)
    return {
        "adacc_adapts_fast": 100 * (right["pool"][early].mean() - right["single"][early].mean()),
        "adacc_recurrence": (memory - pool)[first_return:].mean(),
        "adacc_anticipates": (full - memory)[2:first_return].mean(),
        "adacc_gains_from_fourth": later.mean(),
        "adacc_gain_grows": np.polyfit(np.arange(len(later)), later, 1)[0],
        "adacc_substantial": gain,
        "adacc_never_worse": bool(gain < 0),
    }


def _recognition(model: ADACC, stream: HyperplaneStream) -> dict[str, float]:
    snapshots = model.fit(stream.X, stream.y).snapshots_
    found = {int(angle(stream.concepts, snapshot).argmin()) for snapshot in snapshots}
    return {"adacc_finds_states": 100 * len(found) / len(stream.concepts)}


def _claim(key: str, section: str, statement: str, quantity: str, **limits: float) -> Claim:
    return Claim(key, section, statement, quantity, lambda results: results[key], **limits)


CLAIMS = (
    _claim(
        "adacc_adapts_fast",
        "3.1",
        "The pool adapts fast when the concept changes.",
        f"Accuracy of the pool minus one learner's, in the {FIRST_ROWS} rows after a change begins",
        above=0,
    ),
    _claim(
        "adacc_finds_states",
        "3.2, 5",
        "The stability index identifies the stationary states.",
        "Share of the concepts that are the nearest one to some snapshot",
        above=90,
    ),
    _claim(
        "adacc_recurrence",
        "3.2, 5",
        "Snapshots recognise a concept that returns.",
        "Accuracy with memory minus the pool's, on the six recurring concepts",
        above=0,
    ),
    _claim(
        "adacc_anticipates",
        "4",
        "The forecast foresees the next concept and is used for it.",
        "Accuracy with the forecast minus that with memory only, after changes 2 to 6",
        above=0,
    ),
    _claim(
        "adacc_gains_from_fourth",
        "4",
        "Second-order learning gains significantly from the fourth change on.",
        "Gain over the pool after changes 4 to 12",
        above=0,
    ),
    _claim(
        "adacc_gain_grows",
        "4",
        "The gain then grows with each change.",
        "Slope of the gain over changes 4 to 12, per change",
        above=0,
    ),
    _claim(
        "adacc_substantial",
        "5",
        "Second-order learning gains substantially over adaptation alone.",
        "Gain over the pool on the whole stream",
        above=NEGLIGIBLE,
    ),
    _claim(
        "adacc_never_worse",
        "5",
        "Second-order learning never deteriorates the predictions.",
        "Share of runs in which the full model makes more errors than its pool",
        below=5,
    ),
    _claim(
        "adacc_no_fine_tuning",
        "5",
        "The thresholds need no fine tuning.",
        "Accuracy of the best minus the worst of nine settings around the paper's",
        below=NEGLIGIBLE,
    ),
)
