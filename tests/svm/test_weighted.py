import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from driftlib import LtcVectorizer, WeightedSVM
from driftlib.streams import scenario
from driftlib.svm import dual, gram, qp, smo

SOLVERS = ["cvxopt", "smo"]
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def random_problem(seed):
    """Vary shape, sign, sparsity and C, with duplicates, zero rows and zero weights."""
    rng = np.random.default_rng(seed)
    n, d = rng.integers(30, 90), rng.choice([3, 20, 150])
    X = rng.standard_normal((n, d)) * (rng.random((n, d)) < (0.15 if d > 100 else 0.8))
    X = (np.abs(X) if seed % 3 else X) / np.sqrt(d / 3)
    scores = X @ rng.standard_normal(d) + 0.3 * rng.standard_normal(n)
    y = np.where(scores > np.median(scores), 1, -1)
    X[:4], y[:3] = X[4:8], y[4:7]
    X[8 : 8 + seed % 4] = 0
    weights = rng.choice([0, 0.05, 0.5, 1, 2], n) if seed % 5 else np.ones(n)
    return sparse.csr_matrix(X) if seed % 2 else X, y, weights, rng.choice([0.1, 1, 10, 1000])


def libsvm(X, y, weights, C):
    X = X.toarray() if sparse.issparse(X) else X
    kept = weights > 0
    svc = SVC(kernel="linear", C=C, tol=1e-6).fit(X[kept], y[kept], sample_weight=weights[kept])
    return np.abs(svc.dual_coef_).sum() - (svc.coef_**2).sum() / 2, svc.decision_function(X)


@pytest.mark.parametrize("seed", range(60))
def test_cvxopt_smo_and_libsvm_agree(seed, monkeypatch):
    X, y, weights, C = random_problem(seed)
    objective, scores = libsvm(X, y, weights, C)
    assert objective > 0
    monkeypatch.setattr(smo, "_PAIR_STEPS_PER_ROW", 10**6)
    monkeypatch.setattr(smo, "_SINGLE_STEPS_PER_ROW", 10**6)
    for solver, shared_rows, others in [
        ("cvxopt", 100, ["dual.solve_smo"]),
        ("smo", 100, ["qp.solve_qp", "smo.descend_singly"]),
        ("smo", 1, ["qp.solve_qp", "smo.descend"]),
    ]:
        with monkeypatch.context() as patch:  # each method on its own, however long it takes
            patch.setattr(gram, "SHARED_ROWS", shared_rows)
            for other in others:
                patch.setattr(f"driftlib.svm.{other}", None)
            svm = WeightedSVM(C, solver).fit(X, y, weights)
        assert svm.objective_ == pytest.approx(objective, rel=1e-4)
        np.testing.assert_allclose(svm.decision_function(X), scores, atol=1e-2)
        assert (svm.alpha_ >= 0).all() and (svm.alpha_ <= C * weights).all()
        assert abs(svm.alpha_ @ y) < 1e-6 * svm.alpha_.sum()


@pytest.fixture(scope="module")
def news():
    batches = scenario("B", seed=1)[7:11]
    X = LtcVectorizer().fit_transform(np.concatenate([batch.X for batch in batches]))
    return X, np.concatenate([batch.y for batch in batches])


@pytest.fixture
def no_gram(monkeypatch):
    """Treat every problem as too large for a Gram matrix."""
    monkeypatch.setattr(qp, "fits_in_memory", lambda *shape: False)
    monkeypatch.setattr(gram, "SHARED_ROWS", 1)


@pytest.mark.parametrize("C", [1e-6, 0.01, 1, 1000])
def test_text_is_solved_without_a_gram_matrix(news, no_gram, C):
    X, y = news
    objective, scores = libsvm(X, y, np.ones(len(y)), C)
    svm = WeightedSVM(C, "smo").fit(X, y)
    assert svm.objective_ == pytest.approx(objective, rel=1e-4)
    np.testing.assert_allclose(svm.decision_function(X), scores, atol=1e-2)


