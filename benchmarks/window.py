"""The adaptive window alone, on one stream of vectors, beside the same search on sparse SVC.

    python benchmarks/window.py

The stream is scenario A. Its vectors are made beforehand, with the words of other Reuters stories.
"""

import numpy as np
from measure import in_turns, warm_up
from scipy import sparse
from sklearn.svm import SVC

from driftlib import DriftSVM, LtcVectorizer
from driftlib.streams import Stream, reuters, scenario

C = 1000


def ours(stream: Stream) -> list[np.ndarray]:
    model = DriftSVM("adaptive_window", C)
    steps = zip(stream[:-1], stream[1:], strict=True)
    return [model.partial_fit(now.X, now.y).predict(later.X) for now, later in steps]


def theirs(stream: Stream) -> list[np.ndarray]:
    X, y = sparse.vstack([b.X for b in stream], "csr"), np.concatenate([b.y for b in stream])
    size = len(stream[0].y)

    def fit(first: int, end: int) -> tuple[int, np.ndarray]:
        """Return how many of the newest rows ξα flags, and the predictions for the next batch."""
        svc = SVC(C=C, kernel="linear").fit(X[first:end], y[first:end])
        alpha = np.zeros(end)
        alpha[first + svc.support_] = np.abs(svc.dual_coef_.toarray()[0])
        scores = X[end - size : end + size] @ svc.coef_.toarray()[0] + svc.intercept_[0]
        slack = np.maximum(0, 1 - (2 * y[end - size : end] - 1) * scores[:size])
        return (alpha[-size:] + slack >= 1).sum(), scores[size:] > 0

    return [
        min((fit(first, end) for first in range(0, end, size)), key=lambda found: found[0])[1]
        for end in range(size, len(y), size)
    ]


def main() -> None:
    warm_up()
    texts = scenario("A")
    used = {text for batch in texts for text in batch.X}
    words = LtcVectorizer().fit([text for text in reuters().texts if text not in used])
    stream = Stream((words.transform(X).sorted_indices(), y) for X, y, _ in texts)
    quick, peer = in_turns(lambda: ours(stream), lambda: theirs(stream), turns=3)
    differ = np.concatenate(quick.value) != np.concatenate(peer.value)
    print(f"{'driftlib':14}{quick}\n{'SVC, sparse':14}{peer} {peer.cpu / quick.cpu:6.1f}x")
    print(f"{differ.sum()} of {len(differ)} predictions differ")
    assert differ.mean() <= 0.003


if __name__ == "__main__":
    main()
