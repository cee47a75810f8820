import numpy as np
import pytest

from driftlib.experiments import detectors
from driftlib.experiments.field_streams import DEVELOPED_ON, SET_ASIDE, field_stream, moa_errors
from driftlib.streams import Stream

drift = pytest.importorskip("river.drift")


def test_moas_errors_were_recorded_on_these_batches_and_are_offered_for_no_others():
    streams = {name: field_stream(name) for name in SET_ASIDE + DEVELOPED_ON}
    assert list(moa_errors(streams).index) == list(streams)
    others = {"SEA": field_stream("SEA", 1), "Sine": streams["Sine"][:9], "mine": streams["LED"]}
    assert moa_errors(others).empty


def test_an_alarm_counts_for_one_change_and_only_soon_after_it():
    assert detectors.delays([3, 5, 6, 9, 41], changes=[5, 7, 8, 30]) == [0, 1]
    batches = [([[0.0]], [0])] * 30
    table = detectors.alarm_table(
        {"eager": lambda _: [4, 7, 8, 21]}, [Stream(batches, [5, 20, 25]), Stream(batches)]
    )
    assert table.loc["eager"].tolist() == [3, 2, 1.5, 2, 4]


def test_every_watcher_sees_a_reversal_and_none_sees_it_shuffled():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = (X[:, 0] > 0) == (np.arange(1000) < 600)
    stream = Stream.from_arrays(X, y, 100)
    calm = detectors.shuffled(stream, 0)
    assert sum(batch.X[:, 0] @ batch.y for batch in calm) == pytest.approx(X[:, 0] @ y)
    assert (detectors.own_alarms(stream), detectors.own_alarms(calm)) == ([6], [])
    found = [detectors.detector_alarms(drift.ADWIN(), it) for it in (stream, calm)]
    assert found == [[6], []]
