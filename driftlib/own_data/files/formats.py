"""From a path to a table: unpack the file, tell its format, and hand it to that format's parser."""

import io
import os
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np
import pandas as pd
from xopen import xopen

from driftlib.own_data.files.arff import read_arff
from driftlib.own_data.files.delimited import read_delimited
from driftlib.own_data.files.json_rows import read_json
from driftlib.own_data.files.options import Dialect, option
from driftlib.own_data.files.table import Table, check_size, from_frame

_SVMLIGHT_ROW = re.compile(r"([-+\d.,eE]++\s++)?((qid|\d++):[-+\w.]++\s*+)++(#.*)?")

_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
# With more candidates, a file with a few accents or pound signs is often taken for another script.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949"),
)
_GARBLED = re.compile(r"[a-zà-ÿ]{1,9}[³¹¿¾][a-zà-ÿ]{1,9}")  # Polish letters, read as Western ones


def read_table(source: Any, wanted: Collection[str], dialect: Dialect) -> Table:
    """Read the cells of a file or DataFrame. ``wanted`` columns help to find header and sheet."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, wanted)
    elif isinstance(source, str | os.PathLike):
        table = _read_file(Path(source).expanduser(), wanted, dialect)
    else:
        raise ValueError(f"source must be a path or a DataFrame, not a {type(source).__name__}.")
    table.dialect = dialect
    return table


def _read_file(path: Path, wanted: Collection[str], dialect: Dialect) -> Table:
    data, suffix = unpack(path)
    if data.startswith(b"PAR1"):
        return _read_parquet(data, wanted)
    if data.startswith(b"PK\x03\x04"):
        from driftlib.own_data.files.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(data, wanted, dialect.header, dialect.sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(
            f"{path.name} is an old or password-protected Excel file. Save it as xlsx or CSV."
        )
    notes: list[str] = []
    text = decode(data, dialect.encoding, notes)
    del data
    if fence := re.match(r"\s*```\w*(?=\n)", text):  # pasted from Markdown
        text = text[fence.end() :].rstrip().removesuffix("```")
    start = [line.strip() for line in text[:200_000].split("\n")]
    start = [line for line in start if line and not line.startswith(("#", "%", "//"))] or [""]
    if suffix == ".arff" or start[0].lower().startswith("@relation"):
        table = read_arff(text, wanted, dialect)
    elif suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\[$|(\[\s*)?\{\s*("|$)', start[0]):
        table = read_json(text, wanted, dialect.sheet)
    elif suffix in (".svm", ".svmlight", ".libsvm") or (
        suffix not in (".csv", ".tsv") and any(map(_SVMLIGHT_ROW.fullmatch, start[:5]))
    ):
        table = _read_svmlight(text)
    else:
        table = read_delimited(text, wanted, dialect.separator, dialect.header)
    if table.matrix is not None and (wrong := ~np.isfinite(table.matrix.data)).any():
        notes.append(f"Missing or infinite numbers count as 0; there are {wrong.sum():,}.")
        table.matrix.data[wrong] = 0
    table.notes[:0] = notes
    return table


def _read_parquet(data: bytes, wanted: Collection[str]) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        n_rows = file.metadata.num_rows
        check_size(rows=n_rows, cells=n_rows * file.metadata.num_columns)
        pieces, size = [], 0
        for piece in file.iter_batches(256):  # a repeated value is stored, and declared, only once
            pieces.append(piece)
            size += piece.nbytes
            check_size(n_bytes=size)
        whole = pyarrow.Table.from_batches(pieces, file.schema_arrow)
        while any(pyarrow.types.is_struct(column.type) for column in whole.schema):
            whole = whole.flatten()
        return from_frame(whole.to_pandas(), wanted)
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"The Parquet file is damaged or cut off ({error}).") from error


def _read_svmlight(text: str) -> Table:
    from sklearn.datasets import load_svmlight_file

    check_size(rows=text.count("\n"), cells=text.count(":"))
    try:
        matrix, labels = load_svmlight_file(
            io.BytesIO(text.encode()), multilabel=True, zero_based=True
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"This is not valid svmlight ({error}). A row is LABEL INDEX:VALUE INDEX:VALUE ..."
        ) from error
    check_size(sparse_columns=matrix.shape[1])
    first = int(matrix.nnz > 0 and matrix.indices.min() > 0)  # most files count from 1
    if all(len(tags) <= 1 for tags in labels):
        labels = [tags[0] if tags else None for tags in labels]
    return Table(
        {"label": pd.Series(labels, dtype=object)},
        np.arange(1, len(labels) + 1),
        matrix=matrix[:, first:],
        matrix_names=[f"feature {index}" for index in range(first, matrix.shape[1])],
    )


def unpack(path: Path) -> tuple[bytes, str]:
    """Return the file's uncompressed content, and the suffix that tells its format."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name one file.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    with path.open("rb") as file:
        data = _read_limited(file)
    name = path.stem if path.suffix.lower() in _PACKED_SUFFIXES else path.name
    try:
        # Given a name, xopen would trust its suffix; given threads, it would start programs.
        with io.BytesIO(data) as raw, xopen(raw, "rb", threads=0) as unpacked:
            data = data if unpacked is raw else _read_limited(unpacked)
        for _ in range(2):  # a workbook is an archive too, and may be inside another
            data, name = _unzip(data) if data.startswith(b"PK\x03\x04") else (data, name)
    except (ValueError, MemoryError):
        raise
    except Exception as e:  # each decompressor has its own, and xopen picks them by platform
        raise ValueError(f"{path.name} cannot be unpacked ({e}). Save or copy it again.") from e
    return data, Path(name).suffix.lower()


def _read_limited(file: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(1 << 22):
        content.write(chunk)
        check_size(n_bytes=content.tell())
    return content.getvalue()


def _unzip(data: bytes) -> tuple[bytes, str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(n_bytes=sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "[Content_Types].xml" in names:
            return data, "workbook.xlsx"
        if "content.xml" in names:
            raise ValueError("OpenDocument files cannot be read. Save the sheet as xlsx or CSV.")
        # macOS adds hidden files to the archives that it makes.
        names = [n for n in names if not n.endswith("/") and not Path(n).name.startswith(".")]
        if len(names) != 1:
            raise ValueError(f"The zip archive holds {len(names)} files. Unpack it and name one.")
        return archive.read(names[0]), names[0]


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """Return the text with ``\\n`` for line ends, and without byte-order mark or NULs."""
    if not (chosen := encoding):
        guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        chosen = guess["encoding"] or "utf-8"
    try:
        text = data.decode(chosen)
    except (LookupError, UnicodeError) as error:
        raise ValueError(
            f"The file cannot be read as {chosen} ({error}). Save it as UTF-8, or name its "
            f"encoding, as in {option('encoding', 'cp1251')}."
        ) from None
    if not encoding and not chosen.lower().startswith(("utf", "ascii")):
        if len(garbled := _GARBLED.findall(text)) > 0.1 * len(re.findall(r"[^\0-\x7f]", text)):
            raise ValueError(
                f"Read as {chosen}, the file has words such as {garbled[0]!r}. Save it as UTF-8, "
                f"or name its encoding, as in {option('encoding', 'cp1250')} for Polish."
            )
        notes.append(f"Read as {chosen}; if that is wrong, pass {option('encoding')}.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").lstrip("\ufeff")
