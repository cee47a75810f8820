import numpy as np
import pandas as pd
import pytest

from driftlib.experiments.klinkenberg_claims import CLAIMS, Evidence
from driftlib.experiments.klinkenberg_evidence import gather
from driftlib.experiments.table1 import published_table1
from driftlib.experiments.verdicts import for_reading, scoreboard, tally

RANKINGS = [claim for claim in CLAIMS if claim.paper is not None]


@pytest.fixture(scope="module")
def one_run():
    return gather(runs=1)


def repeated(errors, probes):
    """Return evidence of twenty equal runs."""
    runs = pd.concat([errors.assign(run=run) for run in range(20)])
    return Evidence(runs, pd.concat([probes] * 20, ignore_index=True))


def test_contrary_results_flip_the_verdicts():
    table = published_table1().rename(columns={"scenario": "stream", "strategy": "learner"})
    theirs, contrary = (
        scoreboard(RANKINGS, repeated(table.assign(error=scale * table["error"]), pd.DataFrame()))
        for scale in (100, -300)  # the second reverses every difference, and triples it
    )
    against_itself = ["local-beats-fixed", "lowest-B"]
    assert theirs.index[theirs["contradicted"]].tolist() == against_itself
    assert theirs.index[theirs["verdict"] != "holds"].tolist() == against_itself
    assert (contrary["verdict"].drop(against_itself) == "does not hold").all()
    assert tally(theirs) == "11 hold, 2 do not, and 0 are inconclusive"
    assert for_reading(theirs.loc[["lowest-B"]])["Paper"].item() == "−0.27†"  # 9.06 − 9.33


def test_one_run_measures_every_claim_and_decides_none(one_run):
    board = scoreboard(CLAIMS, one_run)
    assert board.index.is_unique and (board["verdict"] == "inconclusive").all()
    assert board.loc["any-rule", "ours"] < -40 and board.loc["right-batches", "ours"] > 90
    assert one_run.error("true topics", ["staggered"]).item() == pytest.approx(
        100 * (350 + 900 + 500 + 600) / 2600 / 19, abs=0.5
    )  # each of four topics is wrong in one batch


def test_every_claim_can_hold_and_can_fail(one_run):
    rng, seen = np.random.default_rng(0), {claim.key: set() for claim in CLAIMS}
    errors, probes = one_run.errors[["stream", "learner", "batch", "run"]], one_run.probes
    learners, names = pd.factorize(errors["learner"])
    for scale in [0.1, 300] * 20:
        made_up = rng.normal(size=len(names))[learners] * (1 + errors["batch"] / 5)
        probed = 0 * probes + scale * rng.normal(size=probes.shape)
        evidence = Evidence(errors.assign(error=scale * made_up), probed)
        for claim in CLAIMS:
            if len(seen[claim.key]) < 2:
                seen[claim.key].add(claim.verdict(np.repeat(claim.measure(evidence), 20)))
    assert [key for key, found in seen.items() if found != {"holds", "does not hold"}] == []
