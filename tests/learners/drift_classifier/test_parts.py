import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import logsumexp
from sklearn.svm import LinearSVC

from driftlib.learners.drift_classifier import segments
from driftlib.learners.drift_classifier.design import FIRST_PRIORS, PRIOR_VARIANCE
from driftlib.learners.drift_classifier.joint_svm import coordinates, momentum, solve


@pytest.mark.parametrize("is_sparse", [True, False])
@pytest.mark.parametrize("start", [0, 3])
def test_the_solver_agrees_with_liblinear_on_the_expanded_rows(is_sparse, start):
    rng = np.random.default_rng(0)
    plain = sparse.random(200, 6, density=0.4, format="csr", dtype=np.float32, random_state=0)
    dense, places, sizes = rng.normal(size=(200, 3)), rng.normal(size=(4, 2)), [90, 1, 9, 100]
    mixtures = np.repeat(places, sizes, axis=0)
    targets = np.sign(dense[:, :2] * mixtures + 0.3 * rng.normal(size=(200, 2)))
    costs, start = rng.choice([0, 0.5, 2], 200), start * rng.random((200, 2))
    rows = plain if is_sparse else plain.toarray()
    ours, alphas = solve(rows, dense, places, sizes, targets, costs, start, 1e-6, 10_000)

    X = np.hstack([plain.toarray(), dense])
    expanded = np.hstack([X * mixtures[:, [0]], X * mixtures[:, [1]]])
    for weights, alpha, signs in zip(ours, alphas.T, targets.T, strict=True):
        theirs = LinearSVC(C=0.5, fit_intercept=False, tol=1e-10).fit(expanded, signs, costs)
        assert np.abs(theirs.coef_).max() > 1
        assert weights.ravel() == pytest.approx(theirs.coef_[0], abs=1e-3)
        slack = np.maximum(1 - signs * theirs.decision_function(expanded), 0)
        assert alpha == pytest.approx(costs * slack, abs=5e-3)


def test_the_evidence_is_that_of_a_gaussian_process():
    rng = np.random.default_rng(0)
    P, Y, noise = rng.normal(size=(15, 4)), rng.choice([-1.0, 1.0], (15, 3)), 0.6
    kernels = [P @ P.T * scale * PRIOR_VARIANCE for scale in FIRST_PRIORS]
    totals = [kernel + noise * np.eye(15) for kernel in kernels]
    logs = np.array([stats.multivariate_normal(cov=total).logpdf(Y.T).sum() for total in totals])
    baseline = stats.norm(scale=noise**0.5).logpdf(Y).sum()
    means = [k @ np.linalg.solve(total, Y) for k, total in zip(kernels, totals, strict=True)]

    concept = segments.infer(segments.Sums.of(P, Y), [], noise)
    assert concept.log_evidence == pytest.approx(logsumexp(logs) - np.log(len(logs)) - baseline)
    assert P @ concept.coef == pytest.approx(np.average(means, 0, np.exp(logs - logs.max())))


def test_coordinates_keep_the_relations_to_the_present_however_many_concepts():
    concepts = np.random.default_rng(0).normal(size=(10, 30)) / 30**0.5
    products = concepts @ concepts.T
    places = coordinates(products, own_variance=0.0)[:, :-1]
    assert places.shape[1] <= 5
    assert places @ places[-1] == pytest.approx(products[-1])


@pytest.mark.parametrize(
    "path, expected", [([1, 0.8, 0.6], 1), ([1, 0.9, 0.7], 0.5), ([1, 0, 1], 0), ([1, 1, 0], 0)]
)
def test_only_a_repeated_step_is_carried_on(path, expected):
    concepts = np.column_stack([path, 1 - np.array(path)])
    assert momentum(concepts @ concepts.T) == pytest.approx(expected)
