"""How a model's files are read: as the one that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from driftlib._rows.scaler import Scaler
from driftlib._utils.cells import clean, counted, listing, quoted
from driftlib.own_data.files.columns import LENGTH, guess_kinds, read_inputs, read_matrix, spread
from driftlib.own_data.files.formats import read_table
from driftlib.own_data.files.labels import gather_tags, meaning, read_labels
from driftlib.own_data.files.options import Dialect
from driftlib.own_data.files.table import Table


@dataclass(kw_only=True)
class Layout(Dialect):
    """The columns of a model's files, and how they are spelled. Its fields are saved."""

    inputs: list[str]
    kinds: list[str | None]  # None where the model has seen only blanks
    label: str | None = None
    time: str | None = None
    positive: str | None = None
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

    def open(self, path: Path, *others: str) -> Table:
        """Read the cells of a file that has the inputs and these other columns."""
        lists = [it.removeprefix(LENGTH) for it in self.conventions if it.startswith(LENGTH)]
        plain = [name for name in self.inputs if name.rpartition("[")[0] not in lists]
        table = read_table(path, [*plain, *lists, *others], self)
        table.conventions = self.conventions | table.conventions
        width, expected = len(table.columns), self.unnamed_columns
        lacks_only_label = width == expected - 1 and self.label == f"column{expected}"
        if expected and width not in (0, expected) and not lacks_only_label:
            raise ValueError(
                f"{path.name} has {counted(width, 'column')}, and the file for training had "
                f"{expected}. Without a header they cannot be matched: keep them all, in their "
                "order, with any value for the label."
            )
        for name in lists if len(table.lines) else ():
            table.columns[name] = table.columns[table.find(name)]
            spread(table, name)
        return table

    def read_inputs(self, table: Table) -> Any:
        """Return a DataFrame of the inputs or, for a sparse file, a matrix."""
        if self.sparse_names:
            return self._aligned(table)
        names = [table.find(name) for name in self.inputs]
        known = {name: kind for name, kind in zip(names, self.kinds, strict=True) if kind}
        frame = read_inputs(
            table, guess_kinds(table, names, known, chosen=True), {*self.stop_words}
        )
        return frame.set_axis(self.inputs, axis=1)

    def read_labels(self, table: Table, classes: Sequence[Any]) -> np.ndarray:
        """Return each row's label in the model's own spelling, or None."""
        name = table.find(self.label)
        gather_tags(table, name, self.inputs, has_tags=self.positive is not None)
        labels = read_labels(table, name, self.positive, whole=False)
        known = {meaning(label): label for label in classes}
        are_words = isinstance(classes[0], str)
        for row, label in enumerate(labels := labels.astype(object)):
            if label is None or (are_words and label in classes):  # ARFF tells a from A
                continue
            if (meant := meaning(label)) not in known:
                if isinstance(meant, str) and not are_words:
                    raise ValueError(
                        f"{table.where(row, name)}, but the model's labels are {listing(classes)}."
                    )
                known[meant] = clean(label) if are_words else meant
                table.notes.append(f"{quoted(label)} is a new class, beside {listing(classes)}.")
            labels[row] = known[meant]
        return labels

    def shrunk(self, matrix: Any) -> sparse.csr_matrix:
        return Scaler.dividing_by(np.array(self.sparse_sizes)).transform(matrix)

    def _aligned(self, table: Table) -> sparse.csr_matrix:
        if (matrix := read_matrix(table)) is None:
            raise ValueError("This model learned a sparse file, such as svmlight, and needs one.")
        cells = matrix.tocoo()
        columns = pd.Index(self.sparse_names).get_indexer(table.matrix_names)[cells.col]
        known, shape = columns >= 0, (matrix.shape[0], len(self.sparse_names))
        if not known.all():
            table.notes.append(
                f"Not used: {counted((~known).sum(), 'value')} in columns that the file for "
                "training did not have."
            )
        entries = cells.data[known], (cells.row[known], columns[known])
        return self.shrunk(sparse.csr_matrix(entries, shape))
