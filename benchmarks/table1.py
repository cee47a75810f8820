"""Table 1, from text to table: driftlib beside the same experiment on scikit-learn's SVC.

python benchmarks/table1.py [--scenarios A] [--trials 4] [--skip-sparse] [--two-cores]
"""

import argparse
from functools import cache, partial

import numpy as np
import pandas as pd
from measure import around, in_turns, warm_up
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from driftlib._utils.resources import DATA
from driftlib.experiments.table1 import run_scenarios
from driftlib.streams import Scenario, Stream, scenario

C, RATES = 1000, (0.01, 0.1, 0.2, 0.4, 0.6, 1.0, 2.0, 4.0)


def scikit_learn_errors(stream: Stream, precomputed: bool) -> np.ndarray:
    """A careful script: it tokenises once, and makes no fit twice in a step."""
    stop_words = (DATA / "stopwords-english.txt").read_text().split()
    counter = CountVectorizer(token_pattern=r"[^\W\d_]\w*", stop_words=stop_words, dtype=float)
    counts = counter.fit_transform(np.concatenate([batch.X for batch in stream]))
    y = 2 * np.concatenate([batch.y for batch in stream]) - 1
    size, errors = len(stream[0].y), []
    for n in range(size, len(y), size):
        past = counts[:n]
        words = np.flatnonzero(past.sum(axis=0).A1 >= 3)
        X = counts[: n + size][:, words]
        X.data = 1 + np.log(X.data)
        X = normalize(X @ sparse.diags(np.log(n / past.getnnz(axis=0)[words])))
        X.sort_indices()
        errors.append(one_step(X, y[: n + size], size, precomputed))
    return np.mean(errors, axis=0)


def one_step(X: sparse.csr_matrix, y: np.ndarray, size: int, precomputed: bool) -> list[float]:
    """Return each strategy's error on the last batch of X, trained on those before."""
    n = len(y) - size
    ages = np.arange(n // size)[::-1]
    gram = X[:n] @ X[:n].T.toarray() if precomputed else None

    @cache
    def fit(weights: tuple) -> tuple[float, np.ndarray]:
        per_row = np.repeat(np.array(weights, dtype=float), size)
        rows = np.flatnonzero(per_row > 1e-8)
        contiguous = len(rows) == n - rows[0]
        if gram is None:
            data = X[rows]
        else:
            data = gram[rows[0] :, rows[0] :] if contiguous else gram[np.ix_(rows, rows)]
        svc = SVC(C=C, kernel="precomputed" if precomputed else "linear")
        svc.fit(data, y[rows], sample_weight=per_row[rows])
        beta = np.zeros(len(y))
        beta[rows[svc.support_]] = sparse.csr_matrix(svc.dual_coef_).toarray()[0]
        margins = y * (X @ (X.T @ beta) + svc.intercept_[0])
        flagged = np.abs(beta) + np.maximum(0, 1 - margins) >= 1
        return flagged[n - size : n].mean(), (margins < 0).reshape(-1, size).mean(axis=1)

    def best(candidates: list[np.ndarray]) -> np.ndarray:
        return min(candidates, key=lambda weights: fit(tuple(weights))[0])

    estimate, errors = fit(tuple(ages == 0))
    strategies = [
        ages >= 0,
        ages == 0,
        ages < 3,
        best([np.exp(-rate * ages) for rate in RATES]),
        np.where(ages == 0, 1, np.clip(1 - 5 * (errors[:-1] - 0.1), 0, 1)),
        best([ages <= oldest for oldest in ages]),
        (ages == 0) | (errors[:-1] < 2 * estimate),
    ]
    return [fit(tuple(weights))[1][-1] for weights in strategies]


def table1(names: str = "ABC", **options: int) -> pd.Series:
    return run_scenarios(map(Scenario.from_paper, names), **options).summary()["error"]


def two_cores() -> None:
    two, one = in_turns(partial(table1, n_jobs=2), partial(table1, n_jobs=1), 5, "wall")
    print(f"{'whole table, one core':24}{one}")
    print(f"{'whole table, two cores':24}{two} {one.wall / two.wall:6.2f}x in wall time")
    assert one.value.equals(two.value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", default="ABC")
    parser.add_argument("--trials", type=int, default=1)
    parser.add_argument("--skip-sparse", action="store_true", help="it takes minutes a stream")
    parser.add_argument("--two-cores", action="store_true", help="only the whole table, on 1 and 2")
    args = parser.parse_args()
    warm_up()

    def theirs(precomputed: bool) -> np.ndarray:
        runs = [[scenario(name, seed) for seed in range(args.trials)] for name in args.scenarios]
        errors = [[scikit_learn_errors(run, precomputed) for run in same] for same in runs]
        return np.mean(errors, axis=1).ravel()

    def driftlib() -> pd.Series:
        return table1(args.scenarios, trials=args.trials)

    if args.two_cores:
        return two_cores()
    five_turns = partial(in_turns, turns=5)
    peers = [("SVC, precomputed Gram", True, five_turns), ("SVC, sparse", False, around)]
    for name, precomputed, compare in peers[: 1 if args.skip_sparse else 2]:
        ours, peer = compare(driftlib, partial(theirs, precomputed))
        gap = np.abs(peer.value - ours.value).max()
        print(f"{'driftlib':24}{ours}")
        print(f"{name:24}{peer} {peer.cpu / ours.cpu:6.1f}x, errors within {gap:.2%}")
        assert gap <= 0.003


if __name__ == "__main__":
    main()
