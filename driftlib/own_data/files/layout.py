"""How a model's files are read: as the one that it was trained on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._rows.scaler import Scaler
from driftlib._utils.cells import clean, counted, key, listing
from driftlib.own_data.files.columns import LENGTH, guess_kinds, is_spare, read_inputs, spread
from driftlib.own_data.files.formats import read_table
from driftlib.own_data.files.labels import (
    common_tags,
    gather_tags,
    meaning,
    read_labels,
    whole_number,
)
from driftlib.own_data.files.options import Dialect
from driftlib.own_data.files.table import Table, holds

_ANSWERS = ("false", "true")  # what predict writes for a model with a positive class
_MOST_TAGS = 1000


@dataclass(kw_only=True)
class Layout(Dialect):
    """The columns of a model's files, and how they are spelled. Its fields are saved."""

    inputs: list[str]
    kinds: list[str | None]  # None where the model has seen only blanks
    optional: list[str] = field(default_factory=list)  # inputs that were blank in training
    label: str | None = None
    time: str | None = None
    id: str | None = None
    positive: str | None = None
    tags: list[str] = field(default_factory=list)  # the commonest, if one of them is positive
    spellings: dict[str, str] = field(default_factory=dict)  # of classes, such as +1 or TRUE
    stop_words: list[str] = field(default_factory=list)
    unnamed_columns: int = 0  # how many there are, in files without a header
    conventions: dict[str, str] = field(default_factory=dict)
    sparse_names: list[str] = field(default_factory=list)
    sparse_sizes: list[float] = field(default_factory=list)  # what each column is divided by

    def with_options(self, options: dict[str, Any]) -> Self:
        """Apply the flags of one command."""
        options = dict(options)
        if "text" in options:
            if self.inputs or self.sparse_names:
                raise ValueError("This model knows its columns by name, so leave out --text.")
            names = [name for listed in options.pop("text") for name in listed.split(",")]
            options |= {"inputs": names, "kinds": ["text"] * len(names)}
        if options.keys() & {"date_order", "date_format"}:  # either replaces the other
            options = {"date_order": None, "date_format": None} | options
        layout = replace(self, **options)
        if not layout.inputs and not layout.sparse_names:
            raise ValueError("This model learned a list of texts. Name their column with --text.")
        return layout

    def open(self, source: Path | pd.DataFrame, *others: str) -> Table:
        """Read the cells of a file that has the inputs and these other columns."""
        lists = [it.removeprefix(LENGTH) for it in self.conventions if it.startswith(LENGTH)]
        plain = [it for it in self.inputs if it.rpartition("[")[0] not in lists]
        needed = [it for it in (*plain, *lists, *others) if it not in self.optional]
        table = read_table(source, needed, self)
        table.conventions = self.conventions | table.conventions
        width, expected = len(table.columns), self.unnamed_columns
        lacks_only_label = width == expected - 1 and self.label == f"column{expected}"
        fits = not expected or width in (0, expected) or lacks_only_label
        if isinstance(source, Path) and not fits:
            raise ValueError(
                f"{source.name} has {counted(width, 'column')}, and the file for training had "
                f"{expected}. Without a header they cannot be matched: keep them all, in their "
                "order, with any value for the label."
            )
        for name in lists if len(table.lines) else ():
            if f"{name}[0]" not in table.columns:
                table.columns[name] = table.columns[table.find(name)]
                spread(table, name)
        return table

    def read_inputs(self, table: Table) -> Any:
        """Return a DataFrame of the inputs or, for a sparse file, a matrix."""
        if self.sparse_names:
            return self._aligned(table)
        for name in self.optional:
            is_open = not self.kinds[self.inputs.index(name)]
            if not holds([*table.columns], [name]) or (
                is_open and is_spare(table, table.find(name))
            ):
                table.clear(name)
        names = [table.find(name) for name in self.inputs]
        known = {name: kind for name, kind in zip(names, self.kinds, strict=True) if kind}
        kinds = guess_kinds(table, names, known, chosen=True)
        frame = read_inputs(table, kinds, {*self.stop_words}, quiet=self.optional)
        return frame.set_axis(self.inputs, axis=1)

    def read_from_python(self, X: Any) -> Any:
        """Return X as the commands would read a file of these rows."""
        if self.sparse_names:
            matrix = sparse.csr_matrix(X, dtype=float, copy=True)
            matrix.resize(matrix.shape[0], len(self.sparse_names))
            return self.shrunk(matrix)
        if not isinstance(X, pd.DataFrame) or not self.inputs or X.empty:
            return X
        if self.unnamed_columns and X.columns.dtype.kind == "i":
            X = X.rename(columns=lambda place: f"column{place + 1}")
        return self.read_inputs(self.open(X))

    def read_labels(self, table: Table, classes: Sequence[Any]) -> np.ndarray:
        """Return each row's label in the model's own spelling, or None."""
        name = table.find(self.label)
        gather_tags(table, name, self.inputs, has_tags=self.positive is not None)
        labels = read_labels(table, name, self.positive, whole=False).astype(object)
        if self.positive is not None:
            answers = table.column(name).map(key).to_numpy()
            if key(name) == "prediction" or not {*_ANSWERS} & {*self.tags, key(self.positive)}:
                labels = np.where(np.isin(answers, _ANSWERS), answers == "true", labels)
            return labels
        known = {meaning(label): label for label in classes}
        are_words = isinstance(classes[0], str)
        for row, label in enumerate(labels):
            if label is None or (are_words and label in classes):  # ARFF tells a from A
                continue
            meant = meaning(label)
            if isinstance(meant, str) and not are_words and (meant := whole_number(meant)) is None:
                raise ValueError(
                    f"{table.where(row, name)}, but the model's labels are {listing(classes)}."
                )
            spelled = clean(table.columns[name].iloc[row]) if meant not in known else None
            labels[row] = known.setdefault(meant, spelled if are_words else meant)
        return labels

    def note_labels(self, cells: pd.Series, labels: np.ndarray) -> None:
        """Remember how a file that is learned spells its classes, or which tags it has."""
        if self.positive is None:
            rarest_first = Counter(zip(labels.tolist(), cells, strict=True)).most_common()[::-1]
            found = {str(it): clean(cell) for (it, cell), _ in rarest_first if isinstance(it, int)}
            self.spellings = found | self.spellings
        else:
            tags = map(key, common_tags(Counter(cells[~pd.isna(labels)])))
            new = [it for it in tags if not (self.tags and it in _ANSWERS)]
            self.tags = [*dict.fromkeys(self.tags + new)][:_MOST_TAGS]

    def spelled(self, labels: Iterable[Any]) -> list[str]:
        return [self.spellings.get(str(label), str(label)) for label in labels]

    def widen(self, table: Table) -> None:
        """Add the sparse columns that are new in this file, each divided by its largest value."""
        if self.sparse_names and table.matrix is not None:
            largest = np.maximum(abs(table.matrix).max(axis=0).toarray().ravel(), 1)
            sizes = dict(zip(table.matrix_names, largest.tolist(), strict=True))
            new = pd.Index(table.matrix_names).difference(self.sparse_names, sort=False)
            self.sparse_names = [*self.sparse_names, *new]
            self.sparse_sizes = [*self.sparse_sizes, *map(sizes.__getitem__, new)]

    def shrunk(self, matrix: Any) -> sparse.csr_matrix:
        return Scaler.dividing_by(np.array(self.sparse_sizes)).transform(matrix)

    def _aligned(self, table: Table) -> sparse.csr_matrix:
        if (matrix := table.matrix) is None:
            raise ValueError("This model learned a sparse file, such as svmlight, and needs one.")
        cells = matrix.tocoo()
        columns = pd.Index(self.sparse_names).get_indexer(table.matrix_names)[cells.col]
        known, shape = columns >= 0, (matrix.shape[0], len(self.sparse_names))
        if not known.all():
            table.notes.append(
                f"Not used: {counted((~known).sum(), 'value')} in columns that the model has "
                "not learned yet."
            )
        entries = cells.data[known], (cells.row[known], columns[known])
        return self.shrunk(sparse.csr_matrix(entries, shape))
