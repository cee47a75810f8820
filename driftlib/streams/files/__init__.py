"""Files as people save them, read as streams."""

from driftlib.streams.files.reader import FileStream, read_stream

__all__ = ["FileStream", "read_stream"]
