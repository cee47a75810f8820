"""Rows to vectors, with scales and topics that come from remembered rows alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from driftlib.text import WordCounts

_MOST_NARROW_COLUMNS = 64
_CLIP = 5.0  # standard deviations, so that one wild value cannot decide a fit
_TOPICS, _BROAD_TOPICS, _PROBE_TOPICS = 64, 16, 20
_FREQUENCIES = 32  # of the random Fourier features that stand in for a radial kernel


class Vectors(NamedTuple):
    """Three views of the same rows."""

    plain: sparse.csr_matrix  # one column per word or input column, rows of about unit length
    curved: np.ndarray  # topics of wide rows, or radial features of narrow ones
    probe: np.ndarray  # the few columns in which concepts are compared
    topics: np.ndarray  # the projection of wide rows on the topics, before normalising


@dataclass(frozen=True, eq=False)
class Features:
    """A fitted map from word counts or numbers to :class:`Vectors`.

    Texts and matrices of many columns are *wide*: their rows get unit length and a projection on
    the leading singular vectors, here called topics. Other matrices are *narrow*.
    """

    is_text: bool
    is_wide: bool
    columns: np.ndarray  # the input columns in use
    centred: np.ndarray  # which of them are standardised; the others keep their zeros
    centre: np.ndarray
    scale: np.ndarray
    idf: np.ndarray
    basis: np.ndarray  # columns by topics, or by random frequencies

    def transform(self, rows: sparse.csr_matrix) -> Vectors:
        return self._vectors(self._scaled(rows))

    def word_weights(self, plain: np.ndarray, curved: np.ndarray, vectors: Vectors) -> np.ndarray:
        """Fold weights on topics into the weights on the columns, for rows of typical length."""
        if not self.is_wide:
            return plain
        broad, topics = vectors.topics[:, :_BROAD_TOPICS], vectors.topics
        lengths = [np.sqrt(2 * (part**2).sum(1).mean()) + 1e-9 for part in (broad, topics)]
        on_topics = curved[:, broad.shape[1] :] / lengths[1]
        on_topics[:, : broad.shape[1]] += curved[:, : broad.shape[1]] / lengths[0]
        return plain + on_topics @ self.basis.T

    def _scaled(self, rows: sparse.csr_matrix) -> sparse.csr_matrix:
        rows = rows[:, self.columns].astype(np.float64)
        if self.is_text:
            rows.data = 1 + np.log(rows.data)
            return rows
        if self.centred.any():
            at = np.flatnonzero(self.centred)
            n = rows.shape[0]
            offsets = np.tile(self.centre[at], n), np.tile(at, n), np.arange(n + 1) * len(at)
            rows = rows - sparse.csr_matrix(offsets, shape=rows.shape)
        with np.errstate(over="ignore"):
            rows.data = np.clip(rows.data / self.scale[rows.indices], -_CLIP, _CLIP)
        return rows

    def _vectors(self, scaled: sparse.csr_matrix) -> Vectors:
        ones = np.ones((scaled.shape[0], 1))
        if self.is_wide:
            topics = _unit_rows(scaled, self.idf) @ self.basis
            curved = np.hstack([_unit(topics[:, :_BROAD_TOPICS]), _unit(topics)]) * 0.5**0.5
            probe = np.hstack([_unit(topics[:, :_PROBE_TOPICS]), ones])
            # The topics carry the rare words' weight, so the words themselves need less of it.
            return Vectors(_unit_rows(scaled, np.sqrt(self.idf)), curved, probe, topics)
        plain = (scaled / np.sqrt(max(1, len(self.columns)))).astype(np.float32)
        angles = plain @ self.basis
        curved = np.hstack([np.cos(angles), np.sin(angles)]) / angles.shape[1] ** 0.5
        probe = np.hstack([plain.toarray(), ones, curved[:, ::2]])
        return Vectors(plain, curved, probe, np.zeros((len(ones), 0), dtype=np.float32))


def fit_features(
    rows: WordCounts | sparse.csr_matrix, min_count: int, guess: np.ndarray
) -> tuple[Features, Vectors]:
    """Fit the map to the remembered rows, and apply it to them.

    ``guess`` is their projection on the previous topics, from which the new ones are found.
    """
    if isinstance(rows, WordCounts):
        idf = rows.idf(min_count)
        columns, none = np.flatnonzero(idf), np.zeros(0)
        features = Features(True, True, columns, none > 0, none, none, idf[columns], none)
        scaled = features._scaled(rows.counts)
    else:
        features = _column_scales(rows)
        scaled = features._scaled(rows)
    if features.is_wide:
        basis = _topics(_unit_rows(scaled, features.idf), guess, _TOPICS)
    else:
        # A fixed seed: the frequencies are part of the method, and the same at every step.
        frequencies = np.random.default_rng(0).normal(0, 1.5, (_MOST_NARROW_COLUMNS, _FREQUENCIES))
        basis = frequencies[features.columns].astype(np.float32)
    features = replace(features, basis=basis)
    return features, features._vectors(scaled)


def _column_scales(rows: sparse.csr_matrix) -> Features:
    """Standardise the columns, except those that are mostly zero, which count like words."""
    n_rows, is_wide = rows.shape[0], rows.shape[1] > _MOST_NARROW_COLUMNS
    columns, at, filled = np.unique(rows.indices, return_inverse=True, return_counts=True)
    largest = np.zeros(len(columns))
    np.maximum.at(largest, at, np.abs(rows.data))
    values = rows.data / largest[at]  # no square below can overflow
    centred = filled > n_rows / 2
    centre = np.where(centred, np.bincount(at, values, len(columns)) / n_rows, 0.0)
    squares = np.bincount(at, (values - centre[at]) ** 2, len(columns))
    squares = squares + (n_rows - filled) * centre**2
    scale = np.sqrt(squares / np.where(centred, n_rows, filled))
    idf = np.where(centred, 1.0, np.log(n_rows / filled))
    used = scale > 1e-12
    centre, scale = (centre * largest)[used], (scale * largest)[used]
    return Features(
        False, is_wide, columns[used], centred[used], centre, scale, idf[used], np.zeros(0)
    )


def _topics(rows: sparse.csr_matrix, guess: np.ndarray, n_topics: int) -> np.ndarray:
    """Return leading right singular vectors, by subspace iteration from a guess at the left."""
    missing = min(n_topics, *rows.shape) - guess.shape[1]
    if missing > 0:
        fresh = np.random.default_rng(0).normal(size=(rows.shape[0], missing))
        guess = np.hstack([guess, fresh.astype(np.float32)])
    basis = _orthonormal(rows.T @ _orthonormal(guess))
    for _ in range(2 * (missing > 0)):
        basis = _orthonormal(rows.T @ _orthonormal(rows @ basis))
    return basis


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Return the principal directions of the columns, strongest first."""
    strengths, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    strong = np.flatnonzero(strengths > 1e-5 * strengths.max(initial=0.0))[::-1]
    return columns @ (directions[:, strong] / np.sqrt(strengths[strong])).astype(np.float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None]


def _unit_rows(rows: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    values = rows.data * weights[rows.indices]
    sizes = np.diff(rows.indptr)
    squares = np.bincount(np.repeat(np.arange(len(sizes)), sizes), values**2, len(sizes))
    values /= np.repeat(np.maximum(np.sqrt(squares), 1e-9), sizes)
    return sparse.csr_matrix((values.astype(np.float32), rows.indices, rows.indptr), rows.shape)
