"""Rows that a model has had, but that its ledger lacks.

They were learned in Python, or by release 0.1.0, whose record of them is part of format 2.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from driftlib._rows.schema import missing
from driftlib._rows.store import NewRows, Rows
from driftlib._utils.cells import clean, key
from driftlib.own_data.ledger import Ledger, cells_of, fingerprints, label_prints

_SHORTEST_PART = 20  # rows; fewer may match the end of another file by chance


@dataclass
class OldRecord:
    """Fingerprints of rows with their labels, or else their sums over whole files."""

    by_row: bool
    prints: np.ndarray
    file_sizes: np.ndarray

    def has(self, X: Any, y: np.ndarray, moments: np.ndarray | None, classes: list) -> np.ndarray:
        cells, times = cells_of(X), [] if moments is None else [[*map(clean, moments)]]
        if self.by_row:
            each = [fingerprints([*cells, [key(it)] * len(y), *times]) for it in classes]
            return np.isin(each, self.prints).sum(axis=0) > 0
        prints, rows = fingerprints([*cells, [*map(key, y)], *times]), np.arange(len(y))
        return (rows < self._known_start(prints)) | (rows[::-1] < self._known_start(prints[::-1]))

    def _known_start(self, prints: Any) -> int:
        sizes = self.file_sizes.astype(np.int64)
        possible = (min(_SHORTEST_PART, len(prints)) <= sizes) & (sizes <= len(prints))
        matching = np.cumsum(prints)[sizes[possible] - 1] == self.prints[possible]
        return int(sizes[possible][matching].max(initial=0))


def claim(
    model: Any, ledger: Ledger, rows: Ledger, X: Any, had: np.ndarray, possible: np.ndarray
) -> np.ndarray:
    """Enter those of a file's rows that the model has had, and return their places, or −1.

    Some are known to be ``had``. Other ``possible`` ones count if the model remembers their words,
    categories and numbers. A remembered row gets its serial number, and can then be corrected.
    """
    store, places = model._store_, np.full(len(rows), -1)
    unnumbered = np.flatnonzero((store.serials == 0) & (store.weights > 0))
    if len(unnumbered) and (had | possible).any():
        known = _ledger_of(store.rows, label_prints(store.labels))[unnumbered]
        new = replace(_ledger_of(model._encoded(X), rows.labels), ids=rows.ids)
        places[had] = known.pair(new[had])
        left, doubtful = np.setdiff1d(np.arange(len(known)), places), possible & ~had
        places[doubtful] = np.append(left, -1)[known[left].find(new[doubtful])]
    found, remembered = had | (places >= 0), unnumbered[places[places >= 0]]
    labels, serials = rows.labels.copy(), store.serials.copy()
    labels[places >= 0] = label_prints(store.labels[remembered])
    entered = np.zeros(len(rows), dtype=int)
    entered[found] = ledger.enter(replace(rows, labels=labels)[found], np.full(found.sum(), -1))
    serials[remembered] = entered[places >= 0]
    model._store_ = replace(store, serials=serials)
    return entered - 1


def _ledger_of(rows: Rows | NewRows, labels: np.ndarray) -> Ledger:
    """Take fingerprints of encoded rows, whatever the order of their columns."""
    prints = np.zeros(len(labels), np.uint64)
    for part in (rows.categories, rows.words):
        if part and part.columns:
            is_given = np.array([not name.endswith(missing("")) for name in part.columns])
            prints += part.counts.astype(np.uint64) @ (fingerprints([[*part.columns]]) * is_given)
    if rows.numbers is not None:
        cells = rows.numbers.tocoo()
        values = pd.util.hash_array(pd.util.hash_array(cells.data) + cells.col.astype(np.uint64))
        np.add.at(prints, cells.row, values * ~np.isnan(cells.data))
    return Ledger(prints, np.zeros(len(labels)), np.zeros(len(labels), np.uint64), labels)
