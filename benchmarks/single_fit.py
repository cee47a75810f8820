"""One WeightedSVM fit beside scikit-learn and plain cvxopt, on text and on few columns.

python benchmarks/single_fit.py [text] [columns]
"""

import sys
from typing import Any
from unittest.mock import patch

import numpy as np
from measure import Measured, measure, warm_up
from scipy import sparse
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

from driftlib import LtcVectorizer, WeightedSVM
from driftlib.streams import dataset, reuters

SVC_STEPS = 20_000_000  # SVC may never finish on few columns at a large C


def objectives(model: Any, X: Any, y: np.ndarray) -> tuple[float, float]:
    """Return the primal and the dual objective. The optimum lies between them."""
    w = sparse.csr_matrix(model.coef_).toarray()[0]
    loss = np.maximum(0, 1 - (2 * y - 1) * (X @ w + model.intercept_[0])).sum()
    alpha = getattr(model, "alpha_", getattr(model, "dual_coef_", np.nan))
    return w @ w / 2 + model.C * loss, float(np.sum(abs(alpha))) - w @ w / 2


def timed(model: Any, X: Any, y: np.ndarray, repeats: int) -> Measured:
    measured = measure(lambda: model.fit(X, y), repeats)
    return measured._replace(value=objectives(measured.value, X, y))


def report(name: str, peer: Measured, ours: Measured) -> None:
    primal, dual = (np.array(peer.value) - ours.value[1]) / ours.value[1]
    ratio = peer.cpu / ours.cpu
    print(f"  {name:14}{peer} {ratio:7.1f}x; primal {primal:+.0e}, dual {dual:+.0e} of our dual")
    assert not dual > 1e-4, "the peer found a better solution"


def text() -> None:
    stories = reuters()
    for n in (2_000, 5_000, 10_000):
        X = LtcVectorizer().fit_transform(stories.texts[:n])
        y = stories.about("acq")[:n].astype(int)
        for C in (1, 1000):
            print(f"{n} stories, C = {C}")
            ours = timed(WeightedSVM(C), X, y, 3)
            report("WeightedSVM", ours, ours)
            report("SVC", timed(SVC(C=C, kernel="linear"), X, y, 1), ours)
            # It penalises the intercept, so its problem is not quite the same.
            linear = LinearSVC(C=C, loss="hinge", max_iter=100_000, random_state=0)
            report("LinearSVC", timed(linear, X, y, 3), ours)


def columns() -> None:
    for name in ("electricity", "weather"):
        stream = dataset(name, scale=False)
        X = scale(np.concatenate([batch.X for batch in stream])[:3000])
        y = np.unique(np.concatenate([batch.y for batch in stream])[:3000], return_inverse=True)[1]
        for C in (1, 1000):
            print(f"3000 rows of {name}, C = {C}")
            ours = timed(WeightedSVM(C), X, y, 5)
            report("WeightedSVM", ours, ours)
            assert np.isclose(*ours.value, rtol=1e-4)
            svc = SVC(C=C, kernel="linear", max_iter=SVC_STEPS)
            report("SVC", timed(svc, X, y, 5 if C == 1 else 1), ours)
            with patch("driftlib.svm.qp.is_low_rank", return_value=False):
                report("plain cvxopt", timed(WeightedSVM(C, "cvxopt"), X, y, 1), ours)


if __name__ == "__main__":
    warm_up()
    for part in sys.argv[1:] or ["text", "columns"]:
        {"text": text, "columns": columns}[part]()
