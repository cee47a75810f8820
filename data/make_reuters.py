"""Remake reuters-counts.tsv.xz and stopwords-english.txt from NLTK's data.

    python -m nltk.downloader reuters stopwords
    python data/make_reuters.py

NLTK also looks in the folder that NLTK_DATA names.
"""

import lzma
from html import unescape
from pathlib import Path

from nltk.corpus import reuters, stopwords

from driftlib.text import count_words

HERE = Path(__file__).parent


def story_id(file: str) -> int:
    return int(file.split("/")[1])


def story_line(file: str) -> str:
    counts = count_words(unescape(reuters.raw(file)))
    # Alphabetical order, so that the story cannot be read back.
    words = (word if n == 1 else f"{word}:{n}" for word, n in sorted(counts.items()))
    return f"{story_id(file)}\t{','.join(reuters.categories(file))}\t{' '.join(words)}\n"


if __name__ == "__main__":
    lines = [story_line(file) for file in sorted(reuters.fileids(), key=story_id)]
    (HERE / "reuters-counts.tsv.xz").write_bytes(lzma.compress("".join(lines).encode(), preset=9))
    (HERE / "stopwords-english.txt").write_text("\n".join(stopwords.words("english")) + "\n")
