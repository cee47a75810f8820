"""One drifting-concept SVM per cluster of documents (section 4.5)."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from driftlib._rows.containers import n_rows
from driftlib._rows.store import Rows
from driftlib._utils.checks import check_choice, check_integer, check_number
from driftlib._utils.sharing import shared
from driftlib.learners.base import SVMLearner
from driftlib.learners.latent import latent_directions
from driftlib.strategies.base import gram_of
from driftlib.text import unit_rows

_MOST_ROWS_TESTED = 500


@dataclass(eq=False, repr=False, kw_only=True)
class TopicDriftSVM(SVMLearner):
    """Cluster the rows, and let the strategy weight the past batches for each cluster apart.

    A change of interest in one topic then costs only that topic its history. The clusters are
    found again whenever the remembered rows have doubled, or the new rows' distribution has moved.
    A cluster's history consists of the batches in which it has rows.

    With one cluster it equals :class:`DriftSVM`. It takes that learner's parameters other than
    ``vocabulary``, and six more. The paper's method is ``rule="any", global_share=0``.

    Parameters
    ----------
    n_clusters : int
        The most clusters that k-means may find.
    rule : {"route", "any"}
        "route" asks only the SVM of a row's nearest cluster. "any" predicts ``classes_[1]`` if any
        cluster's SVM does, though each has seen its own cluster only.
    global_share : float
        The share of each score, from 0 to 1, that comes from one SVM of all clusters with weights
        of its own. It makes up for small clusters and for rows sent to the wrong one.
    n_components : int
        Texts and sparse rows are clustered by this many latent semantic components; with 0, and
        for dense rows, as they are.
    shift_threshold : float or None
        Cluster again if the mean of the rows since the last clustering is this many standard
        deviations from that of all rows. None turns the test off.
    random_state : int
        The seed of k-means.

    Attributes
    ----------
    batch_weights_ : ndarray of shape (n_clusters_found, n_batches_seen)
        Oldest batch first. Clusters get new numbers when they are found again.
    clustered_at_ : ndarray
        The batches, counted from 0, after which the clusters were found.
    classes_ : ndarray

    Examples
    --------
    The labels flip for small numbers, and stay for large ones.

    >>> X = [[0], [1], [2], [3], [50], [51], [52], [53]]
    >>> model = TopicDriftSVM(n_clusters=2, global_share=0)
    >>> for y in [[1, 1, 1, 1, 0, 0, 0, 0]] * 2 + [[0, 0, 0, 0, 0, 0, 0, 0]]:
    ...     model = model.partial_fit(X, y)
    >>> model.batch_weights_[model.predict_cluster([[1], [51]])]
    array([[0., 0., 1.],
           [1., 1., 1.]])
    """

    n_clusters: int = 6
    rule: str = "route"
    global_share: float = 0.7
    n_components: int = 10
    shift_threshold: float | None = 4.0
    random_state: int = 0

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each row's score under its cluster's rule, or the highest under any."""
        scores = self._vectors(X) @ self._coef_.T + self._intercept_
        if self.rule == "any":
            return scores.max(axis=1)
        return scores[np.arange(len(scores)), self.predict_cluster(X)]

    def predict_cluster(self, X: Any) -> np.ndarray:
        """Return the nearest cluster of each text or row, as a row of ``batch_weights_``."""
        return nearest(self._vectors(X), self._centers_, self._by_direction_)

    def _check_settings(self) -> None:
        check_integer("n_clusters", self.n_clusters, minimum=1)
        check_choice("rule", self.rule, ("route", "any"))
        check_number("global_share", self.global_share, minimum=0, maximum=1)
        check_integer("n_components", self.n_components, minimum=0)
        check_integer("random_state", self.random_state, minimum=0)
        if self.shift_threshold is not None:
            check_number("shift_threshold", self.shift_threshold, minimum=0)

    def _renumber(self, numbers: np.ndarray) -> None:
        super()._renumber(numbers)
        self.clustered_at_: np.ndarray = numbers[self.clustered_at_]

    def _refit(self, X: Any, order: np.ndarray) -> None:
        earlier = getattr(self, "_clusters_", np.zeros(0, dtype=int))
        clusters = self._assign(X, np.append(earlier, [-1] * n_rows(X))[order])
        self._clusters_: np.ndarray = _renumbered(clusters)
        vectors = gram_of(self._store_.rows).X
        self._centers_ = cluster_centers(vectors, self._clusters_, self._by_direction_)
        rules = [self._learn(self._clusters_ == cluster) for cluster in range(len(self._centers_))]
        weights, coef, intercept = map(np.array, zip(*rules, strict=True))
        if self.global_share and len(rules) > 1:
            _, global_coef, global_intercept = self._learn(np.ones(len(clusters), dtype=bool))
            coef += self.global_share * (global_coef - coef)
            intercept += self.global_share * (global_intercept - intercept)
        self._coef_, self._intercept_ = coef, intercept
        self.batch_weights_ = weights

    def _assign(self, X: Any, clusters: np.ndarray) -> np.ndarray:
        """Return the cluster of every remembered row. So far, the rows of X have −1."""
        store, vectors = self._store_, gram_of(self._store_.rows).X
        clustered_at = getattr(self, "clustered_at_", np.zeros(0, dtype=int))
        n_clustered, old = store.place(clustered_at.max(initial=-1)), clusters >= 0
        if len(clusters) >= 2 * min(n_clustered, old.sum()) or (
            self.shift_threshold is not None
            and n_clustered < len(clusters)
            and shift_score(vectors, n_clustered) > self.shift_threshold
        ):
            self.clustered_at_ = np.union1d(clustered_at, store.batches[-1])
            settings = self.n_clusters, self.n_components, self.random_state
            clusters, self._by_direction_ = find_clusters(store.rows, *settings)
            return clusters
        # The stored centres are of no use here, since each batch changes the vocabulary and idf.
        clusters[old] = _renumbered(clusters[old])
        centers = cluster_centers(vectors[old], clusters[old], self._by_direction_)
        clusters[~old] = nearest(vectors[~old], centers, self._by_direction_)
        return clusters

    def _learn(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the batch weights, w and b that the strategy gives for a mask of the rows."""
        part = self._store_
        if not rows.all():
            part = part.as_matrix(gram_of(part.rows).X[rows], rows)
        weights, fit = self._choose(part, self._history)
        return weights, fit.solution.coef, fit.solution.intercept


def _renumbered(clusters: np.ndarray) -> np.ndarray:
    """Close the gaps that empty clusters leave."""
    return np.unique(clusters, return_inverse=True)[1]


def find_clusters(
    rows: Rows, n_clusters: int, n_components: int, seed: int
) -> tuple[np.ndarray, bool]:
    """Return each row's k-means cluster, and whether they go by direction, not by position."""
    gram, latent = gram_of(rows), latent_directions(rows, n_components)
    if not gram.X.nnz:
        return np.zeros(gram.n_rows, dtype=int), False

    def cluster() -> np.ndarray:
        from sklearn.cluster import KMeans  # slow to import

        k_means = KMeans(min(n_clusters, gram.n_rows), n_init=3, random_state=seed)
        with warnings.catch_warnings():
            # Fewer distinct rows than clusters just means fewer clusters.
            warnings.filterwarnings("ignore", "Number of distinct", ConvergenceWarning)
            return k_means.fit_predict(gram.X[:, gram.used_columns] if latent is None else latent)

    key = "clusters", rows.key, n_clusters, n_components, seed
    return shared(key, cluster), latent is not None


def cluster_centers(X: sparse.csr_matrix, clusters: np.ndarray, by_direction: bool) -> np.ndarray:
    """Return the mean of each cluster 0, 1, …, scaled to unit length if direction counts."""
    shares = 1 / np.bincount(clusters)[clusters]
    means = (sparse.csr_matrix((shares, (clusters, np.arange(len(clusters))))) @ X).toarray()
    return unit_rows(means) if by_direction else means


def nearest(X: Any, centers: np.ndarray, by_direction: bool) -> np.ndarray:
    """Return each row's nearest centre, by angle or by distance."""
    return np.argmax(X @ centers.T - (0 if by_direction else (centers**2).sum(axis=1) / 2), axis=1)


def shift_score(X: sparse.csr_matrix, first_new: int) -> float:
    """Say in standard deviations how far the mean of the newest rows is from that of all rows.

    Around the common mean, the dot product of two different rows averages 0 unless both belong to
    a group that has moved. The score is the sum of those products over its standard error.
    """
    new, mean = X[first_new:][-_MOST_ROWS_TESTED:], np.asarray(X.mean(axis=0)).ravel()
    along = new @ mean
    products = (new @ new.T).toarray() - along - along[:, None] + mean @ mean
    # Each row pulls the mean towards itself, which lowers the products, and the more so the more
    # columns there are. It also narrows their sum's spread.
    n_rows = X.shape[0]
    products += (X.data @ X.data / n_rows - mean @ mean) / (n_rows - 1)
    np.fill_diagonal(products, 0)
    spread = np.sqrt(2 * (products**2).sum()) * (1 - len(along) / n_rows)
    # Equal rows leave nothing but rounding, which must not count as a shift.
    return float(products.sum() / spread) if spread > 1e-12 * len(along) * (mean @ mean) else 0.0
