"""Sources of batches: simulated scenarios, public data sets and your own files."""

from driftlib.streams.corpus import Corpus, reuters
from driftlib.streams.datasets import dataset
from driftlib.streams.files import FileStream, read_stream
from driftlib.streams.hyperplanes import HyperplaneStream, hyperplane
from driftlib.streams.scenarios import Scenario, TopicStream, scenario
from driftlib.streams.stream import Batch, Stream

__all__ = [
    "Batch",
    "Corpus",
    "FileStream",
    "HyperplaneStream",
    "Scenario",
    "Stream",
    "TopicStream",
    "dataset",
    "hyperplane",
    "read_stream",
    "reuters",
    "scenario",
]
