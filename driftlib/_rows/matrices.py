"""A whole stream as one matrix, for learners that need a fixed number of columns.

Means, spreads and document frequencies come from earlier batches; the first batch, which is never
scored, supplies its own. A word or a category has a column from the start, but that column is zero
until the word or category occurs. The batches begin and end at the ``edges``.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from driftlib._rows import schema
from driftlib._rows.scaler import SAMPLE_ROWS, Moments, Scaler
from driftlib.text import LtcVectorizer, bags_of_words, idf, ltc

_MOST_DENSE_CATEGORIES = 200
_HASHED_COLUMNS = 2**16

Block = tuple[Any, list[str]]  # some columns, and their names


def encode_table(
    frame: pd.DataFrame,
    kinds: Mapping[str, str],
    edges: np.ndarray,
    scale: bool = True,
    sparse_part: Block = (None, []),
) -> Block:
    """Return X for a frame and any sparse columns beside it. Text alone stays text."""
    texts, numbers, categories = (schema.named(kinds, it) for it in ("text", "number", "category"))
    blocks = [_numbers(frame[numbers], edges, scale)] if numbers else []
    blocks += [_one_hot(name, frame[name]) for name in categories]
    n_categories = sum(X.shape[1] for X, _ in blocks if sparse.issparse(X))
    if (matrix := sparse_part[0]) is not None:
        blocks.append((_shrunk(matrix, edges) if scale else matrix, sparse_part[1]))
    if texts:
        joined = schema.joined_texts(frame[texts])
        if not blocks:
            return np.array(joined, dtype=object), []
        # Many columns of unit spread would drown a text of unit length.
        weight = np.sqrt(max(1, len(numbers) + len(categories))) if scale else 1
        words = bags_of_words(joined, LtcVectorizer())
        blocks = [(X / weight, names) for X, names in blocks]
        blocks.append((_running_ltc(words.counts, edges, count_new=True), list(words.columns)))
    names = [name for _, block_names in blocks for name in block_names]
    if texts or matrix is not None or n_categories > _MOST_DENSE_CATEGORIES:
        return sparse.hstack([sparse.csr_matrix(X) for X, _ in blocks], format="csr"), names
    return np.hstack([X.toarray() if sparse.issparse(X) else X for X, _ in blocks]), names


def hashed_ltc(texts: np.ndarray, edges: np.ndarray) -> sparse.csr_matrix:
    """Return ltc vectors whose number of columns tells nothing of later texts."""
    words = bags_of_words(texts, LtcVectorizer())
    hasher = FeatureHasher(_HASHED_COLUMNS, input_type="string", alternate_sign=False)
    # The hasher refuses an empty list, so it gets one more word than there are.
    columns = hasher.transform([[word] for word in [*words.columns, "x"]])[:-1]
    return _running_ltc((words.counts @ columns).sorted_indices(), edges, count_new=False)


def _steps(edges: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Yield the rows that become known, and those that are then converted."""
    yield slice(0, edges[1]), slice(0, edges[:3][-1])
    yield from pairwise(starmap(slice, pairwise(edges[1:])))


def _numbers(frame: pd.DataFrame, edges: np.ndarray, scale: bool) -> Block:
    raw, parts, moments = np.ascontiguousarray(frame.to_numpy(float)), [], None
    for known, batch in _steps(edges):
        new = Moments.of(
            raw[known], raw[max(0, min(known.start, known.stop - SAMPLE_ROWS)) : known.stop]
        )
        moments = moments.plus(new) if moments else new
        parts.append(moments.completed(raw[batch], scale))
    gappy = np.isnan(raw).any(axis=0)
    names = [*frame.columns, *map(schema.missing, frame.columns[gappy])]
    return np.hstack([np.vstack(parts), np.isnan(raw[:, gappy])]), names


def _shrunk(matrix: sparse.csr_matrix, edges: np.ndarray) -> sparse.csr_matrix:
    """Centring would fill the matrix, so large columns are only shrunk."""
    parts, scaler = [], Scaler.dividing_by(np.ones(matrix.shape[1]))
    for known, batch in _steps(edges):
        np.maximum.at(scaler.scale, matrix[known].indices, np.abs(matrix[known].data))
        parts.append(scaler.transform(matrix[batch]))
    return sparse.vstack(parts, "csr")


def _one_hot(name: str, column: pd.Series) -> Block:
    codes, names = schema.categories(name, column)
    return sparse.csr_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1))), names


def _running_ltc(
    counts: sparse.csr_matrix, edges: np.ndarray, count_new: bool
) -> sparse.csr_matrix:
    """A word that no earlier batch had gets no weight, or with ``count_new`` that of a rare one."""
    parts, df = [], np.full(counts.shape[1], float(count_new))
    for known, batch in _steps(edges):
        np.add.at(df, counts[known].indices, 1)
        # One more text than there are, so that a word in all of the first few still counts.
        parts.append(ltc(counts[batch], idf(known.stop + 1, df)))
    return sparse.vstack(parts, "csr")
