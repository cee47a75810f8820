"""All that a text says, as hash codes: its words, pairs of words and runs of four characters.

Unlike the paper's words, these keep stop words, numbers, signs and some of the order. Saved models
hold the codes, so the recipe cannot change.
"""

from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import numpy as np
import regex
from scipy import sparse

from driftlib._utils.compiled import compiled
from driftlib.text import UNSPACED, LtcVectorizer, normalized

N_CODES = 2**31 - 1  # a prime, and so many that two phrases hardly ever share one

_MOST_CHARACTERS = 2000  # of a text; in a longer one, a single phrase counts for next to nothing
_SPELLED_CHARACTERS = 300  # runs of characters help a short text, and drown a long one's words
_RUN = 4
_TEXTS_AT_ONCE = 1000  # bounds the memory
_STANDS_ALONE = regex.compile(rf"[^\w\s]|{UNSPACED.pattern}")
_FACTOR = 1_103_515_245
_POWERS = np.array([pow(_FACTOR, power, N_CODES) for power in range(_RUN + 1)])
_BLANK_RUN = _POWERS[1:].sum()  # what combined() adds to a run, whatever its letters
_SPACE, _LETTER, _ALONE = range(3)
# The table of zlib's CRC-32, which a kernel cannot call.
_CRC_STEPS = np.array([crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)])


def phrases_of(texts: Sequence[str], settings: LtcVectorizer) -> sparse.csr_matrix:
    """Return a row per text, with a mark at each code. Only listed stop words are left out."""
    if not any(texts):
        return sparse.csr_matrix((len(texts), N_CODES), dtype=bool)
    listed = () if isinstance(settings.stop_words, str | None) else settings.stop_words
    unwanted = {*map(_folded, listed)}

    def wanted(text: str) -> str:
        text = _folded(text[:_MOST_CHARACTERS])
        if not unwanted:
            return text
        words = _STANDS_ALONE.sub(r" \g<0> ", text).split()
        return " ".join(word for word in words if word not in unwanted)

    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    return sparse.vstack(
        [_marked([*map(wanted, texts[at : at + _TEXTS_AT_ONCE])]) for at in starts], "csr"
    )


def code_of(name: str) -> int:
    return crc32(name.encode(errors="surrogatepass")) % N_CODES


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a code for each ordered pair of codes."""
    return ((first + 1) * _FACTOR + second) % N_CODES


def _folded(text: str) -> str:
    """In Turkish, the capital of i has a dot, and I is that of a letter without one."""
    return normalized(text).casefold().replace("i\u0307", "i").replace("\u0131", "i")


def _marked(texts: list[str]) -> sparse.csr_matrix:
    joined = "".join(texts)
    letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
    utf8 = np.frombuffer(joined.encode("utf-8", "surrogatepass"), np.uint8)
    points = [*range(128), *np.unique(letters[letters > 127]).tolist()]
    kinds = np.zeros(points[-1] + 1, np.int8)
    kinds[points] = [_kind(chr(point)) for point in points]
    codes, starts = _codes(letters, utf8, kinds, np.cumsum([0, *map(len, texts)]))
    for start, end in pairwise(starts.tolist()):
        codes[start:end].sort()  # many times quicker than SciPy's sort, or numba's
    marks = sparse.csr_matrix((np.ones(len(codes), bool), codes, starts), (len(texts), N_CODES))
    marks.sum_duplicates()
    return marks


def _kind(letter: str) -> int:
    return _SPACE if letter.isspace() else _ALONE if _STANDS_ALONE.match(letter) else _LETTER


@compiled()
def _codes(letters: np.ndarray, utf8: np.ndarray, kinds: np.ndarray, edges: np.ndarray) -> tuple:
    """Return the codes of all texts, and where those of each start.

    They are the :func:`code_of` each word, and the :func:`combined` codes of each pair of words and
    of each run of letters. A word of code 0 stands before and after a text, and marks its ends.
    """
    codes = np.empty(2 * len(letters) + len(edges) * _SPELLED_CHARACTERS, np.int32)
    starts, n, byte = np.zeros(len(edges), np.int64), 0, 0
    spelled = np.empty(2 * np.diff(edges).max() + 1, np.int64)  # the words, between single spaces
    for text in range(len(edges) - 1):
        spelled[0], length, before, crc, end = ord(" "), 1, 0, 0xFFFFFFFF, edges[text + 1]
        for at in range(edges[text], end):
            letter, kind, first = letters[at], kinds[letters[at]], byte
            byte += 1 + (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000)
            if kind == _SPACE:
                continue
            for each in range(first, byte):
                crc = _CRC_STEPS[(crc ^ utf8[each]) & 255] ^ (crc >> 8)
            spelled[length], length = letter, length + 1
            if kind == _ALONE or at + 1 == end or kinds[letters[at + 1]] != _LETTER:
                word, crc = (crc ^ 0xFFFFFFFF) % N_CODES, 0xFFFFFFFF
                spelled[length], length = ord(" "), length + 1
                codes[n], n = word, n + (word > 0)
                codes[n], n = _combined(before, word), n + (before + word > 0)
                before = word
        codes[n], n = _combined(before, 0), n + (before > 0)
        for at in range(min(length, _SPELLED_CHARACTERS) - _RUN + 1):
            run = _BLANK_RUN  # as combined() letter by letter, but with a single division
            for offset in range(_RUN):
                run += spelled[at + offset] * _POWERS[_RUN - 1 - offset]
            codes[n], n = run % N_CODES, n + (spelled[at + _RUN - 1] > 0)
        starts[text + 1] = n
    return codes[:n], starts


_combined = compiled(inline="always")(combined)
