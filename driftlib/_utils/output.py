"""Writing results: files that are always whole, and CSV that runs no formula in a spreadsheet."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def replace_file(path: Path, fill: Callable[[BinaryIO], object]) -> None:
    """Fill a draft beside ``path``, move it there, and clear the drafts of killed saves."""
    path = path.resolve()  # replace the file behind a link, not the link
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}; create it first.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file.")
    prefix = f".{path.name[:50]}."  # the draft's name, too, must fit in 255 bytes
    # A running save of this path looks like a killed one, so it may lose its draft and start over.
    # Only a save that is done clears drafts, so two cannot keep each other from finishing.
    while not _moved(path.with_name(f"{prefix}{secrets.token_hex(8)}.part"), path, fill):
        pass
    for draft in path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 16}.part"):
        with suppress(OSError):  # already gone, or not ours to remove
            draft.unlink()


def _moved(draft: Path, path: Path, fill: Callable[[BinaryIO], object]) -> bool:
    """Return False if the draft was cleared before it could be moved."""
    file = draft.open("xb")
    try:
        with file:
            if path.exists():
                shutil.copymode(path, draft)
            fill(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except FileNotFoundError:
        if draft.exists():
            raise
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True


def _defuse(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def to_csv(frame: pd.DataFrame) -> str:
    """Return the columns of `frame` as CSV, with a quote before text that reads as a formula."""
    header = [_defuse(name) for name in frame.columns]
    return frame.astype(object).map(_defuse).to_csv(index=False, header=header, lineterminator="\n")
