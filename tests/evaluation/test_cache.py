import numpy as np
import pandas as pd
import pytest

from driftlib import DriftSVM, evaluate
from driftlib.evaluation import prequential
from driftlib.strategies import FixedWindow, Strategy
from driftlib.streams import Stream, scenario


class Mine(Strategy):
    def weights(self, history):
        return np.ones(len(history))


@pytest.fixture
def computed(tmp_path, monkeypatch):
    """Return a function that tells whether an evaluation had to be computed."""
    monkeypatch.setenv("DRIFTLIB_RUNS", str(tmp_path))
    calls, advance = [], prequential._advance_together
    monkeypatch.setattr(
        prequential, "_advance_together", lambda *args: calls.append(1) or advance(*args)
    )

    def run(*args, **options):
        calls.clear()
        evaluate(*args, **options)
        return bool(calls)

    return run


def short(seed=0):
    return scenario("A", seed)[8:12]


def test_only_the_same_evaluation_is_reused(computed):
    assert computed(DriftSVM(FixedWindow(2)), short())
    assert not computed(DriftSVM(FixedWindow(2)), short())

    assert computed(DriftSVM(FixedWindow(1)), short())
    assert computed(DriftSVM(FixedWindow(2), C=1), short())
    assert computed({"other name": DriftSVM(FixedWindow(2))}, short())
    *same, (X, y, _) = short()
    for last in [(X, 1 - y), (X[::-1], y)]:
        assert computed(DriftSVM(FixedWindow(2)), Stream([*same, last], short().changes, "A"))
    for option in [{"label_delay": 1}, {"pos_label": 0}, {"keep_scores": True}]:
        assert computed(DriftSVM(FixedWindow(2)), short(), **option)


def test_a_class_from_outside_the_library_is_never_cached(computed):
    class Local(FixedWindow):
        pass

    for strategy in (Mine(), Local()):
        assert computed(DriftSVM(strategy), short()) and computed(DriftSVM(strategy), short())


def test_results_do_not_depend_on_the_cache(tmp_path, monkeypatch):
    learners, streams = {"a": DriftSVM(), "b": DriftSVM("local_weights")}, [short(0), short(1)]
    monkeypatch.chdir(tmp_path)
    plain = evaluate(learners, streams)
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("DRIFTLIB_RUNS", str(tmp_path))
    evaluate(learners, streams[:1])
    cached = evaluate(learners, streams)
    assert len(list(tmp_path.glob("*/"))) == 2
    pd.testing.assert_frame_equal(cached.batches, plain.batches)
    pd.testing.assert_frame_equal(cached.weights, plain.weights)
