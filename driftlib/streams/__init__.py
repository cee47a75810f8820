"""Sources of batches: simulated scenarios, public data sets and your own files."""

from typing import TYPE_CHECKING

from driftlib._lazy import on_first_use

if TYPE_CHECKING:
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

_HOMES = {
    "Batch": "stream",
    "Corpus": "corpus",
    "FileStream": "files",
    "HyperplaneStream": "hyperplanes",
    "Scenario": "scenarios",
    "Stream": "stream",
    "TopicStream": "scenarios",
    "dataset": "datasets",
    "hyperplane": "hyperplanes",
    "read_stream": "files",
    "reuters": "corpus",
    "scenario": "scenarios",
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)
