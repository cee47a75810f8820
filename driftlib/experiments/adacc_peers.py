"""river's linear learners, each at its best setting, as peers for ADACC.

river is imported only when one of them is made: the rest of the library does not need it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from driftlib import _progress
from driftlib._validation import check_integer
from driftlib.evaluation.river_adapter import as_dicts
from driftlib.experiments.adacc import Presets, accuracies, draw_streams, named
from driftlib.experiments.verdicts import interval, written_out
from driftlib.streams.hyperplanes import HyperplaneStream

LEARNING_RATES = (0.125, 0.25, 0.5, 0.75, 1.0, 2.0)
PASSIVE_AGGRESSIVE = tuple((mode, C) for mode in (1, 2) for C in (0.01, 0.03, 0.1, 0.3))
TUNING_SEED, TUNING_RUNS = 1000, 2


def logistic(rate: float) -> Any:
    from river import linear_model, optim

    # river's default leaves the intercept nearly still, and these streams move it. A third is the
    # mean square of a feature, so the intercept learns as fast as a weight.
    return linear_model.LogisticRegression(optim.SGD(rate), intercept_lr=rate / 3)


def passive_aggressive(mode: int, C: float) -> Any:
    from river import linear_model

    return linear_model.PAClassifier(C=C, mode=mode)


def bagging(model: Any = None, seed: int = 0) -> Any:
    """ADWIN bagging of ten copies of a model, by default a perceptron."""
    from river import ensemble, linear_model

    model = linear_model.Perceptron() if model is None else model
    return ensemble.ADWINBaggingClassifier(model, n_models=10, seed=seed)


def river_accuracy(model: Any, stream: HyperplaneStream) -> float:
    """Have a fresh copy predict each row, then learn it. Returns the accuracy in percent."""
    model, right = model.clone(), 0
    for row, positive in zip(as_dicts(stream.X), (stream.y > 0).tolist(), strict=True):
        right += model.predict_one(row) == positive
        model.learn_one(row, positive)
    return 100 * right / len(stream.y)


def tune(kind: str, noise: float) -> tuple[float, tuple[int, float]]:
    """The best learning rate, and the best mode and C, on streams that are not reported."""
    runs = draw_streams(kind, TUNING_RUNS, TUNING_SEED, noise=noise)

    def score(model: Any) -> float:
        return sum(river_accuracy(model, stream) for stream in runs)

    return (
        max(LEARNING_RATES, key=lambda rate: score(logistic(rate))),
        max(PASSIVE_AGGRESSIVE, key=lambda setting: score(passive_aggressive(*setting))),
    )


def against_peers(
    kinds: Iterable[str], noises: Sequence[float], runs: int, bagging_runs: int, seed: int = 0
) -> pd.DataFrame:
    """Return :func:`race` for both presets. Bagging takes part in the first runs only."""
    check_integer("bagging_runs", bagging_runs, minimum=0)

    def peers(run: int, rate: float, mode: int, C: float) -> dict[tuple[str, str], Any]:
        found = {
            ("logistic regression", f"rate {rate:g}"): logistic(rate),
            ("passive-aggressive", f"PA-{'I' * mode}, C {C:g}"): passive_aggressive(mode, C),
        }
        if run < bagging_runs:
            found["bagged perceptrons", ""] = bagging(seed=run)
            found["bagged logistic", f"rate {rate:g}"] = bagging(logistic(rate), seed=run)
        return found

    streams = {
        (kind, noise): draw_streams(kind, runs, seed, noise=noise)
        for kind in kinds
        for noise in noises
    }
    return race(("strong", "paper"), peers, streams)


def race(
    presets: Presets,
    peers: Callable[[int, float, int, float], Mapping[tuple[str, str], Any]],
    streams: Mapping[tuple[str, float], Sequence[HyperplaneStream]],
    progress: bool = False,
) -> pd.DataFrame:
    """A row per stream, noise, learner and run, with its accuracy and the lead of ``strong``.

    ``streams`` has the runs of each kind and noise. Given a run's number and what :func:`tune`
    found, ``peers`` makes river's models, by name and setting.
    """
    table = []
    for (kind, noise), runs in _progress.bar(streams.items(), progress):
        rate, (mode, C) = tune(kind, noise)
        ours = {name: accuracies(runs, preset) for name, preset in named(presets).items()}
        for run, stream in enumerate(runs):
            scores = {(f"ADACC {name}", ""): values[run] for name, values in ours.items()}
            for name, model in peers(run, rate, mode, C).items():
                scores[name] = river_accuracy(model, stream)
            table += [
                (kind, noise, *name, run, score, ours["strong"][run] - score)
                for name, score in scores.items()
            ]
    names = ["stream", "noise", "learner", "setting", "run", "accuracy", "lead"]
    return pd.DataFrame(table, columns=names)


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Each learner's mean accuracy, and the lead of ``strong`` with its 95% interval."""
    shown = results.assign(noise=results["noise"].map("{:.0%}".format))
    table = shown.groupby(["stream", "noise", "learner"], sort=False).agg(
        setting=("setting", "first"),
        runs=("run", "size"),
        accuracy=("accuracy", "mean"),
        lead=("lead", lambda lead: interval(lead) if lead.any() else None),
    )
    return table.assign(lead=written_out(table["lead"], missing=""))


def least_lead(results: pd.DataFrame, noise: float) -> float:
    """The smallest mean lead of ``strong`` over any peer on any stream, at this noise."""
    peers = results[np.isclose(results["noise"], noise) & ~results["learner"].str.match("ADACC")]
    return float(peers.groupby(["stream", "learner"])["lead"].mean().min())
