"""Documents with topics, and a simulated reader whose interest in them changes."""

import lzma
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np

from driftlib._utils.checks import check_choice, check_integer, check_number
from driftlib._utils.estimators import check_texts
from driftlib._utils.resources import DATA
from driftlib.streams.stream import Stream

# Reuters topics in place of the paper's five TREC topics: 2,608 stories in all.
_TOPIC_SIZES = {"trade": 400, "acq": 842, "crude": 500, "money-fx": 616, "interest": 250}

_LEAST_WORDS = 3  # that a thinned document keeps

# The relevance of the first topic in each batch (Figure 4). The second topic has the rest.
_SCHEDULES = {
    "A": [1.0] * 10 + [0.0] * 10,
    "B": [1.0] * 8 + [0.8, 0.6, 0.4, 0.2] + [0.0] * 8,
    "C": [1.0] * 9 + [0.0] * 2 + [1.0] * 9,
}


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


class TopicStream(Stream):
    """A stream drawn from a :class:`Scenario`. Labels are 1 for relevant and 0 for not.

    Attributes
    ----------
    topics : list of ndarray
        The true topic of each row of each batch. No learner is told them.
    relevance : dict
        For every topic, its probability of being relevant in each batch.
    """

    topics: list[np.ndarray]
    relevance: dict[Any, np.ndarray]

    def floor(self) -> np.ndarray:
        """Return the error of an ideal batch learner on each batch from the second on.

        It knows every true topic, and the reader's interest in the batch before. It marks the
        topics that were then more often relevant than not.
        """
        errors = []
        for t in range(1, len(self)):
            marked = np.array([self.relevance[topic][t - 1] > 0.5 for topic in self.topics[t]])
            errors.append(np.mean(marked != self[t].y))
        return np.array(errors)


@dataclass
class Scenario:
    """Which topics interest a reader in which batch (section 5.1).

    Identical texts count once. A document about two topics of ``relevance`` is left out, as its
    label would be unclear; any other goes to its first topic in the order of ``sizes``. Each
    topic is spread as evenly as possible over batches of one size, and the remainder is left out.

    Parameters
    ----------
    relevance : dict
        For a topic, the probability in each batch that one of its documents is relevant.
    sizes : dict
        How many documents to draw of each topic, including those that are never relevant.
        By default, 2,608 Reuters stories of five topics.
    corpus : Corpus, optional
        By default the embedded Reuters stories, without the few whose text is only a date.
    name : str
    keep_words : float
        Each document keeps this share of its words, drawn at random, and at least three. Fewer
        words make the topics harder to tell apart. The documents and their labels stay the same.

    Examples
    --------
    >>> oil_then_grain = Scenario(
    ...     relevance={"crude": [1, 1, 0, 0], "grain": [0, 0.5, 1, 1]},
    ...     sizes={"crude": 100, "grain": 100, "earn": 200},
    ... )
    >>> stream = oil_then_grain.stream(seed=0)
    >>> stream, stream.changes
    (<Stream 'scenario': 400 rows in 4 batches>, (1, 2))
    """

    relevance: Mapping[Any, Sequence[float]]
    sizes: Mapping[Any, int] = field(default_factory=lambda: dict(_TOPIC_SIZES))
    corpus: Corpus | None = None
    name: str = "scenario"
    keep_words: float = 1.0

    @classmethod
    def from_paper(
        cls,
        name: str,
        corpus: Corpus | None = None,
        interests: Sequence[Any] = ("trade", "acq"),
        keep_words: float = 1.0,
    ) -> "Scenario":
        """Return scenario "A" (a shift), "B" (a slow drift) or "C" (a shift and a return).

        The reader's interest moves between the two ``interests``. Of a ``corpus``, a run has every
        document or, if it has more than the paper's 2,608, that many in its topics' proportions.
        """
        check_choice("scenario", name, _SCHEDULES)
        if isinstance(interests, str) or len(interests) != 2 or interests[0] == interests[1]:
            raise ValueError(f"interests must be two different topics, not {interests!r}.")
        first = _SCHEDULES[name]
        relevance = {interests[0]: list(first), interests[1]: [1 - share for share in first]}
        sizes = _TOPIC_SIZES if corpus is None else _paper_sizes(corpus, interests, len(first))
        return cls(relevance, dict(sizes), corpus, name, keep_words)

    def stream(self, seed: int = 0) -> TopicStream:
        """Draw one run. With one seed, scenarios that differ only in schedule share texts."""
        check_integer("seed", seed, minimum=0)
        check_number("keep_words", self.keep_words, above=0, maximum=1)
        relevance, n_batches = self._schedules()
        rng = np.random.default_rng(seed)
        texts, topics = self._sample(rng)
        if len(texts) < n_batches:
            raise ValueError(f"{len(texts)} documents cannot fill {n_batches} batches.")
        if self.keep_words < 1:
            own_rng = np.random.default_rng([seed, 1])  # so that all other draws stay as they are
            texts[:] = [_thinned(text, self.keep_words, own_rng) for text in texts]
        kept = np.sort(rng.permutation(len(texts))[len(texts) % n_batches :])
        batches, batch_topics = [], []
        for t, first in enumerate(rng.permutation(n_batches)):
            # Rows are sorted by topic, so dealing them out in turn spreads each topic evenly.
            rows = rng.permutation(kept[first::n_batches])
            chance = np.array([relevance[topic][t] for topic in topics[rows]])
            batches.append((texts[rows], (rng.random(len(rows)) < chance).astype(int)))
            batch_topics.append(topics[rows])
        moved = np.diff(np.array(list(relevance.values())), axis=1).any(axis=0)
        stream = TopicStream(batches, np.flatnonzero(moved) + 1, self.name)
        stream.topics, stream.relevance = batch_topics, relevance
        return stream

    def _schedules(self) -> tuple[dict[Any, np.ndarray], int]:
        given = {topic: np.array(shares, dtype=float) for topic, shares in self.relevance.items()}
        shapes = {shares.shape for shares in given.values()}
        if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
            raise ValueError("relevance must give its topics one probability per batch each.")
        for topic, shares in given.items():
            if topic not in self.sizes:
                raise ValueError(f"Topic {topic!r} has a relevance; add it to sizes as well.")
            if not ((shares >= 0) & (shares <= 1)).all():
                raise ValueError(f"The relevance of {topic!r} must lie between 0 and 1.")
        return {topic: given.get(topic, np.zeros(shape)) for topic in self.sizes}, shape[0]

    def _sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        wanted = tuple(self.sizes), frozenset(self.relevance)
        pools = _reuters_pools(*wanted) if self.corpus is None else _pools(self.corpus, *wanted)
        texts, topics = [], []
        for topic, size in self.sizes.items():
            check_integer(f"The size of {topic!r}", size, minimum=1)
            if size > len(pools[topic]):
                raise ValueError(
                    f"The corpus has {len(pools[topic])} usable documents about {topic!r}, "
                    f"but sizes asks for {size}."
                )
            texts += [pools[topic][i] for i in rng.choice(len(pools[topic]), size, replace=False)]
            topics += [topic] * size
        return np.array(texts, dtype=object), np.array(topics, dtype=object)


