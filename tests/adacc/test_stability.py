from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from driftlib.adacc.memory import kappas, stability_index


def noisy_copies(share):
    rng = np.random.default_rng(0)
    truth = rng.random(100) < share
    return truth, truth[:, None] ^ (rng.random((100, 5)) < [0, 0.05, 0.2, 0.5, 0.9])


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_kappa_is_scikit_learns(share):
    truth, copies = noisy_copies(share)
    expected = [cohen_kappa_score(truth, copy) for copy in copies.T]
    assert min(expected) < 0 and max(expected) == 1
    np.testing.assert_allclose(kappas(truth, copies), expected)


def test_constant_predictions_agree_only_with_themselves():
    others = np.array([[True, False, True], [True, False, False]])
    assert kappas(np.array([True, True]), others).tolist() == [1, 0, 0]


def test_the_index_is_mean_agreement_minus_mean_error():
    truth, copies = noisy_copies(0.4)
    agreement = np.mean([cohen_kappa_score(*pair) for pair in combinations(copies.T, 2)])
    error = (copies != truth[:, None]).mean()
    assert stability_index(copies, truth) == pytest.approx(agreement - error)
