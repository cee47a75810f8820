"""The container: a zip archive of one JSON document and the NumPy arrays that it refers to."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

import driftlib
from driftlib._utils.output import replace_file

FORMAT = "driftlib model"
VERSION = 3
MAX_BYTES = 8_000_000_000

_DOCUMENT = "model.json"


def write(model: dict[str, Any], path: Path, sources: Sequence[Path] = ()) -> None:
    """Write a model's record. It must have no dict whose only key is "array"."""
    arrays: dict[str, np.ndarray] = {}

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = f"{len(arrays)}.npy"
        arrays[name] = value
        return {"array": name}

    header = {"format": FORMAT, "version": VERSION, "written_by": driftlib.__version__}
    document = json.dumps(header | {"model": model}, default=refer, indent=1)
    if len(document) + sum(array.nbytes for array in arrays.values()) > 0.99 * MAX_BYTES:
        raise ValueError(f"The model is beyond the limit of {MAX_BYTES:,} bytes; use pickle.")

    def fill(file: BinaryIO) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(_DOCUMENT, "w", force_zip64=True) as member:
                member.write(document.encode())
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    npy.write_array(member, array, allow_pickle=False)

    replace_file(path, fill, sources)


def read(path: Path) -> tuple[dict[str, Any], int]:
    """Return the model's record, with its arrays in place, and the version of its format."""
    with path.open("rb") as file:
        start = file.read(30 + len(_DOCUMENT))
        if start.startswith(b"\x80"):
            raise ValueError(f"{path} is a pickle, not a driftlib model. Open it with pickle.")
        foreign = ValueError(
            f"{path} is not a driftlib model; only files from save() can be loaded."
        )
        if not b"PK\x03\x04".startswith(start[:4]):
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                if _DOCUMENT not in archive.namelist():
                    raise foreign
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_BYTES:,} bytes, the limit.")
                document = json.loads(archive.read(_DOCUMENT))
                if not isinstance(document, dict) or document.get("format") != FORMAT:
                    raise foreign
                if document["version"] > VERSION:
                    raise ValueError(
                        f"{path} has format version {document['version']}, and this release reads "
                        f"up to version {VERSION}. Upgrade driftlib."
                    )
                return _with_arrays(document["model"], archive), document["version"]
        except _DAMAGE as error:
            raise damaged(path, error) from error


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, json.JSONDecodeError, UnicodeError, EOFError, OSError),
    *(KeyError, TypeError, RuntimeError, MemoryError),
)


def damaged(path: Path, cause: Exception) -> ValueError:
    return ValueError(f"{path} is cut off or damaged ({cause}). Copy or save it again.")


def _with_arrays(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_with_arrays(item, archive) for item in node]
    if not isinstance(node, dict):
        return node
    if set(node) != {"array"}:
        return {name: _with_arrays(item, archive) for name, item in node.items()}
    with archive.open(node["array"]) as member:
        try:
            array = npy.read_array(member, allow_pickle=False)
        except Exception as error:  # a damaged header fails in many ways
            raise zipfile.BadZipFile(error) from error
        if member.read(1):  # reaching the end also verifies the checksum
            raise zipfile.BadZipFile("an array is longer than it declares")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