def test_rows_far_from_the_origin_are_solved_without_a_gram_matrix(no_gram):
    X, y = noisy_columns()
    objective, scores = libsvm(X, y, np.ones(len(y)), 0.1)
    svm = WeightedSVM(0.1, "smo").fit(X + 90, y)
    assert svm.objective_ == pytest.approx(objective, rel=1e-4)
    np.testing.assert_allclose(svm.decision_function(X + 90), scores, atol=1e-2)


def test_identical_rows_of_both_classes_are_solved_without_a_gram_matrix(no_gram):
    svm = WeightedSVM(10, "smo").fit(np.ones((7, 2)), [0, 0, 0, 0, 1, 1, 1])
    np.testing.assert_allclose(svm.alpha_, [7.5] * 4 + [10] * 3, atol=1e-2)


def test_a_large_problem_that_runs_out_of_steps_warns(news, no_gram, monkeypatch):
    monkeypatch.setattr(smo, "_SINGLE_STEPS_PER_ROW", 1)
    X, y = news
    with pytest.warns(ConvergenceWarning, match="lower C"):
        svm = WeightedSVM(1e6, "smo").fit(sparse.vstack([X, X]), np.append(y, 1 - y))
    assert svm.alpha_ @ (2 * np.append(y, 1 - y) - 1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("shared_rows", [1, 5000])
def test_a_warm_start_from_anywhere_reaches_the_same_optimum(news, shared_rows, monkeypatch):
    monkeypatch.setattr(gram, "SHARED_ROWS", shared_rows)
    X, y = news
    problem = gram.Gram(X), 2.0 * y - 1, np.repeat([0, 0.1, 10, 1000], 130)
    start = problem[0].point(np.random.default_rng(0).normal(0, 3, len(y)))
    warm, cold = dual.solve(*problem, "smo", start), dual.solve(*problem, "cvxopt")
    np.testing.assert_allclose(warm.scores, cold.scores, atol=1e-2)


@pytest.mark.parametrize("solver", SOLVERS)
class TestByHand:
    def test_two_points(self, solver):
        svm = WeightedSVM(10, solver).fit([[0, 0], [2, 0], [5, 1]], [0, 1, 1])
        np.testing.assert_allclose(svm.alpha_, [0.5, 0.5, 0], atol=1e-3)
        np.testing.assert_allclose([*svm.coef_[0], *svm.intercept_], [1, 0, -1], atol=2e-3)
        assert svm.support_.tolist() == [0, 1]

    def test_duplicates_share_alpha_as_their_boxes_allow(self, solver):
        X, y = [[0], [0], [0], [1]], [0, 0, 0, 1]
        svm = WeightedSVM(10, solver).fit(X, y, [1, 0.02, 1, 1])
        np.testing.assert_allclose(svm.alpha_, [0.9, 0.2, 0.9, 2], atol=3e-3)

    def test_a_weight_of_zero_is_absence(self, solver):
        X, y, weights, _ = random_problem(2)
        kept = weights > 0
        full = WeightedSVM(1, solver).fit(X, y, weights)
        cut = WeightedSVM(1, solver).fit(X[kept], y[kept], weights[kept])
        np.testing.assert_allclose(full.alpha_[kept], cut.alpha_, atol=1e-2)
        assert not full.alpha_[~kept].any()
        assert full.xi_alpha().error == cut.xi_alpha().error

    @pytest.mark.parametrize("weight", [0, 1e-12, 1e-7])
    def test_a_class_of_almost_no_weight_is_never_predicted(self, solver, weight):
        X, y, *_ = random_problem(4)
        svm = WeightedSVM(1, solver).fit(X, y, np.where(y > 0, 1, weight))
        np.testing.assert_allclose(svm.decision_function(X), 1, atol=1e-2)

    def test_only_zero_rows_predict_the_heavier_class(self, solver):
        svm = WeightedSVM(1, solver).fit(np.zeros((3, 2)), ["a", "a", "b"], [1, 1, 5])
        assert svm.predict([[1, 1]]).tolist() == ["b"]


def noisy_columns():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 4))
    return X, (X[:, 0] + rng.standard_normal(400) > 0).astype(int)


