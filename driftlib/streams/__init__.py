"""Sources of batches: simulated scenarios, public data sets and your own files."""

from driftlib.streams.stream import Batch, Stream

__all__ = ["Batch", "Stream"]
