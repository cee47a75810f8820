"""From a text to its words, in any script."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np
import regex

# Scripts without spaces between words, and the lengths of the pieces that stand in for those.
# A Chinese character has a meaning by itself; a Thai letter has none.
_PIECES = {
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー]": (1, 2),
    r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]": (2, 3),
}
UNSPACED = regex.compile("|".join(_PIECES))
_RUNS = regex.compile("|".join(f"((?:{letter}\\p{{M}}*)+)" for letter in _PIECES))
_LONGEST_WORD = 8  # a longer run is a clause, and will hardly recur
EMOJI = regex.compile(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])(?![©®])\X")
_EMOJI_STYLE = regex.compile(r"[\p{Emoji_Modifier}\p{Variation_Selector}\u20e3]")


def normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def words_in(chunk: str, words_only: bool = False) -> Sequence[str]:
    """Return the words of what stands between two spaces."""
    if words_only or chunk.isascii():
        # The tokeniser is slow, and a run of letters between spaces is a word already.
        return (chunk,) if chunk.isalpha() else _tokenizer()(chunk)
    chunk = _EMOJI_STYLE.sub("", chunk)
    words = (chunk,) if chunk.isalpha() else _tokenizer()(EMOJI.sub(" ", chunk))
    return [piece for word in words for piece in _pieces(word)] + EMOJI.findall(chunk)


def _pieces(word: str) -> list[str]:
    pieces: list[str] = []
    end = 0
    for run in _RUNS.finditer(word):
        pieces += _tokenizer()(word[end : run.start()])
        letters, sizes = regex.findall(r".\p{M}*", run[0]), [*_PIECES.values()][run.lastindex - 1]
        for size in sizes:
            pieces += ["".join(letters[at : at + size]) for at in range(len(letters) - size + 1)]
        if len(letters) not in sizes and len(letters) <= _LONGEST_WORD:
            pieces.append(run[0])
        end = run.end()
    return [*pieces, *_tokenizer()(word[end:])] if end else [word]


@cache
def _tokenizer() -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer  # importing nltk takes seconds

    # \w lacks the combining marks and joiners that Hindi, Thai or Persian have inside words.
    marks = [code for code in range(0x300, 0x1F000) if unicodedata.category(chr(code))[0] == "M"]
    runs = np.split(marks, np.flatnonzero(np.diff(marks) > 1) + 1)
    ranges = "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
    tokenizer = RegexpTokenizer(rf"[^\W\d_][\w\u200c\u200d{ranges}]*")
    return lru_cache(maxsize=2**16)(tokenizer.tokenize)
