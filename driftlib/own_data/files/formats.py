"""From a path to a table: unpack the file, tell its format, and hand it to that format's parser."""

import codecs
import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from xopen import xopen

from driftlib.own_data.files import limits
from driftlib.own_data.files.arff import read_arff
from driftlib.own_data.files.cells import option
from driftlib.own_data.files.delimited import read_delimited
from driftlib.own_data.files.json_rows import read_json
from driftlib.own_data.files.table import Table, from_frame

_SVMLIGHT_ROW = re.compile(r"[-+\d.,eE]*+(\s++(qid|\d++):[-+\w.]++)++\s*")

_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_BOMS = {  # UTF-32 first: its mark starts with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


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
        from driftlib.own_data.files.workbooks import read_workbook  # openpyxl is slow to import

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


def unpack(path: Path) -> tuple[bytes, str]:
    """Return the file's uncompressed content, and the suffix that tells its format."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name one file.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    limits.check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        data = _read_limited(file)
    name = path.stem if path.suffix.lower() in _PACKED_SUFFIXES else path.name
    try:
        if data.startswith(b"PK\x03\x04"):
            data, name = _unzip(data)
        else:
            # Given a name, xopen would trust its suffix; given threads, it would start programs.
            with io.BytesIO(data) as raw, xopen(raw, "rb", threads=0) as unpacked:
                data = data if unpacked is raw else _read_limited(unpacked)
        if data.startswith(b"PK\x03\x04"):  # a workbook, perhaps inside another archive
            data, name = _unzip(data)
    except (ValueError, MemoryError):
        raise
    except Exception as e:  # each decompressor has its own, and xopen picks them by platform
        raise ValueError(f"{path.name} cannot be unpacked ({e}). Save or copy it again.") from e
    return data, Path(name).suffix.lower()


def _read_limited(file: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(1 << 22):
        content.write(chunk)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _unzip(data: bytes) -> tuple[bytes, str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "[Content_Types].xml" in names:
            return data, "workbook.xlsx"
        if "content.xml" in names:
            raise ValueError("OpenDocument files cannot be read. Save the sheet as xlsx or CSV.")
        # macOS adds hidden files to the archives that it makes.
        names = [n for n in names if not n.endswith("/") and not Path(n).name.startswith(".")]
        if len(names) != 1:
            raise ValueError(f"The zip archive holds {len(names)} files. Unpack it and name one.")
        with archive.open(names[0]) as member:
            return _read_limited(member), names[0]


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """Return the text with ``\\n`` for line ends, and without byte-order mark or NULs."""
    chosen = encoding or _unicode_encoding(data)
    try:
        text = data.decode(chosen)
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}. Try cp1252 or utf-8.") from None
    except UnicodeDecodeError as error:
        if encoding or chosen != "utf-8" or not _looks_western(data):
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(
                f"Line {line} is not {chosen} text. Save the file as UTF-8, or name its encoding, "
                f"as in {option('encoding', 'cp1251')}."
            ) from None
        text = data.decode("cp1252")
        notes.append(f"Read as Windows-1252; if that is wrong, pass {option('encoding')}.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").lstrip("\ufeff")


def _unicode_encoding(data: bytes) -> str:
    for mark, encoding in _BOMS.items():
        if data.startswith(mark):
            return encoding
    start = data[:400]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _looks_western(data: bytes) -> bool:
    """Western text has lone accents; other scripts, and damaged UTF-8, have runs of high bytes."""
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):  # not in Windows-1252
        return False
    runs = re.findall(rb"[\x80-\xff]+", data[:10_000_000])
    foreign = sum(len(run) > 3 or bool(run.decode("utf-8", "ignore")) for run in runs)
    return foreign <= len(runs) / 10
