import numpy as np
import pytest

from driftlib import ADACC
from driftlib.experiments import adacc, adacc_ablation, adacc_claims, adacc_peers
from driftlib.experiments.verdicts import scoreboard
from driftlib.streams import hyperplane


def test_memory_pays_and_the_forecast_beats_the_placebo():
    results = adacc_ablation.ablation(["strong"], ["rotating"], runs=20)
    gains = adacc_ablation.contrasts(results).set_index("contrast")
    assert gains.loc["memory − pool", "mean"] >= 0.4
    assert gains.loc["elman − placebo", "low"] > 0


@pytest.mark.parametrize("noise, rate, lead", [(0, 0.75, 0.5), (0.05, 0.25, 0)])
def test_strong_leads_logistic_regression(noise, rate, lead):
    pytest.importorskip("river")
    streams = adacc.draw_streams("additive", 4, 0, noise=noise)
    theirs = [adacc_peers.river_accuracy(adacc_peers.logistic(rate), stream) for stream in streams]
    assert 85 < np.mean(theirs) < adacc.accuracies(streams, "strong").mean() - lead


def test_accuracy_by_change_by_hand():
    stream = hyperplane(n_changes=1, duration=4, transition=2)
    right = np.array([1, 1, 1, 0, 0, 0, 1, 0], dtype=bool)
    assert adacc.by_change(right, stream).tolist() == [75, 25]
    assert adacc.online_accuracy(right, stream)[[3, 5, 6, 7]].tolist() == [75, 50, 100, 50]


def test_traced_snapshots_lie_near_the_concepts_they_are_filed_under():
    stream = hyperplane("rotating", transition=0)
    trace = adacc.follow_snapshots(stream, ADACC("strong", random_state=0))
    nearest = [adacc.angle(stream.concepts, snapshot).argmin() for snapshot in trace["snapshot"]]
    assert trace["concept"].tolist() == nearest and set(nearest) == set(range(7))
    assert adacc.foreseeable(trace, stream)["following"].between(1, 6).all()


def test_the_claims_measure_the_gain_that_a_user_would():
    board = scoreboard(adacc_claims.CLAIMS, adacc_claims.run(runs=1, seed=5))
    stream = hyperplane(seed=5)
    full, pool = (
        (
            ADACC(max_snapshots=size, random_state=0).prequential(stream.X, stream.y) == stream.y
        ).mean()
        for size in (100, 0)
    )
    assert full != pool
    assert board.loc["adacc_substantial", "ours"] == pytest.approx(100 * (full - pool))


def test_one_change_cannot_carry_a_claim():
    spike, steady = np.array([[-0.1, -0.1, -0.1, 5.0]]), np.array([[1.0, 2.0, 3.0, 4.0]])
    assert adacc_claims.without_best(spike) == pytest.approx([-0.1])
    assert adacc_claims.least_rise(spike) == pytest.approx([0])
    assert adacc_claims.without_best(steady) == pytest.approx([2])
    assert adacc_claims.least_rise(steady) == pytest.approx([3])


def test_without_any_gain_the_thresholds_are_not_said_to_need_no_tuning():
    streams = adacc.draw_streams("rotating", 3, 0)
    idle, useful = (
        scoreboard(adacc_claims.CLAIMS, adacc_claims.measure(model, streams), min_runs=3)
        for model in (ADACC(max_snapshots=0), ADACC("strong"))
    )
    assert idle.loc["adacc_no_fine_tuning", "verdict"] == "tie"
    assert useful.loc["adacc_no_fine_tuning", "verdict"] == "holds"


def test_the_true_error_of_a_line_is_the_angle_that_it_misses_by():
    stream = hyperplane(n_features=2, n_changes=1, duration=5000, transition=0)
    stream.concepts[0] = [1, 0, 0]
    lines = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [-1, 0, 0]])
    assert adacc.true_errors(lines, stream, 0) == pytest.approx([0, 0.25, 0.5, 1], abs=0.02)