def _thinned(text: str, share: float, rng: np.random.Generator) -> str:
    words = text.split()
    kept = rng.permutation(len(words))[: max(_LEAST_WORDS, round(share * len(words)))]
    return " ".join([words[at] for at in sorted(kept.tolist())])


def _paper_sizes(corpus: Corpus, interests: Sequence[Any], n_batches: int) -> dict[Any, int]:
    counts = Counter(topic for tags in corpus.topics for topic in tags)
    common = sorted(counts, key=lambda topic: (-counts[topic], str(topic)))
    for topic in interests:
        if topic not in counts:
            known = ", ".join(f"{each!r:.40}" for each in common[:12])
            raise ValueError(f"No document is about {topic!r}. The commonest topics are {known}.")
    topics = tuple(dict.fromkeys([*interests, *common]))
    ends = np.cumsum([len(pool) for pool in _pools(corpus, topics, frozenset(interests)).values()])
    most = sum(_TOPIC_SIZES.values())
    ends = ends * most // max(most, ends[-1])
    sizes = dict(zip(topics, np.diff(ends, prepend=0).tolist(), strict=True))
    for topic in interests:
        if sizes[topic] < n_batches:
            raise ValueError(
                f"Only {sizes[topic]} of a run's {ends[-1]:,} documents would be about {topic!r} "
                f"and not the other interest. It needs {n_batches}, one for each batch."
            )
    return {topic: size for topic, size in sizes.items() if size}


def _pools(corpus: Corpus, topics: tuple, of_interest: frozenset) -> dict[Any, list[str]]:
    """Return the texts that can be drawn for each topic."""
    pools: dict[Any, list[str]] = {topic: [] for topic in topics}
    seen = set()
    for text, tags in zip(corpus.texts, corpus.topics, strict=True):
        own = [topic for topic in topics if topic in tags]
        if own and text not in seen and len(of_interest.intersection(tags)) < 2:
            seen.add(text)
            pools[own[0]].append(text)
    return pools


@lru_cache(maxsize=8)
def _reuters_pools(topics: tuple, of_interest: frozenset) -> dict[Any, list[str]]:
    # A bare date becomes a row of zeros, and at C = 1000 one such row pins the intercept at ±1.
    stories = reuters()
    kept = [row for row, text in enumerate(stories.texts) if len(text.split(maxsplit=2)) > 2]
    corpus = Corpus(stories.texts[kept], [stories.topics[row] for row in kept])
    return _pools(corpus, topics, of_interest)


def scenario(name: str, seed: int = 0, keep_words: float = 1.0) -> TopicStream:
    """Draw one run of the paper's scenario "A", "B" or "C" from the Reuters stories.

    Each story keeps the share ``keep_words`` of its words, and at least three.

    Examples
    --------
    >>> stream = scenario("C", seed=0)
    >>> stream, stream.changes
    (<Stream 'C': 2600 rows in 20 batches>, (9, 11))
    """
    return Scenario.from_paper(name, keep_words=keep_words).stream(seed)
