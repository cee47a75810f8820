"""Turn columns into what a learner takes, without looking at later batches.

Text alone stays text. Anything else becomes a matrix. Its means, spreads and document frequencies
come from earlier batches; the first batch, which is never scored, supplies its own. A word or a
category has a column from the start, but that column is zero until the word or category occurs.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from driftlib.streams.files.columns import Inputs
from driftlib.streams.files.table import Table
from driftlib.text import LtcVectorizer, WordCounts, bags_of_words

_CLIP = 5.0  # standard deviations; one wild value must not dominate a linear model
_MOST_DENSE_CATEGORIES = 200

Block = tuple[Any, list[str]]


def build_features(
    table: Table, inputs: Inputs, edges: np.ndarray, stop_words: Collection[str], scale: bool
) -> Block:
    """Return X for all rows, and the names of its columns (none for texts)."""
    blocks: list[Block] = []
    if inputs.numbers:
        blocks.append(_numbers(inputs.numbers, edges, scale))
    blocks += [_one_hot(name, values) for name, values in inputs.categories.items()]
    stays_sparse = sum(X.shape[1] for X, _ in blocks if sparse.issparse(X)) > _MOST_DENSE_CATEGORIES
    if table.matrix is not None:
        blocks.append((_sparse_numbers(table, edges, scale), list(table.matrix_names)))
        stays_sparse = True
    if inputs.texts:
        texts = ["\n".join(filter(None, row)) for row in zip(*inputs.texts.values(), strict=True)]
        if stop_words:
            texts = [_without(stop_words, text) for text in texts]
        if not blocks:
            return np.array(texts, dtype=object), []
        # Many columns of unit spread would drown a text of unit length.
        weight = np.sqrt(max(1, len(inputs.numbers) + len(inputs.categories))) if scale else 1
        blocks = [(X / weight, names) for X, names in blocks] + [_words(texts, edges)]
        stays_sparse = True
    names = [name for _, block_names in blocks for name in block_names]
    if stays_sparse:
        return sparse.hstack([sparse.csr_matrix(X) for X, _ in blocks], format="csr"), names
    return np.hstack([X.toarray() if sparse.issparse(X) else X for X, _ in blocks]), names


def _steps(edges: np.ndarray) -> Iterator[tuple[slice | None, slice]]:
    """Yield the rows that have newly become known, if any, and the batch to be converted."""
    batches = [slice(start, stop) for start, stop in pairwise(edges)]
    for index, batch in enumerate(batches):
        yield (None if index == 1 else batches[max(0, index - 1)]), batch


def _numbers(columns: dict[str, np.ndarray], edges: np.ndarray, scale: bool) -> Block:
    raw = np.column_stack(list(columns.values()))
    X, gaps = np.empty_like(raw), np.isnan(raw)
    count, mean, squares = np.zeros((3, raw.shape[1]))
    is_flag = np.ones(raw.shape[1], dtype=bool)
    for known, batch in _steps(edges):
        if known is not None:  # Welford's update, for a block of rows with gaps
            count += (~gaps[known]).sum(axis=0)
            deviations = raw[known] - mean
            mean = mean + np.nansum(deviations, axis=0) / np.maximum(count, 1)
            squares += np.nansum(deviations * (raw[known] - mean), axis=0)
            is_flag &= (np.isin(raw[known], (0, 1)) | gaps[known]).all(axis=0)
        X[batch] = np.where(gaps[batch], mean, raw[batch])
        if scale:
            spread = np.sqrt(np.maximum(squares, 0) / np.maximum(count, 1))
            spread[is_flag | (spread <= 1e-7 * np.abs(mean))] = 1
            X[batch] = np.clip((X[batch] - np.where(is_flag, 0, mean)) / spread, -_CLIP, _CLIP)
    incomplete = gaps.any(axis=0)
    marks = [f"{name} is missing" for name, gap in zip(columns, incomplete, strict=True) if gap]
    return np.hstack([X, gaps[:, incomplete]]), [*columns, *marks]


def _sparse_numbers(table: Table, edges: np.ndarray, scale: bool) -> sparse.csr_matrix:
    X = sparse.csr_matrix(table.matrix, dtype=float, copy=True)
    if (wrong := ~np.isfinite(X.data)).any():
        table.notes.append(f"Missing or infinite numbers count as 0; there are {wrong.sum():,}.")
        X.data[wrong] = 0
    if scale:  # centring would fill the matrix, so large columns are only shrunk
        sizes, largest = np.abs(X.data), np.ones(X.shape[1])
        for known, batch in _steps(X.indptr[edges]):
            if known is not None:
                np.maximum.at(largest, X.indices[known], sizes[known])
            X.data[batch] = np.clip(X.data[batch] / largest[X.indices[batch]], -_CLIP, _CLIP)
    return X


def _one_hot(name: str, values: np.ndarray) -> Block:
    codes, categories = pd.factorize(values)
    X = sparse.csr_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    return X, [f"{name} = {value}" if value else f"{name} is missing" for value in categories]


def _words(texts: list[str], edges: np.ndarray) -> Block:
    """Weight words by (1 + ln tf) ln((N + 1) / (df + 1)), and give each text unit length."""
    words = WordCounts().extended(bags_of_words(texts, LtcVectorizer()))
    X = words.counts.astype(float)
    frequency = np.zeros(X.shape[1])
    for (known, batch), seen in zip(_steps(X.indptr[edges]), edges[:-1], strict=True):
        if known is not None:
            np.add.at(frequency, X.indices[known], 1)
        idf = np.log((max(seen, edges[1]) + 1) / (frequency[X.indices[batch]] + 1))
        X.data[batch] = (1 + np.log(X.data[batch])) * idf
    return normalize(X) if X.shape[1] else X, list(words.columns)


def _without(stop_words: Collection[str], text: str) -> str:
    def unless_listed(word: re.Match[str]) -> str:
        return "" if unicodedata.normalize("NFKC", word[0]).casefold() in stop_words else word[0]

    # A whole word first, so that both "aujourd'hui" and the "l" of "l'eau" can be listed.
    return re.sub(r"\w+", unless_listed, re.sub(r"\w+(?:['-]\w+)+", unless_listed, text))
