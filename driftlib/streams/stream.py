"""A stream: batches of examples in time order, from arrays or from river's pairs."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer

from driftlib._rows.schema import is_prose
from driftlib._utils.checks import check_integer, check_number
from driftlib._utils.estimators import as_labels, check_same_order

_MOST_UNCOUNTED_ROWS = 1_000_000  # a plain iterator does not say whether it ends
_KINDS = {"float64": "number", "category": "category", "object": "text"}
_ADVICE = "Say how many rows to take, as in Stream.from_river(dataset, 500, n_rows=20_000)."


class Batch(NamedTuple):
    """Examples that arrive together.

    Attributes
    ----------
    X : array of texts, DataFrame, or a dense or sparse matrix
    y : ndarray
        One label per row; ``None`` or NaN where nobody knows it. Such a row is not scored.
    labeled : ndarray of bool
        The rows whose label the learner is told.
    """

    X: Any
    y: np.ndarray
    labeled: np.ndarray


class Stream(Sequence[Batch]):
    """Batches in time order, which can be iterated any number of times.

    Parameters
    ----------
    batches : iterable of ``(X, y)`` or ``(X, y, labeled)``
        Without ``labeled``, every row whose label is known counts as labelled.
    changes : sequence of int
        The batches in which the concept differs from the batch before, where that is known.
    name : str
        Streams with one name count as repeated runs of one experiment.
    columns : dict, optional
        If the batches are DataFrames, the kind of each column: ``"text"``, ``"number"`` or
        ``"category"``. ``evaluate`` then encodes them for a learner that cannot.

    Examples
    --------
    >>> stream = Stream.from_arrays(np.eye(5), [0, 1, 0, 1, 1], batch_size=2)
    >>> [len(batch.y) for batch in stream]
    [2, 2, 1]
    """

    def __init__(
        self,
        batches: Iterable[tuple],
        changes: Iterable[int] = (),
        name: str = "stream",
        columns: dict[str, str] | None = None,
    ) -> None:
        self._batches = [_checked_batch(*batch) for batch in batches]
        self.changes = tuple(int(change) for change in changes)
        self.name, self.columns = name, columns or {}
        self._raw: list[Any] = []  # each batch's X before read_stream encoded it

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        y: ArrayLike,
        batch_size: int,
        labeled: ArrayLike | None = None,
        changes: Iterable[int] = (),
        name: str = "stream",
    ) -> Self:
        """Cut rows that are in time order into batches. The last batch may be smaller."""
        check_integer("batch_size", batch_size, minimum=1)
        whole = _checked_batch(X, y, labeled)
        cuts = (slice(start, start + batch_size) for start in range(0, len(whole.y), batch_size))
        return cls((tuple(part[cut] for part in whole) for cut in cuts), changes, name)

    @classmethod
    def from_river(
        cls,
        dataset: Iterable[tuple[Any, Any]],
        batch_size: int,
        n_rows: int | None = None,
        *,
        changes: Iterable[int] = (),
        name: str | None = None,
    ) -> Self:
        """Cut one of river's data sets or generators into batches.

        Each batch is a DataFrame with a column per feature, as from ``read_stream(encode=False)``.
        Strings are categories or texts, and a feature that a row lacks is blank. Like the set of
        labels, the columns and their kinds count as known in advance. Bare texts stay texts, and
        a data set that calls itself ``sparse`` becomes a sparse matrix.

        Parameters
        ----------
        dataset : iterable of ``(features, label)``
            The features are a dict by name, or a text.
        batch_size : int
        n_rows : int, optional
            Take at most this many rows. A generator that never ends, such as SEA, needs it.
        changes : sequence of int
            The batches, not the rows, in which the concept changes.
        name : str, optional
            By default the class name of a river data set, or else "stream".

        Examples
        --------
        >>> rows = [({"age": 31, "car": "van"}, 0), ({"car": "bus", "age": 58}, 1), ({"age": 9}, 0)]
        >>> Stream.from_river(rows, batch_size=3)[0].X
            age  car
        0  31.0  van
        1  58.0  bus
        2   9.0  NaN
        """
        check_integer("batch_size", batch_size, minimum=1)
        X, y, columns = read_records(dataset, n_rows)
        if name is None:
            name = type(dataset).__name__ if hasattr(dataset, "n_samples") else "stream"
        return cls(Stream.from_arrays(X, y, batch_size), changes, name, columns)

    def with_labels(self, share: float, seed: int = 0) -> "Stream":
        """Tell the learner only this share of each batch's labels, and at least one.

        The hidden labels still count for scoring.
        """
        check_number("share", share, above=0, maximum=1)
        rng = np.random.default_rng(seed)
        batches = []
        for X, y, labeled in self:
            rows = rng.permutation(np.flatnonzero(labeled))
            told = np.zeros(len(y), dtype=bool)
            told[rows[: max(1, round(share * len(rows)))]] = True
            batches.append((X, y, told))
        return self._with(batches, self.changes, self._raw)

    def _unencoded(self) -> "Stream":
        """Return the stream with the file's own values."""
        batches = [(X, *batch[1:]) for X, batch in zip(self._raw, self, strict=False)]
        return self._with(batches, self.changes, []) if batches else self

    def _with(self, batches: Iterable[tuple], changes: Iterable[int], raw: list[Any]) -> "Stream":
        stream = Stream(batches, changes, self.name, self.columns)
        stream._raw = raw
        return stream

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._batches[index]
        kept = range(len(self))[index]
        changes = [kept.index(change) for change in self.changes if change in kept[1:]]
        return self._with(self._batches[index], changes, self._raw[index])

    def __len__(self) -> int:
        return len(self._batches)

    def __repr__(self) -> str:
        rows = sum(len(batch.y) for batch in self)
        return f"<Stream {self.name!r}: {rows} rows in {len(self)} batches>"


