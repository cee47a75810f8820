"""Files as people save them, read as streams."""

from typing import TYPE_CHECKING

from driftlib._lazy import on_first_use

if TYPE_CHECKING:
    from driftlib.streams.files.reader import FileStream, read_stream

__all__ = ["FileStream", "read_stream"]

__getattr__, __dir__ = on_first_use(__name__, dict.fromkeys(__all__, "reader"))
