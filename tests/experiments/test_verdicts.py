import numpy as np
import pytest
from scipy import stats

from driftlib.experiments.verdicts import (
    BETTER,
    NO_WORSE,
    SIMILAR,
    Claim,
    Range,
    interval,
    overall,
    verdicts,
)

NOISE = np.tile([-1.0, 1.0], 10)  # mean 0; the interval reaches 0.48 to either side


def claim(values, claimed=BETTER):
    return Claim("Ours is better.", "Our lead", values, claimed)


def test_interval_is_that_of_a_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 20))
    found, expected = interval(first - second), stats.ttest_rel(first, second).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("claimed", "values", "verdict"),
    [
        (BETTER, NOISE + 0.6, "holds"),
        (BETTER, NOISE + 0.55, "undecided"),  # above 0, but not above 0.1
        (BETTER, NOISE - 0.35, "undecided"),
        (BETTER, NOISE - 0.4, "does not hold"),
        (BETTER, 0 * NOISE, "does not hold"),
        (BETTER, NOISE[:8] + 50, "holds"),
        (BETTER, NOISE[:7] + 50, "undecided"),
        (BETTER, [-50], "undecided"),
        (NO_WORSE, 0 * NOISE, "holds"),
        (SIMILAR, NOISE, "holds"),
        (SIMILAR, 3 * NOISE, "undecided"),
        (SIMILAR, NOISE + 2, "does not hold"),
        (SIMILAR, NOISE - 2, "does not hold"),
    ],
)
def test_the_rule(claimed, values, verdict):
    assert claim(values, claimed).verdict == verdict


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [
        ([2, 3, 4], "reproduced"),
        ([2, 0, -2], "reproduced under 1 of 3 readings"),
        ([2, 2, 0], "reproduced under 2 of 3 readings"),
        ([-2, -2, 0], "not reproduced"),
        ([-2, 0, 0], "undecided"),
    ],
)
def test_readings_are_summed_up(leads, verdict):
    assert overall([claim(NOISE + lead) for lead in leads]) == verdict


def test_a_table_states_the_test_and_the_runs():
    row = verdicts([claim([1, 2, 3], SIMILAR)]).iloc[0]
    assert row["Test"] == "Our lead must be above −1 and below 1."
    assert (f"{row['Ours']}", row["Runs"]) == ("2.00 (−0.48 to 4.48)", 3)  # 2 ± 4.303 / √3


def test_refuses_a_claim_that_cannot_fail_and_a_missing_run():
    with pytest.raises(ValueError, match="hit and miss"):
        Range()
    with pytest.raises(ValueError, match="finite"):
        interval([1.0, np.nan])
