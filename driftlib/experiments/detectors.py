"""How soon changes are reported, and how often wrongly: by DriftClassifier and by detectors.

river is imported only when a detector is made: the rest of the library does not need it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from driftlib.evaluation.parallel import in_processes
from driftlib.experiments.drift_classifier import Ablated, learn
from driftlib.learners.drift_classifier.design import Design
from driftlib.streams import Stream

LONGEST_DELAY = 10  # batches; a later alarm is a false one


def adwin(**settings: Any) -> Any:
    from river import drift

    return drift.ADWIN(**settings)


def ddm(**settings: Any) -> Any:
    from river import drift

    return drift.binary.DDM(**settings)


def shuffled(stream: Stream, seed: int) -> Stream:
    """Return the same rows in a random order, so that nothing changes."""
    X, y = (np.concatenate([batch[part] for batch in stream]) for part in (0, 1))
    order = np.random.default_rng(seed).permutation(len(y))
    return Stream.from_arrays(X[order], y[order], len(stream[0].y), name=f"shuffled {stream.name}")


def own_alarms(stream: Stream) -> list[int]:
    """Return the batches after which DriftClassifier reported a change."""
    return sorted({change.noticed for change in learn(stream).changes_})


def detector_alarms(detector: Any, stream: Stream) -> list[int]:
    """Return the batches in which one of river's detectors fired.

    It watches the errors of a learner that does not adapt, and both start afresh at each alarm.
    """
    unadapting = Design(detect=False, time=False)
    model, watcher, alarms = Ablated(unadapting), detector.clone(), []
    for at, batch in enumerate(stream):
        for wrong in model.predict(batch.X) != batch.y if at else ():
            watcher.update(int(wrong))
            if watcher.drift_detected:
                model, watcher = Ablated(unadapting), detector.clone()
                alarms.append(at)
                break
        model.partial_fit(batch.X, batch.y)
    return alarms


def delays(alarms: Sequence[int], changes: Sequence[int]) -> list[int]:
    """Return the delay of each change that was found: by an alarm soon after, before the next."""
    found = []
    for change, following in zip(changes, [*changes[1:], np.inf], strict=False):
        end = min(following, change + LONGEST_DELAY + 1)
        found += [alarm - change for alarm in alarms if change <= alarm < end][:1]
    return found


def alarm_table(
    watchers: Mapping[str, Callable[[Stream], list[int]]],
    streams: Iterable[Stream],
    n_jobs: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """Sum up each watcher's alarms, on streams with known changes and on those with none."""

    def count(task: tuple[Stream, str]) -> dict[str, Any]:
        stream, name = task
        alarms = watchers[name](stream)
        found = delays(alarms, stream.changes)
        false = "other alarms" if stream.changes else "alarms without drift"
        counts = {"changes": len(stream.changes), "found": len(found), "delay": sum(found)}
        return {"watcher": name, **counts, false: len(alarms) - len(found)}

    rows = in_processes(count, product(streams, watchers), n_jobs, progress)
    table = pd.DataFrame(rows).groupby("watcher", sort=False).sum().astype(int).rename_axis(None)
    return table.assign(delay=table["delay"] / table["found"])
