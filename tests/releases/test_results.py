"""The learners and ``read_stream`` give the numbers that a release gave.

Each file in results/ is the output of this script under that release, and is never remade.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import driftlib
from driftlib.streams import read_stream, scenario


def table():
    """Rows that are the same under every NumPy."""
    row = np.arange(120)
    a, b = np.sin(1.7 * row), 50 + 20 * np.cos(2.3 * row)
    frame = pd.DataFrame({"a": a, "b": b, "flag": (row % 3 == 0) * 1})
    frame["gaps"] = np.where(row % 7 == 3, np.nan, row % 11)
    frame["team"] = np.array(["sales", "legal", "", "it"])[row * row % 7 % 4]
    frame["body"] = [f"the w{n % 5} broke and w{n % 8} w{n % 5} is late" for n in row]
    return frame, a + (b - 50) / 40 * np.where(row < 60, 1, -1) > 0


def on_texts(model):
    stream = scenario("A", seed=0)
    for X, y, _ in stream[7:11]:
        more = {"X_unlabeled": X[80:]} if hasattr(model, "transduce") else {}
        model.partial_fit(X[:80], y[:80], **more)
    return model.decision_function(stream[11].X[:20])


def on_numbers(model):
    frame, y = table()
    X = frame[["a", "b", "flag"]].to_numpy()  # that release took a frame of numbers for a matrix
    return model.fit(X, y, batches=np.arange(120) // 30).decision_function(X[:20])


def matrix(columns, **options):
    frame, y = table()
    stream = read_stream(frame[columns].assign(label=y), batch_size=25, **options)
    X = sparse.vstack([sparse.csr_matrix(batch.X) for batch in stream]).toarray()
    return X[::13].ravel()


CASES = {
    "texts": lambda: on_texts(driftlib.DriftSVM("local_weights", 1, "cvxopt", max_batches=3)),
    "unlabelled texts": lambda: on_texts(driftlib.TransductiveDriftSVM("fixed_window", 1)),
    "frame of numbers": lambda: on_numbers(driftlib.DriftSVM("fixed_window", 1)),
    "clusters": lambda: on_numbers(driftlib.TopicDriftSVM("no_memory", 1, n_clusters=2)),
    "matrix": lambda: matrix(["a", "b", "flag", "gaps", "team"]),
    "matrix with words": lambda: matrix(["b", "gaps", "team", "body"]),
    "unscaled matrix": lambda: matrix(["b", "gaps", "body"], scale=False),
}


@pytest.mark.parametrize("name", CASES)
def test_a_result_is_the_releases(name):
    files = list(Path(__file__).parent.glob("results/*.json"))
    assert files
    for path in files:
        expected = json.loads(path.read_text())[name]
        assert CASES[name]() == pytest.approx(expected, abs=1e-5 if "matrix" in name else 5e-3)


if __name__ == "__main__":
    lines = (f'"{name}": {case().round(6).tolist()}' for name, case in CASES.items())
    print("{\n" + ",\n".join(lines) + "\n}")
