"""All that a text says, as hash codes: its words, pairs of words and runs of four characters.

Unlike the paper's words, these keep stop words, numbers, signs and some of the order. Saved models
hold the codes, so the recipe cannot change.
"""

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
import regex
from scipy import sparse

from driftlib.text import UNSPACED, LtcVectorizer, normalized

N_CODES = 2**31 - 1  # a prime, and so many that two phrases hardly ever share one

_MOST_CHARACTERS = 2000  # of a text; in a longer one, a single phrase counts for next to nothing
_SPELLED_CHARACTERS = 300  # runs of characters help a short text, and drown a long one's words
_RUN = 4
_TEXTS_AT_ONCE = 5000  # bounds the memory
_STANDS_ALONE = regex.compile(rf"[^\w\s]|{UNSPACED.pattern}")


def phrases_of(texts: Sequence[str], settings: LtcVectorizer) -> sparse.csr_matrix:
    """Return a row per text, with a mark at each code. Only listed stop words are left out."""
    if not any(texts):
        return sparse.csr_matrix((len(texts), N_CODES), dtype=bool)
    listed = () if isinstance(settings.stop_words, str | None) else settings.stop_words
    unwanted = {*map(_folded, listed)}

    def words(text: str) -> list[str]:
        found = _STANDS_ALONE.sub(r" \g<0> ", _folded(text[:_MOST_CHARACTERS])).split()
        return [word for word in found if word not in unwanted] if unwanted else found

    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    return sparse.vstack(
        [_marked([*map(words, texts[at : at + _TEXTS_AT_ONCE])]) for at in starts], "csr"
    )


def code_of(name: str) -> int:
    return crc32(name.encode(errors="surrogatepass")) % N_CODES


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a code for each ordered pair of codes."""
    return ((first + 1) * 1_103_515_245 + second) % N_CODES


def _folded(text: str) -> str:
    """In Turkish, the capital of i has a dot, and I is that of a letter without one."""
    return normalized(text).casefold().replace("i\u0307", "i").replace("\u0131", "i")


def _marked(texts: list[list[str]]) -> sparse.csr_matrix:
    # An empty word, whose code is 0, stands between texts. Its pairs mark their starts and ends.
    words = np.fromiter(map(code_of, chain(*(["", *text] for text in texts), [""])), np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(text) + 1 for text in texts])

    spelled = np.array([f" {' '.join(text)} " for text in texts], f"U{_SPELLED_CHARACTERS}")
    letters = spelled.view(np.uint32).reshape(len(texts), -1)
    rows, starts = np.nonzero(letters[:, _RUN - 1 :])
    runs = np.zeros(len(rows), np.int64)
    for offset in range(_RUN):
        runs = combined(runs, letters[rows, starts + offset])

    first, second = words[:-1], words[1:]
    is_word, is_pair = first > 0, first + second > 0
    codes = np.concatenate([first[is_word], combined(first, second)[is_pair], runs])
    rows = np.concatenate([owners[is_word], owners[is_pair], rows])
    return sparse.csr_matrix((np.ones(len(codes), bool), (rows, codes)), (len(texts), N_CODES))
