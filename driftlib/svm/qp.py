"""The weighted dual as a quadratic programme for cvxopt. This file defines the SVM.

minimise    ½ Σᵢⱼ αᵢ αⱼ yᵢ yⱼ xᵢ·xⱼ − Σᵢ αᵢ
subject to  0 ≤ αᵢ ≤ upperᵢ   and   Σᵢ αᵢ yᵢ = 0
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from scipy import sparse
from scipy.linalg import lapack

# cvxopt holds about four float64 matrices of this many cells: 1.6 GB.
_MAX_CELLS = 7_000**2
_FLOOR = 1e-11
_OPTIONS = {"show_progress": False, "abstol": 1e-9, "reltol": 1e-8, "maxiters": 100}


def is_low_rank(n_rows: int, n_columns: int) -> bool:
    return 3 * n_columns < n_rows


def fits_in_memory(n_rows: int, n_columns: int) -> bool:
    return n_rows * (n_columns if is_low_rank(n_rows, n_columns) else n_rows) <= _MAX_CELLS


def solve_qp(X: sparse.csr_matrix, y: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return α and the multipliers of α ≥ 0. A support vector has α above its multiplier."""
    n_rows, n_columns = X.shape
    if not fits_in_memory(n_rows, n_columns):
        raise ValueError(
            f"cvxopt would need more than 1.6 GB for {n_rows:,} rows of {n_columns:,} columns. "
            "Use solver='auto' or solver='smo'."
        )
    if is_low_rank(n_rows, n_columns):
        P, G, kktsolver = _low_rank_parts(X.toarray(), y)
    else:
        dense_enough = X.nnz > n_rows * n_columns / 10
        products = X.toarray() @ X.toarray().T if dense_enough else (X @ X.T).toarray()
        P, kktsolver = matrix(products * np.outer(y, y)), None
        G = spmatrix([-1.0] * n_rows + [1.0] * n_rows, range(2 * n_rows), [*range(n_rows)] * 2)
    q, h = matrix(-np.ones(n_rows)), matrix(np.concatenate([np.zeros(n_rows), upper]))
    A, b = matrix(y[None, :]), matrix(0.0)
    # Starting in the middle of the box saves a quarter of the iterations.
    start = {"x": matrix(upper / 2), "s": matrix(np.tile(upper / 2, 2))}
    try:
        result = solvers.coneqp(
            P, q, G, h, A=A, b=b, initvals=start, kktsolver=kktsolver, options=_OPTIONS
        )
    except (ValueError, ArithmeticError):  # a numerical breakdown; the caller checks optimality
        return np.zeros(n_rows), np.ones(n_rows)
    return np.clip(_view(result["x"]), 0, upper), _view(result["z"])[:n_rows]


def _low_rank_parts(X: np.ndarray, y: np.ndarray) -> tuple[Callable, Callable, Callable]:
    """Return P, G and a solver of the Newton equations that never form an n × n matrix.

    With P = Z Zᵀ, each Newton step needs only one system as large as the number of columns.
    """
    n_rows, n_columns = X.shape
    Z = np.asfortranarray(y[:, None] * (X - X.mean(axis=0)))  # Σαy = 0 cancels any shift
    with_labels = np.asfortranarray(np.column_stack([Z, y]))
    ridge = np.diag([1.0] * n_columns + [0.0])
    # Near the optimum the system spans more digits than a float has. This floor changes the steps
    # a little, and not the point that they lead to.
    floor = _FLOOR * (Z**2).sum(axis=1).mean()

    def P(u: Any, v: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        _view(v)[:] = alpha * (Z @ (_view(u) @ Z)) + beta * _view(v)

    def G(u: Any, v: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        u, v = _view(u), _view(v)
        product = np.concatenate([-u, u]) if trans == "N" else u[n_rows:] - u[:n_rows]
        v[:] = alpha * product + beta * v

    def kktsolver(scaling: dict) -> Callable:
        inverse = _view(scaling["di"]).reshape(2, n_rows).copy()
        squares = inverse**2
        spread = 1 / (squares[0] + squares[1] + floor)
        scaled = with_labels * spread[:, None]
        factors, pivots, singular = lapack.dgetrf(ridge + with_labels.T @ scaled)
        if singular:
            raise ArithmeticError("singular system")  # cvxopt then returns its last point

        def solve(x: Any, multiplier: Any, z: Any) -> None:
            x, z = _view(x), _view(z).reshape(2, n_rows)
            right = x - squares[0] * z[0] + squares[1] * z[1]
            small = right @ scaled
            small[-1] -= multiplier[0]
            small = lapack.dgetrs(factors, pivots, small)[0]
            x[:] = spread * right - scaled @ small
            multiplier[0] = float(small[-1])
            z[0] = inverse[0] * (-x - z[0])
            z[1] = inverse[1] * (x - z[1])

        return solve

    return P, G, kktsolver


def _view(column: Any) -> np.ndarray:
    """See a cvxopt column as a NumPy vector, without a copy."""
    return np.asarray(column).ravel()
