"""Every row that a model has had, as a few numbers by which it is known again."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse, stats

from driftlib._utils.cells import clean, counted, quoted

_CHANCE = 0.001
_RARE, _UNCOMMON = 0.01, 0.05  # shares of rows that have an equal
_MANY = 10  # rows; fewer prove no fault of a whole file
_LONGEST_RUN = 200


def _no_rows() -> np.ndarray:
    return np.zeros(0, dtype=np.uint64)


@dataclass
class Ledger:
    """Fingerprints of rows. Its fields are saved, and a row's serial number is its place plus 1.

    A row is known by its id, or else by its inputs and time; never by its label.
    """

    inputs: np.ndarray = field(default_factory=_no_rows)
    moments: np.ndarray = field(default_factory=lambda: np.zeros(0))  # 0 without a time column
    ids: np.ndarray = field(default_factory=_no_rows)  # 0 for a row that has none
    labels: np.ndarray = field(default_factory=_no_rows)

    @classmethod
    def of(cls, X: Any, y: np.ndarray, moments: np.ndarray, ids: pd.Series | None) -> Self:
        """Enter a file's rows. If two have one id, they must differ in nothing but the label."""
        names = [""] * len(y) if ids is None else [re.sub(r"\.0$", "", clean(it)) for it in ids]
        numbers = fingerprints([names]) * np.array([*map(bool, names)], dtype=np.uint64)
        rows = cls(fingerprints(cells_of(X)), moments, numbers, label_prints(y))
        pairs = pd.DataFrame({"id": numbers, "key": rows.keys})[numbers > 0].drop_duplicates()
        if len(clashing := pairs.index[pairs["id"].duplicated()]):
            raise ValueError(
                f"Different rows have the id {quoted(names[clashing[0]])}. Keep the latest, or "
                "give --id a column that names each row."
            )
        return rows

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Any) -> "Ledger":
        return Ledger(*(column[rows] for column in vars(self).values()))

    @property
    def keys(self) -> np.ndarray:
        """Equal for rows of equal inputs and time."""
        return self.inputs + pd.util.hash_array(self.moments)

    def enter(self, rows: "Ledger", places: np.ndarray) -> np.ndarray:
        """Append the rows whose place is −1, give the others their label, and return serials."""
        is_new = places < 0
        places = np.where(is_new, len(self) + np.cumsum(is_new) - 1, places)
        for name, column in vars(rows[is_new]).items():
            setattr(self, name, np.append(getattr(self, name), column))
        self.labels[places] = rows.labels
        self.ids[places] = np.where(rows.ids > 0, rows.ids, self.ids[places])
        return places + 1

    def superseded(self, rows: "Ledger") -> np.ndarray:
        """Mark the rows of a file that come again later in it, as when exports are joined."""
        by_id = pd.Series(rows.ids).duplicated(keep="last").to_numpy() & (rows.ids > 0)
        by_key = pd.Series(rows.keys).duplicated(keep="last").to_numpy() & (rows.ids == 0)
        are_copies = by_key.sum() >= _MANY and len(self) >= 1 / _RARE and _twins(self) < _RARE
        return by_id | by_key if are_copies else by_id

    def find(self, rows: "Ledger") -> np.ndarray:
        """Return the place of each of a file's rows, and −1 for a new one.

        Where rows often have an equal, one that matches may yet be a new example. It is a repeat
        only if the rows around it match too, or more of the file than chance explains.
        """
        places = np.full(len(rows), -1)
        named = np.flatnonzero(rows.ids)
        places[named] = _paired(rows.ids[named], self.ids)
        _check_same_rows(rows[places >= 0], self[places[places >= 0]])
        twins = max(_twins(self), _twins(rows))
        careful: list[Any] = [_in_runs, partial(_by_count, twins=twins)]
        for search in [Ledger.pair] if twins < _RARE else careful:
            # Two ids are two rows, however alike.
            free = _unclaimed(self, places) & ((self.ids == 0) | (not len(named)))
            free &= np.isin(self.moments, rows.moments[places < 0])
            loose = (places < 0) & np.isin(rows.moments, self.moments[free])
            if loose.any():
                places[loose] = np.append(np.flatnonzero(free), -1)[search(self[free], rows[loose])]
        _check_not_altered(rows[places < 0], self[_unclaimed(self, places)])
        return places

    def pair(self, rows: "Ledger") -> np.ndarray:
        """Give each row the place of an equal one, with the same label if there is one."""
        places = _paired(rows.keys + rows.labels, self.keys + self.labels)
        left = np.flatnonzero(_unclaimed(self, places))
        found = _paired(rows.keys[places < 0], self.keys[left])
        places[places < 0] = np.append(left, -1)[found]
        return places


def _unclaimed(known: Ledger, places: np.ndarray) -> np.ndarray:
    return np.bincount(places[places >= 0], minlength=len(known)) == 0


