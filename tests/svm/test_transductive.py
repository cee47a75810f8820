from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from driftlib import TransductiveSVM, WeightedSVM
from driftlib.svm import transductive
from driftlib.svm.gram import Gram


def stripes(seed, n=30):
    """Two parallel clouds, labelled at opposite ends, so that the plain SVM cuts across."""
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % 2
    U = np.column_stack([rng.uniform(-1.4, 1.4, n), 2 * truth - 1 + rng.normal(0, 0.1, n)])
    return np.array([[-1.4, -0.8], [1.4, 0.8]]), np.array([0, 1]), U, truth


def primal(solution):
    return solution.coef @ solution.coef / 2 + solution.upper @ solution.slack


@pytest.mark.parametrize("nothing", [None, [], np.zeros((0, 2)), sparse.csr_matrix((0, 2))])
def test_without_unlabelled_rows_it_is_the_plain_svm(nothing):
    _, _, X, y = stripes(0)
    svm = TransductiveSVM(C=3).fit(X, y, X_unlabeled=nothing)
    np.testing.assert_array_equal(svm.alpha_, WeightedSVM(C=3).fit(X, y).alpha_)
    assert svm.alpha_.any() and svm.transduction_.size == 0


@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
def test_it_finds_the_gap_that_the_plain_svm_misses(solver):
    X, y, U, truth = stripes(1)
    assert WeightedSVM(C=10).fit(X, y).score(U, truth) < 0.9
    svm = TransductiveSVM(10, solver).fit(X, y, X_unlabeled=U)
    np.testing.assert_array_equal(svm.transduction_, truth)
    peer = SVC(kernel="linear", tol=1e-8).fit([*X, *U], [*y, *truth], [10] * 2 + [1] * len(U))
    np.testing.assert_allclose(svm.decision_function(U), peer.decision_function(U), atol=0.01)


def test_it_reaches_the_best_labelling_of_a_small_problem():
    X, y, U, _ = stripes(1, n=8)
    labellings = [np.isin(range(8), rows).astype(int) for rows in combinations(range(8), 4)]
    objectives = [WeightedSVM().fit([*X, *U], [*y, *labels]).objective_ for labels in labellings]
    svm = TransductiveSVM().fit(X, y, X_unlabeled=U)
    assert svm.objective_ == pytest.approx(min(objectives), rel=1e-3)
    assert (svm.transduction_ != WeightedSVM().fit(X, y).predict(U)).any()


def test_each_swap_lowers_the_objective(monkeypatch):
    X, y, U, _ = stripes(2, n=200)
    free = np.arange(202) >= 2
    signs, upper = np.append(2.0 * y - 1, np.zeros(200)), 10.0 * ~free
    gram = Gram(np.vstack([X, U]))
    steps, solve = [], transductive.solve

    def recorded(*problem):
        steps.append(solve(*problem))
        return steps[-1]

    monkeypatch.setattr(transductive, "solve", recorded)
    assert transductive.solve_transductive(gram, signs, upper, free, 10, 1, "cvxopt") is steps[-1]
    n_swaps = 0
    for before, after in pairwise(steps):
        if (before.y != after.y).any():
            assert primal(after) < primal(before) and after.y.sum() == before.y.sum()
            for pair in transductive.rows_to_swap(before, free):
                swapped = np.maximum(0, 1 + before.y[pair] * before.scores[pair])
                assert swapped.sum() < before.slack[pair].sum()
                n_swaps += 1
    assert n_swaps > 5 and (steps[-1].upper[free] == 1).all()


def test_at_no_cost_it_labels_by_rank_at_the_weighted_class_ratio():
    U = [[9.0], [6.0], [8.0], [7.0]]
    svm = TransductiveSVM(C_unlabeled=0).fit([[0], [2]], ["a", "b"], [3, 1], X_unlabeled=U)
    assert svm.transduction_.tolist() == ["b", "a", "a", "a"]
    assert svm.predict(U).tolist() == ["b"] * 4


@pytest.mark.filterwarnings("error")
def test_equal_rows_and_one_class_end_cleanly():
    svm = TransductiveSVM().fit([[0], [2]], [0, 1], X_unlabeled=np.ones((10, 1)))
    assert svm.transduction_.sum() == 5
    for labels, weights in [(["a", "a"], None), (["b", "a"], [0, 1]), (["a", "A"], [1, 0])]:
        svm.fit([[0], [2]], labels, weights, X_unlabeled=[[1], [5]])
        assert svm.transduction_.tolist() == ["a", "a"]


def test_it_warns_if_the_swaps_do_not_end(monkeypatch):
    monkeypatch.setattr(transductive, "_MAX_ROUNDS", 1)
    X, y, U, _ = stripes(0)
    with pytest.warns(ConvergenceWarning, match="still swapping"):
        TransductiveSVM().fit(X, y, X_unlabeled=U)


@pytest.mark.parametrize("bad", [[[1.0]], [[np.nan, 0]], "text", ["text"], 3])
def test_bad_unlabelled_rows_leave_the_model_as_it_was(bad):
    X, y, U, _ = stripes(0)
    svm = TransductiveSVM().fit(X, y, X_unlabeled=U)
    before = svm.decision_function(U)
    with pytest.raises(ValueError):
        svm.fit(X, 1 - y, X_unlabeled=bad)
    np.testing.assert_array_equal(svm.decision_function(U), before)
