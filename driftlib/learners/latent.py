"""Latent semantic analysis: rows described by the words that tend to occur together."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from driftlib._rows.store import Rows
from driftlib._utils.sharing import shared
from driftlib.strategies.base import gram_of
from driftlib.text import unit_rows


def latent_directions(rows: Rows, n_components: int) -> np.ndarray | None:
    """Project each row on the leading singular vectors, and scale it to unit length.

    Return None unless the rows are like texts: mostly zeros, in more columns than components.
    """
    gram = gram_of(rows)
    n_columns = len(gram.used_columns)
    if not 0 < n_components < n_columns or gram.X.nnz > gram.n_rows * n_columns / 2:
        return None

    def project() -> np.ndarray:
        X = gram.X[:, gram.used_columns]
        X = (X / np.abs(X.data).max()).astype(np.float32)
        # A fixed seed: the iteration only approximates vectors that do not depend on it.
        basis = randomized_svd(X, n_components, n_iter=2, transpose=False, random_state=0)[2]
        return unit_rows((X @ basis.T).astype(float))

    return shared(("latent", rows.key, n_components), project)
