"""Writing results: files that are always whole, and CSV that runs no formula in a spreadsheet."""

import glob
import os
import re
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_PAUSES = (0.1, 0.3, 1, 2)  # seconds; Windows cannot replace a file while a reader has it open


def replace_file(
    path: Path, fill: Callable[[BinaryIO], object], sources: Sequence[Path] = ()
) -> None:
    """Fill a draft beside ``path``, move it there, and clear the drafts of killed saves.

    Nobody may read the file who may not read all the ``sources`` of its content.
    """
    path = path.resolve()  # replace the file behind a link, not the link
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}; create it first.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file.")
    prefix = f".{path.name[:50]}."  # the draft's name, too, must fit in 255 bytes
    # A running save of this path looks like a killed one, so it may lose its draft and start over.
    # Only a save that is done clears drafts, so two cannot keep each other from finishing.
    try:
        while not _moved(path.with_name(f"{prefix}{token_hex(8)}.part"), path, fill, sources):
            pass
    except OSError as error:  # which names the draft, or on a full disk nothing
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    for draft in path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 16}.part"):
        with suppress(OSError):  # already gone, or not ours to remove
            draft.unlink()


def _moved(
    draft: Path, path: Path, fill: Callable[[BinaryIO], object], sources: Sequence[Path]
) -> bool:
    """Return False if the draft was cleared before it could be moved."""
    file = draft.open("xb")
    try:
        with file:
            draft.chmod(_mode(path if path.exists() else draft, draft, sources))
            fill(file)
            file.flush()
            os.fsync(file.fileno())
        for pause in _PAUSES:
            with suppress(PermissionError):
                return bool(draft.replace(path))
            time.sleep(pause)
        return bool(draft.replace(path))
    except FileNotFoundError:
        if draft.exists():
            raise
        return False
    finally:
        draft.unlink(missing_ok=True)


def _mode(like: Path, draft: Path, sources: Sequence[Path]) -> int:
    mode = stat.S_IMODE(like.stat().st_mode)
    for source in (each.stat() for each in sources if each.is_file()):
        if not source.st_mode & stat.S_IROTH:
            is_shared = source.st_mode & stat.S_IRGRP and source.st_gid == draft.stat().st_gid
            mode &= 0o770 if is_shared else 0o700
    return mode


def _defuse(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def unguarded(cell: Any) -> Any:
    """Take off the quote that :func:`to_csv` puts before a formula, but not one of a pair."""
    is_guarded = isinstance(cell, str) and cell == _defuse(cell[1:]) and not cell.endswith("'")
    return cell[1:] if is_guarded else cell


def to_csv(frame: pd.DataFrame) -> str:
    """Return the columns of `frame` as CSV, with a quote before text that reads as a formula."""
    header = [_defuse(name) for name in frame.columns]
    return frame.astype(object).map(_defuse).to_csv(index=False, header=header, lineterminator="\n")
