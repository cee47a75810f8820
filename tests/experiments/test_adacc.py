import numpy as np

from driftlib import ADACC
from driftlib.adacc.anticipation import unit
from driftlib.experiments.adacc import by_change, follow_snapshots, hits, online_accuracy
from driftlib.experiments.verdicts import interval
from driftlib.streams import hyperplane


def test_memory_pays_and_the_forecast_beats_the_placebo():
    streams = [hyperplane("rotating", seed) for seed in range(20)]
    variants = [{"max_snapshots": 0}, {"anticipation": None}, {"anticipation": "placebo"}, {}]
    pool, memory, placebo, full = (hits(streams, ADACC("strong"), **it) for it in variants)
    assert (memory - pool).mean() >= 0.4
    assert interval((full - placebo).mean(axis=1)).low > 0


def test_accuracy_by_change_by_hand():
    stream = hyperplane(n_changes=1, duration=40, transition=10)
    right = np.repeat([[100, 100, 100, 0, 0, 0, 100, 0]], 10, axis=1)
    assert by_change(right, [stream]).tolist() == [[75, 25]]
    online = online_accuracy(right, stream)[0]  # counts afresh from example 50
    np.testing.assert_array_equal(
        online[[18, 19, 39, 49, 68, 69]], [np.nan, 100, 75, 60, np.nan, 50]
    )


def test_traced_snapshots_lie_near_the_concepts_they_are_filed_under():
    stream = hyperplane("rotating", transition=0)
    trace = follow_snapshots(stream, ADACC("strong", random_state=0))
    nearest = [(unit(stream.concepts) @ snapshot).argmax() for snapshot in trace["snapshot"]]
    assert (trace["change"] % 7).tolist() == nearest and set(nearest) == set(range(7))
