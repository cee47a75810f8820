"""Tell a file's format, and hand it to the parser for that format."""

import io
import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from driftlib.streams.files import limits
from driftlib.streams.files.arff import read_arff
from driftlib.streams.files.delimited import read_delimited
from driftlib.streams.files.json_rows import read_json
from driftlib.streams.files.source import decode, unpack
from driftlib.streams.files.table import Table, from_frame

_SVMLIGHT_ROW = re.compile(r"[-+\d.,eE]*+(\s++(qid|\d++):[-+\w.]++)++\s*")


def read_table(
    path: Path,
    wanted: Collection[str] = (),
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    sheet: str | None = None,
) -> Table:
    """Read a file's cells. The ``wanted`` column names help to find the header and the sheet."""
    data, suffix = unpack(path)
    if data.startswith(b"PAR1"):
        return _read_parquet(data, wanted)
    if data.startswith(b"PK\x03\x04"):
        from driftlib.streams.files.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(data, wanted, header, sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(
            f"{path.name} is an old or password-protected Excel file. Save it as xlsx or CSV."
        )
    notes: list[str] = []
    text = decode(data, encoding, notes)
    del data
    if fence := re.match(r"\s*```\w*(?=\n)", text):  # pasted from Markdown
        text = text[fence.end() :].rstrip().removesuffix("```")
    start = [line.strip() for line in text[:200_000].split("\n")]
    start = [line for line in start if line and not line.startswith(("#", "%", "//"))] or [""]
    if suffix == ".arff" or start[0].lower().startswith("@relation"):
        table = read_arff(text, wanted)
    elif suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\[$|(\[\s*)?\{\s*("|$)', start[0]):
        table = read_json(text, wanted, sheet)
    elif suffix in (".svm", ".svmlight", ".libsvm") or any(
        _SVMLIGHT_ROW.fullmatch(" " * (":" in line.split()[0]) + line.partition("#")[0])
        for line in start[:5]
        if line and suffix not in (".csv", ".tsv")
    ):
        table = _read_svmlight(text)
    else:
        table = read_delimited(text, wanted, separator, header)
    table.notes[:0] = notes
    return table


def _read_parquet(data: bytes, wanted: Collection[str]) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        pieces, size = [], 0
        for piece in file.iter_batches(256):  # a repeated value is stored, and declared, only once
            pieces.append(piece)
            size += piece.nbytes
            limits.check_bytes(size)
        whole = pyarrow.Table.from_batches(pieces, file.schema_arrow)
        while any(pyarrow.types.is_struct(column.type) for column in whole.schema):
            whole = whole.flatten()
        return from_frame(whole.to_pandas(), wanted)
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"The Parquet file is damaged or cut off ({error}).") from error


def _read_svmlight(text: str) -> Table:
    from sklearn.datasets import load_svmlight_file

    limits.check_shape(text.count("\n"))
    limits.check_sparse(0, text.count(":"))
    try:
        matrix, labels = load_svmlight_file(
            io.BytesIO(text.encode()), multilabel=True, zero_based=True
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"This is not valid svmlight ({error}). A row is LABEL INDEX:VALUE INDEX:VALUE ..."
        ) from error
    limits.check_sparse(matrix.shape[1], matrix.nnz)
    first = int(matrix.nnz > 0 and matrix.indices.min() > 0)  # most files count from 1
    if all(len(tags) <= 1 for tags in labels):
        labels = [tags[0] if tags else None for tags in labels]
    return Table(
        {"label": pd.Series(labels, dtype=object)},
        np.arange(1, len(labels) + 1),
        matrix=matrix[:, first:],
        matrix_names=[f"feature {index}" for index in range(first, matrix.shape[1])],
    )