def _in_runs(known: Ledger, rows: Ledger) -> np.ndarray:
    """Find stretches of rows that repeat known ones in order, and are too long for chance."""
    places = np.full(len(rows), -1)
    equal = _pairs(known.keys) + _pairs(rows.keys)
    together = _pairs(known.moments) + _pairs(rows.moments)
    odds = min((equal + 1) / (together + 1), 0.999)  # that two rows of one time are equal
    length = int(np.ceil(np.log(_CHANCE / len(known) / len(rows)) / np.log(odds)))
    if length <= min(len(known), len(rows), _LONGEST_RUN):
        order = np.argsort(known.moments, kind="stable")
        starts = _paired(_run_prints(rows.keys, length), _run_prints(known.keys[order], length))
        found = np.flatnonzero(starts >= 0)
        for step in range(length):
            places[found + step] = order[starts[found] + step]
    return np.where(pd.Series(places).duplicated(), -1, places)


def _by_count(known: Ledger, rows: Ledger, twins: float) -> np.ndarray:
    """Take the matches for repeats if chance cannot give so many, or refuse if that is in doubt."""
    places = known.pair(rows)
    # A time whose rows all match, with none left over on either side, has been sent again.
    left_over = np.append(known.moments[_unclaimed(known, places)], rows.moments[places < 0])
    in_doubt = np.isin(rows.moments, left_over)
    matched, unmatched = (in_doubt & (places >= 0)).sum(), (places < 0).sum()
    is_chance = stats.binom.sf(matched - 1, matched + unmatched, twins) > _CHANCE
    if is_chance and unmatched and twins < 0.5:
        return np.where(in_doubt, -1, places)
    if not matched or twins < _UNCOMMON or (not is_chance and unmatched * twins < 1 - twins):
        return places
    if rows.ids.all():
        return np.where(in_doubt, -1, places)
    raise ValueError(
        f"Equal rows are common here, so the {counted(matched, 'row')} that the model seems to "
        "have had may be repeats or new examples. Train afresh with --id COL or a finer --time; "
        "or, if they are all new, give them ids and pass --id COL."
    )


def _check_same_rows(rows: Ledger, known: Ledger) -> None:
    """Refuse ids that are only the row numbers of each export."""
    edited = rows.inputs != known.inputs
    moved = (edited & (rows.moments != known.moments)).sum()
    edited &= pd.Series(known.moments).duplicated(keep=False).to_numpy()  # or the time names it
    relabelled = (rows.labels != known.labels)[edited].sum()
    by_chance = (1 - _pairs(known.labels) / max(1, len(known) * (len(known) - 1))) * edited.sum()
    if moved > max(2, len(rows) / 2) or relabelled > max(2, by_chance / 2, len(rows) / 50):
        raise ValueError(
            "Rows have known ids, but seem to be other rows. An id must name the same row in "
            "every file; otherwise train afresh without --id."
        )


def _check_not_altered(rows: Ledger, known: Ledger) -> None:
    """Refuse known rows whose times, inputs or ids an export has rewritten."""
    rows = rows[rows.moments <= known.moments.max(initial=0)]
    for same, other in {"inputs": "times or ids", "moments": "inputs or ids"}.items():
        labels = pd.Series(known.labels, getattr(known, same))
        labels = labels[~labels.index.duplicated(keep=False)]
        places = labels.index.get_indexer(getattr(rows, same))
        found = labels.to_numpy()[places[places >= 0]] == rows.labels[places >= 0]
        if found.sum() >= max(_MANY, 0.75 * len(rows), 0.95 * len(found)):
            raise ValueError(
                f"{counted(len(found), 'row')} look like known ones with other {other}, as after "
                "rounding. Export them as before, or train afresh with a lasting --id COL."
            )


def _paired(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return where the known values have each: the first for the first, and so on; or −1."""

    def numbered(it: np.ndarray) -> np.ndarray:
        return it + pd.Series(it).groupby(it).cumcount().to_numpy(np.uint64)

    return pd.Index(numbered(known)).get_indexer(numbered(values))


def _run_prints(keys: np.ndarray, length: int) -> np.ndarray:
    prints = np.zeros(len(keys) - length + 1, np.uint64)
    for step in range(length):
        prints = pd.util.hash_array(prints) + keys[step:][: len(prints)]
    return prints


def _twins(rows: Ledger) -> float:
    """Return the share of rows that have an equal, which is the chance that a new row has one."""
    return pd.Series(rows.keys).duplicated(keep=False).sum() / max(1, len(rows))


def _pairs(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1))


def label_prints(labels: np.ndarray) -> np.ndarray:
    return fingerprints([[*map(clean, labels.tolist())]])


def cells_of(X: Any) -> list[list[str]]:
    if sparse.issparse(X):
        return [[f"{row.indices.tolist()}{row.data.tolist()}" for row in X.sorted_indices()]]
    return [[*map(clean, column.tolist())] for _, column in X.items()]


def fingerprints(columns: Iterable[list[str]]) -> np.ndarray:
    """Return 64 bits for each row. Saved models hold these, so the recipe cannot change."""
    rows = ("\0".join(cells).encode() for cells in zip(*columns, strict=True))
    digests = b"".join(blake2b(row, digest_size=8).digest() for row in rows)
    return np.frombuffer(digests, "<u8").astype(np.uint64)