def _checked_batch(X: Any, y: ArrayLike, labeled: ArrayLike | None = None) -> Batch:
    if isinstance(X, str):
        raise ValueError("X is one string; pass a list of texts.")
    check_same_order(X=X, y=y, labeled=labeled)
    if sparse.issparse(X):
        X = sparse.csr_matrix(X)
    elif hasattr(X, "to_pandas"):  # polars and Arrow, which iterate over columns
        X = X.to_pandas()
        X = X if isinstance(X, pd.DataFrame) else X.to_numpy()
    elif not isinstance(X, np.ndarray | pd.DataFrame):
        X = list(X)
        X = np.array(X, dtype=object if any(isinstance(row, str) for row in X) else None)
    labels = as_labels(y)
    known = ~pd.isna(labels)
    mask = known if labeled is None else np.asarray(labeled)
    if labels.shape != (X.shape[0],):
        raise ValueError(f"X has {X.shape[0]} rows, but y has shape {labels.shape}.")
    if mask.dtype != bool or mask.shape != labels.shape:
        raise ValueError("labeled must hold one True or False per row.")
    if (mask & ~known).any():
        raise ValueError("A row is marked as labelled, but its label is missing.")
    return Batch(X, labels, mask)


def read_records(dataset: Any, n_rows: int | None) -> tuple[Any, list[Any], dict[str, str]]:
    """Return a DataFrame, texts or a sparse matrix; the labels; and the kinds of any columns."""
    pairs = _pairs(dataset, n_rows)
    if not pairs:
        raise ValueError("The dataset has no rows. An iterator such as take(n) works only once.")
    rows, labels = map(list, zip(*pairs, strict=True))
    if all(isinstance(row, str) for row in rows):
        return rows, labels, {}
    if any(isinstance(row, str) for row in rows):
        raise ValueError("The dataset mixes bare texts with dicts of features; keep to one kind.")
    if getattr(dataset, "sparse", False):  # a column for each of its features would fill the memory
        return DictVectorizer(sort=False).fit_transform(rows), labels, {}
    frame = pd.DataFrame({name: _typed(column) for name, column in pd.DataFrame(rows).items()})
    if frame.empty:
        raise ValueError("The dataset's rows have no features.")
    kinds = {name: _KINDS[it.name] for name, it in frame.dtypes.items() if it.name in _KINDS}
    return frame, labels, kinds


def _pairs(dataset: Any, n_rows: int | None) -> list[tuple[Any, Any]]:
    if isinstance(dataset, str) or not isinstance(dataset, Iterable):
        raise ValueError(
            f"dataset must yield (features, label) pairs, as river's SEA() does, not {dataset!r}."
        )
    if n_rows is not None:
        check_integer("n_rows", n_rows, minimum=1)
    elif _is_endless(dataset):
        raise ValueError(f"{type(dataset).__name__} never ends. {_ADVICE}")
    counted = n_rows or isinstance(dataset, Sized) or hasattr(dataset, "n_samples")
    pairs = [*map(_checked_pair, islice(dataset, n_rows if counted else _MOST_UNCOUNTED_ROWS + 1))]
    if not counted and len(pairs) > _MOST_UNCOUNTED_ROWS:
        raise ValueError(f"The dataset goes on past {_MOST_UNCOUNTED_ROWS:,} rows. {_ADVICE}")
    return pairs


def _is_endless(dataset: Any) -> bool:
    """A ConceptDriftStream reports the length of its first stream, but ends with its second."""
    if hasattr(dataset, "drift_stream") and _is_endless(dataset.drift_stream):
        return True
    return getattr(dataset, "n_samples", 0) is None


def _checked_pair(pair: Any) -> tuple[Any, Any]:
    if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[0], Mapping | str)):
        raise ValueError(
            f"Each row must be a pair such as ({{'age': 31}}, True), not {pair!r:.60}. "
            "Stream.from_arrays takes X and y."
        )
    features, label = pair
    return (features if isinstance(features, str) else dict(features)), label  # it may be reused


def _typed(column: pd.Series) -> pd.Series:
    """Give a column the dtype that ``read_stream`` would: float, category, or object for text."""
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        return column.astype(float).replace([np.inf, -np.inf], np.nan)
    if held.startswith("date"):
        return pd.to_datetime(column)
    is_nested = any(isinstance(cell, dict | set) for cell in column)
    is_text = is_nested or is_prose(column)
    return column.astype(object).where(column.notna(), "") if is_text else column.astype("category")
