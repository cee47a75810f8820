"""A file of texts and their topics, read as a corpus."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from driftlib._utils.cells import clean, counted, key, quoted
from driftlib.own_data.files.formats import read_table
from driftlib.own_data.files.labels import gather_tags, meaning, tags_of
from driftlib.own_data.files.options import Dialect
from driftlib.streams.scenarios import Corpus


def read_corpus(path: Path, text: str, topic: str, **dialect: Any) -> tuple[Corpus, list[str]]:
    """Return the documents, and notes on what was left out.

    A text may list several topics in its cell, or have a row for each.
    """
    table = read_table(path, [text, topic], Dialect(**dialect))
    if not len(table.lines) or not table.columns:
        raise ValueError(f"{path.name} has no rows of data.")
    texts, topic = table.find_all([text]), table.find(topic)
    if topic in texts:
        raise ValueError(f"{quoted(topic)} cannot be both the text and the topic.")
    gather_tags(table, topic, texts, has_tags=True)

    topics_of: dict[str, set[str]] = defaultdict(set)
    blank = 0
    for cell, *parts in zip(*(table.column(name) for name in [topic, *texts]), strict=True):
        words = clean(" ".join(map(clean, parts)))
        tags = {topic_name(tag) for tag in tags_of(cell) if key(tag) not in table.blanks}
        if tags and key(words) not in table.blanks:
            topics_of[words] |= tags
        else:
            blank += 1
    if not topics_of:
        raise ValueError(f"No row of {path.name} has both a text and a topic.")
    if blank:
        table.notes.append(f"Left out {counted(blank, 'row')} without a text or a topic.")
    if repeats := len(table.lines) - blank - len(topics_of):
        table.notes.append(f"Merged {counted(repeats, 'row')} into earlier ones of the same text.")
    _check_separators(set().union(*topics_of.values()), topic)
    documents = sorted(topics_of)  # so that the order of the rows does not change the draws
    return Corpus(documents, [topics_of[words] for words in documents]), table.notes


def topic_name(spelling: Any) -> str:
    """Return one name for all spellings of a topic, such as Trade and trade, or 3 and 3.0."""
    return str(meaning(spelling))


def _check_separators(topics: set[str], column: str) -> None:
    for name in sorted(topics):
        words = name.split()
        if len(words) > 1 and all(word.isdigit() or topic_name(word) in topics for word in words):
            raise ValueError(
                f"{quoted(name)} in {quoted(column)} may be one topic or several. Put commas "
                "between topics, or join the words of one with a hyphen."
            )