def test_smo_hands_over_when_it_is_too_slow(monkeypatch):
    X, y = noisy_columns()
    expected = WeightedSVM(1000, "cvxopt").fit(X, y).objective_
    assert WeightedSVM(1000, "smo").fit(X, y).objective_ == pytest.approx(expected, rel=1e-6)
    monkeypatch.setattr(qp, "fits_in_memory", lambda *shape: False)
    with pytest.warns(ConvergenceWarning):
        WeightedSVM(1000, "smo").fit(X, y)


def test_the_low_rank_solver_equals_the_plain_one_far_from_the_origin(monkeypatch):
    X, y = noisy_columns()
    far = X + [1000, 0, 5000, 0]
    scores = WeightedSVM(1000, "cvxopt").fit(far, y).decision_function(far)
    monkeypatch.setattr(qp, "is_low_rank", lambda *shape: False)
    plain = WeightedSVM(1000, "cvxopt").fit(X, y)
    np.testing.assert_allclose(scores, plain.decision_function(X), atol=1e-2)


def test_cvxopt_refuses_what_cannot_fit():
    with pytest.raises(ValueError, match="solver='smo'"):
        WeightedSVM(solver="cvxopt").fit(sparse.eye(20_000).tocsr(), np.arange(20_000) % 2)


@pytest.mark.parametrize("weights", [[1, np.nan], [1, -1], [0, 0], [1], [1, np.inf]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        WeightedSVM().fit([[0], [1]], [0, 1], weights)


class TestEstimates:
    def test_xi_alpha_by_hand(self):
        # α = (0.5, 0.5, 0) and ξ = 0, with R² = 9.
        svm = WeightedSVM(10).fit([[0], [2], [3]], [0, 1, 1])
        error, recall, precision, flagged = svm.xi_alpha()
        assert (error, recall, precision) == pytest.approx((2 / 3, 1 / 2, 1 / 2))
        assert flagged.tolist() == [True, True, False]
        assert svm.xi_alpha(rows=[1, 2]).error == svm.xi_alpha(slice(1, None)).error == 0.5
        assert svm.xi_alpha(rho=0.23).error > 0 == svm.xi_alpha(rho=0.22).error

    def test_signed_data_doubles_the_radius(self):
        svm = WeightedSVM(10).fit([[-1], [1]], [0, 1])  # α = 0.5, R² = 2
        assert (svm.xi_alpha(rho=1.01).error, svm.xi_alpha(rho=0.99).error) == (1, 0)

    def test_both_solvers_flag_the_same_duplicates(self, news):
        X, y = sparse.vstack([news[0][:130]] * 2), np.tile(news[1][:130], 2)
        flags = [WeightedSVM(1000, s).fit(X, y).xi_alpha(rho=2).flagged for s in SOLVERS]
        assert flags[0].any()
        np.testing.assert_array_equal(*flags)

    @pytest.mark.parametrize("seed", range(8))
    def test_pruned_leave_one_out_equals_brute_force(self, seed):
        X, y, weights, C = random_problem(seed)
        C = min(C, 10)
        rows = np.flatnonzero(weights)
        scores = np.array(
            [libsvm(X, y, weights * (np.arange(len(y)) != row), C)[1][row] for row in rows]
        )
        clear = np.abs(scores) > 1e-2
        flagged = WeightedSVM(C, SOLVERS[seed // 4]).fit(X, y, weights).leave_one_out().flagged
        assert flagged.any()
        np.testing.assert_array_equal(flagged[clear], (scores * y[rows] < 0)[clear])


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_problems_with_few_columns_are_solved(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=120)
    X = np.column_stack([np.eye(2)[y], rng.poisson(0.5, (120, 4)) / 3])
    X[:40], y[-30:] = 0, 1
    weights = np.exp(-(seed % 3) * (np.arange(120) // 12))
    svm = WeightedSVM(1000, "cvxopt").fit(X, y, weights)
    primal = (svm.coef_**2).sum() / 2 + 1000 * weights @ svm.slack_
    assert svm.objective_ == pytest.approx(primal, rel=1e-4)
