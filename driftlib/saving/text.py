"""Records of vocabularies and of remembered batches."""

from typing import Any

import numpy as np

from driftlib.saving import parameters
from driftlib.saving.fields import Record, numbers, read_rows, read_words, require, write_rows
from driftlib.strategies.archive import Archive
from driftlib.text import LtcVectorizer, WordCounts


def write_vectorizer(model: LtcVectorizer) -> Record:
    return {"words": list(model.vocabulary_), "idf": model.idf_}


def read_vectorizer(model: LtcVectorizer, record: Record) -> None:
    model.vocabulary_ = read_words(record["words"])
    model.idf_ = numbers(record["idf"], len(model.vocabulary_))


def write_examples(rows: Any, settings: LtcVectorizer | None) -> Record:
    """Store texts as word counts with the settings that made them, and numbers as a matrix."""
    if not isinstance(rows, WordCounts):
        return {"rows": write_rows(rows)}
    return {
        "words": list(rows.columns),
        "word_counts": write_rows(rows.counts),
        "text_settings": parameters.write_all(settings),
    }


def read_examples(record: Record, n_columns: int | None) -> tuple[Any, LtcVectorizer | None]:
    if "words" not in record:
        return read_rows(record["rows"], n_columns), None
    words = read_words(record["words"])
    rows = WordCounts(words, read_rows(record["word_counts"], len(words)))
    return rows, parameters.construct(LtcVectorizer, record["text_settings"])


def write_batches(archive: Archive) -> Record:
    return write_examples(archive.rows, archive.vectorizer) | {"sizes": list(archive.sizes)}


def read_batches(record: Record, n_columns: int | None) -> Archive:
    rows, settings = read_examples(record, n_columns)
    sizes = numbers(record["sizes"], None, dtype=np.int64)
    n_rows = (rows.counts if isinstance(rows, WordCounts) else rows).shape[0]
    require(sizes.sum() == n_rows and (sizes > 0).all(), "the batch sizes")
    return Archive(rows, settings, tuple(sizes.tolist()))


def width(archive: Archive) -> int:
    rows = archive.rows
    return len(rows.columns) if isinstance(rows, WordCounts) else rows.shape[1]
