"""Collections of documents with topics, and the embedded Reuters collection."""

import lzma
from collections.abc import Iterable
from functools import cache

import numpy as np

from driftlib._utils.resources import DATA
from driftlib._utils.validation import check_texts


class Corpus:
    """Documents and the topics that they are about.

    Parameters
    ----------
    texts : sequence of str
    topics : sequence
        For each text, one topic or a list of topics.
    ids : sequence, optional
        A name for each text; its position by default.

    Examples
    --------
    >>> corpus = Corpus(["Oil falls", "Bank buys oil firm"], ["crude", ["acq", "crude"]])
    >>> corpus.about("acq")
    array([False,  True])
    """

    def __init__(self, texts: Iterable[str], topics: Iterable, ids: Iterable | None = None):
        self.texts = np.array(check_texts(texts), dtype=object)
        self.topics = tuple(
            frozenset(tags if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags])
            for tags in topics
        )
        self.ids = np.arange(len(self.texts)) if ids is None else np.array(list(ids))
        if not len(self.texts) == len(self.topics) == len(self.ids):
            raise ValueError("texts, topics and ids need one entry per document each.")

    def about(self, topic: object) -> np.ndarray:
        """Return a mask of the documents that have this topic."""
        return np.array([topic in tags for tags in self.topics], dtype=bool)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Corpus: {len(self)} documents>"


@cache
def reuters() -> Corpus:
    """Return the Reuters-21578 ApteMod stories in id order, which is nearly chronological.

    Only word counts ship with driftlib, so each text lists its story's words alphabetically. The
    collection is for research use only.
    """
    ids, topics, texts = [], [], []
    with lzma.open(DATA / "reuters-counts.tsv.xz", "rt", encoding="utf-8") as lines:
        for line in lines:
            story, tags, counts = line.rstrip("\n").split("\t")
            ids.append(int(story))
            topics.append(tags.split(","))
            texts.append(" ".join([_spelled(w) if ":" in w else w for w in counts.split()]))
    corpus = Corpus(texts, topics, ids)
    corpus.texts.flags.writeable = corpus.ids.flags.writeable = False  # all callers share it
    return corpus


def _spelled(entry: str) -> str:
    word, count = entry.split(":")
    return " ".join([word] * int(count))
