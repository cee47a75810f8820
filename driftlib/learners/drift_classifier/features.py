"""Rows to vectors, with scales and latent components that come from remembered rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from driftlib._rows.scaler import Moments, Scaler
from driftlib._rows.store import Blocks, NewRows, Rows
from driftlib.learners.drift_classifier import design
from driftlib.text import idf, unit_rows

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix  # dense if the rows are narrow


class Vectors(NamedTuple):
    """Views of the same rows."""

    plain: Matrix  # one column per word or input column, rows of about unit length
    nonlinear: np.ndarray  # latent components of wide rows, or radial features of narrow ones
    compact: np.ndarray  # the few columns in which concepts are compared
    points: np.ndarray  # what trees and neighbours see
    projections: list[np.ndarray]  # of each part on its components, before normalising


@dataclass(frozen=True, eq=False)
class Part:
    """A fitted map from the word counts, or from a group of other columns, to :class:`Vectors`.

    Texts and matrices of many columns are *wide*: their rows get unit length and a projection on
    the leading singular vectors, the latent components. Other matrices are *narrow*.
    """

    sources: tuple[str, ...]  # the fields of Blocks that it reads
    is_wide: bool
    columns: np.ndarray  # those in use: words that have an idf, and others that vary
    idf: np.ndarray
    scaler: Scaler  # empty for words
    basis: np.ndarray  # columns by components, or by random frequencies

    def scaled(self, blocks: Blocks) -> Matrix:
        rows = _side_by_side(blocks, self.sources)
        if not self.is_wide:
            return self.scaler.transform(rows.toarray()[:, self.columns])
        rows = rows[:, self.columns].astype(np.float64)
        if self.sources != ("words",):
            return self.scaler.transform(rows)
        rows.data = 1 + np.log(rows.data)
        return rows

    def vectors(self, scaled: Matrix) -> Vectors:
        ones = np.ones((scaled.shape[0], 1))
        if self.is_wide:
            latent = _weighted(scaled, self.idf) @ self.basis
            nonlinear = np.hstack(
                [unit_rows(latent[:, : design.BROAD_COMPONENTS]), unit_rows(latent)]
            )
            compact = np.hstack([unit_rows(latent[:, : design.COMPACT_COMPONENTS]), ones])
            # The components carry the rare words' weight, so the words themselves need less of it.
            plain = _weighted(scaled, np.sqrt(self.idf))
            is_small = self.sources != ("words",) and plain.shape[1] <= design.MOST_POINT_COLUMNS
            points = plain.toarray() if is_small else compact[:, :-1].astype(np.float32)
            return Vectors(plain, nonlinear * 0.5**0.5, compact, points, [latent])
        plain = (scaled / np.sqrt(max(1, len(self.columns)))).astype(np.float32, order="C")
        angles = plain @ self.basis
        nonlinear = np.hstack([np.cos(angles), np.sin(angles)]) / angles.shape[1] ** 0.5
        compact = np.hstack([plain, ones, nonlinear[:, ::2]])
        return Vectors(plain, nonlinear, compact, plain, [plain[:, :0]])

    @property
    def n_nonlinear(self) -> int:
        width = self.basis.shape[1]
        return width + (min(width, design.BROAD_COMPONENTS) if self.is_wide else width)

    def folded(self, nonlinear: np.ndarray, latent: np.ndarray) -> np.ndarray | float:
        """Turn weights on components into weights on the columns, for rows of typical length."""
        if not self.is_wide:
            return 0.0
        broad = latent[:, : design.BROAD_COMPONENTS]
        lengths = [np.sqrt(2 * (part**2).sum(1).mean()) + 1e-9 for part in (broad, latent)]
        weights = nonlinear[:, broad.shape[1] :] / lengths[1]
        weights[:, : broad.shape[1]] += nonlinear[:, : broad.shape[1]] / lengths[0]
        return weights @ self.basis.T


@dataclass(frozen=True, eq=False)
class Features:
    """The parts of a row side by side. Each has about unit length, so none drowns another."""

    parts: list[Part]
    rows: Rows  # those that it was fitted to, which give the columns and fill the blanks

    @property
    def is_wide(self) -> bool:
        return any(part.is_wide for part in self.parts)

    @property
    def is_text(self) -> bool:
        return all(part.sources == ("words",) for part in self.parts)

    def transform(self, new: NewRows) -> Vectors:
        blocks = self.rows.blocks(new)
        return _joined([part.vectors(part.scaled(blocks)) for part in self.parts])

    def column_weights(self, weights: np.ndarray, vectors: Vectors) -> np.ndarray:
        """Fold weights on the plain and the nonlinear features into one for each plain column."""
        widths = [len(part.columns) for part in self.parts]
        pieces = np.split(weights, np.cumsum(widths + [p.n_nonlinear for p in self.parts]), axis=1)
        plain, nonlinear = pieces[: len(widths)], pieces[len(widths) : -1]
        parts = zip(self.parts, plain, nonlinear, vectors.projections, strict=True)
        return np.hstack([own + part.folded(more, latent) for part, own, more, latent in parts])

    def names(self, of_blocks: Blocks) -> list[Any]:
        """Return the name of each plain column."""
        found = []
        for part in self.parts:
            groups = [getattr(of_blocks, source) for source in part.sources]
            every = groups[0] if len(groups) == 1 else list(chain(*groups))
            found += [every[column] for column in part.columns.tolist()]
        return found


def fit_features(rows: Rows, guesses: Sequence[np.ndarray]) -> tuple[Features, Vectors]:
    """Fit the map to the remembered rows, and apply it to them.

    ``guesses`` are their projections on the previous components, from which new ones are found.
    """
    blocks, parts, vectors = rows.blocks(), [], []
    every = [_part(sources, rows, blocks) for sources in _groups(blocks)]
    # Columns that are all blank or constant must not make texts count as a table.
    used = [part for part in every if len(part.columns) or part.sources == ("words",)] or every
    if len(guesses) != len(used):
        guesses = [np.zeros((getattr(blocks, used[0].sources[0]).shape[0], 0), "f4")] * len(used)
    for part, guess in zip(used, guesses, strict=True):
        scaled = part.scaled(blocks)
        if part.is_wide:
            basis = _components(_weighted(scaled, part.idf), guess)
        else:
            # A fixed seed: the frequencies are part of the method, and the same at every step.
            shape = design.MOST_NARROW_COLUMNS, design.FREQUENCIES
            basis = np.random.default_rng(0).normal(0, design.FREQUENCY_SPREAD, shape)
            basis = basis[part.columns].astype("f4")
        parts.append(replace(part, basis=basis))
        vectors.append(parts[-1].vectors(scaled))
    return Features(parts, rows), _joined(vectors)


def _part(sources: tuple[str, ...], rows: Rows, blocks: Blocks) -> Part:
    """Fit all but the basis. Columns of mostly zeros keep them, and are weighted like words."""
    none = np.zeros(0)
    if sources == ("words",):
        columns = np.flatnonzero(rows.idf())
        return Part(sources, True, columns, rows.idf()[columns], Scaler(none, none), none)
    matrix = _side_by_side(blocks, sources)
    columns, filled = np.unique(matrix.indices, return_counts=True)
    is_wide, centred = matrix.shape[1] > design.MOST_NARROW_COLUMNS, filled > matrix.shape[0] / 2
    moments = Moments.of(matrix[:, columns], checked=centred if is_wide else slice(None))
    centre, scale = moments.scaler(centred)
    used, weights = scale > 0, np.where(centred, 1.0, idf(matrix.shape[0], filled))
    return Part(
        sources, is_wide, columns[used], weights[used], Scaler(centre[used], scale[used]), none
    )


def _groups(blocks: Blocks) -> list[tuple[str, ...]]:
    """Numbers and categories form one part while they are few, so that they can interact."""
    widths = {name: it.shape[1] for name, it in blocks._asdict().items() if it is not None}
    present = [name for name in widths if widths[name]] or list(widths)[-1:]
    others = tuple(name for name in present if name != "words")
    together = others and sum(widths[name] for name in others) <= design.MOST_NARROW_COLUMNS
    groups: list[tuple[str, ...]] = [others] if together else [(name,) for name in others]
    return [*groups, ("words",)] if "words" in present else groups


def _side_by_side(blocks: Blocks, sources: tuple[str, ...]) -> sparse.csr_matrix:
    found = [getattr(blocks, source) for source in sources]
    return found[0] if len(found) == 1 else sparse.hstack(found, format="csr")


def _joined(parts: list[Vectors]) -> Vectors:
    if len(parts) == 1:
        return parts[0]
    return Vectors(
        plain=sparse.hstack([sparse.csr_matrix(part.plain) for part in parts], format="csr"),
        nonlinear=np.hstack([part.nonlinear for part in parts]),
        compact=np.hstack([part.compact for part in parts]),
        points=np.hstack([part.points for part in parts]),
        projections=[part.projections[0] for part in parts],
    )


def _weighted(rows: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    weighted = rows.data * weights[rows.indices], rows.indices, rows.indptr
    unit = unit_rows(sparse.csr_matrix(weighted, rows.shape))
    unit.data = unit.data.astype(np.float32)
    return unit


def _components(rows: sparse.csr_matrix, guess: np.ndarray) -> np.ndarray:
    """Return leading right singular vectors, by subspace iteration from a guess at the left."""
    missing = min(design.COMPONENTS, *rows.shape) - guess.shape[1]
    if missing > 0:
        fresh = np.random.default_rng(0).normal(size=(rows.shape[0], missing))
        guess = np.hstack([guess, fresh.astype(np.float32)])
    basis = _orthonormal(rows.T @ _orthonormal(guess))
    for _ in range(2 if missing > 0 else 0):
        basis = _orthonormal(rows.T @ _orthonormal(rows @ basis))
    return basis


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Return the principal directions of the columns, strongest first."""
    strengths, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    strong = np.flatnonzero(strengths > 1e-5 * strengths.max(initial=0.0))[::-1]
    return columns @ (directions[:, strong] / np.sqrt(strengths[strong])).astype(np.float32)
