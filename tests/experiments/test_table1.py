import numpy as np

from driftlib import DriftSVM, evaluate
from driftlib.experiments.table1 import published_table1
from driftlib.strategies import PAPER_STRATEGIES
from driftlib.streams import Scenario


def test_both_solvers_give_the_same_reduced_table():
    sizes = {"trade": 80, "acq": 168, "crude": 100, "money-fx": 122, "interest": 50}
    schedules = {
        "A": [1, 1, 1, 1, 0, 0, 0, 0],
        "B": [1, 1, 1, 0.7, 0.3, 0, 0, 0],
        "C": [1, 1, 1, 0, 0, 1, 1, 1],
    }
    streams = [
        Scenario({"trade": first, "acq": 1 - np.array(first)}, sizes, name=name).stream()
        for name, first in schedules.items()
    ]
    errors = [
        evaluate({name: DriftSVM(name, solver=solver) for name in PAPER_STRATEGIES}, streams)
        .summary()["error"]
        .to_numpy()
        for solver in ("cvxopt", "smo")
    ]
    assert np.ptp(errors[0]) > 0.05
    np.testing.assert_allclose(*errors, atol=0.003)


def test_the_published_table_is_complete():
    table = published_table1().set_index(["scenario", "strategy"])
    assert table.index.tolist() == [(name, rule) for name in "ABC" for rule in PAPER_STRATEGIES]
