"""From texts to words, in any script, and from words to ltc vectors."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import accumulate, chain, compress, count, repeat
from typing import Any, Self

import numpy as np
import pyarrow as pa
import regex
from pyarrow.compute import utf8_split_whitespace
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftlib._utils.checks import check_choice, check_integer
from driftlib._utils.estimators import check_texts
from driftlib._utils.resources import DATA
from driftlib._utils.sharing import shared

# Scripts without spaces between words, and the lengths of the pieces that stand in for those.
# A Chinese character has a meaning by itself; a Thai letter has none.
_PIECES = {
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー]": (1, 2),
    r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]": (2, 3),
}
UNSPACED = regex.compile("|".join(_PIECES))
_RUNS = regex.compile("|".join(f"((?:{letter}\\p{{M}}*)+)" for letter in _PIECES))
_WORD = regex.compile(r"[^\W\d_]\w*")  # here \w has the marks and joiners of Hindi or Persian
_ASCII_WORD = re.compile(r"[A-Za-z]\w*", re.ASCII)  # the same, and quicker
_LONGEST_WORD = 8  # a longer run is a clause, and will hardly recur
EMOJI = regex.compile(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])(?![©®])\X")
_EMOJI_STYLE = regex.compile(r"[\p{Emoji_Modifier}\p{Variation_Selector}\u20e3]")


@dataclass(eq=False, repr=False)
class LtcVectorizer(TransformerMixin, BaseEstimator):
    """Turn texts into unit-length vectors of (1 + ln tf) · ln(N / df).

    tf counts a word in one text, and df the training texts that contain it, out of N. A word is a
    letter of any script followed by letters, marks, digits or underscores, in lower case. An emoji
    counts as a word too. Scripts without spaces are cut into overlapping pieces: of one and two
    characters for Chinese and Japanese, and of two and three for Thai, Lao, Khmer and Burmese. A
    text without a known word becomes a row of zeros.

    Parameters
    ----------
    min_count : int
        Words that occur less often in all training texts together are left out.
    stop_words : "english", collection of str, or None
        Words to leave out. "english" is NLTK's list.
    stemmer : str, callable or None
        A language of NLTK's Snowball stemmer, such as "english", or a function of one word.
    words_only : bool
        Leave out emoji and cut no word into pieces, as for texts that you have segmented yourself.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each word, in alphabetical order.
    idf_ : ndarray of shape (n_words,)

    Examples
    --------
    >>> texts = ["Oil prices fall", "Oil exports rise", "Rates rise"]
    >>> vectorizer = LtcVectorizer(min_count=2).fit(texts)
    >>> vectorizer.vocabulary_
    {'oil': 0, 'rise': 1}
    >>> vectorizer.transform(["The price of oil"]).toarray()
    array([[1., 0.]])
    """

    min_count: int = 3
    stop_words: Any = "english"
    stemmer: Any = None
    words_only: bool = False

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the vocabulary and the idf from the texts X."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        """Learn from the texts X and return their vectors."""
        seen = bags_of_words(X, self)
        if not seen.counts.shape[0]:
            raise ValueError("X is empty; pass at least one text.")
        frequent = seen.totals() >= self.min_count
        words = sorted(word for word, column in seen.columns.items() if frequent[column])
        columns = [seen.columns[word] for word in words]
        self.vocabulary_ = {word: column for column, word in enumerate(words)}
        self.idf_ = seen.idf(self.min_count)[columns]
        return ltc(seen.counts[:, columns].sorted_indices(), self.idf_)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """Return one sparse row per text."""
        check_is_fitted(self)
        return ltc(bags_of_words(X, self).in_columns(self.vocabulary_), self.idf_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the word of each column."""
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


@dataclass(frozen=True)
class WordCounts:
    """How often each word occurs in each text so far. Never changed in place."""

    columns: dict[str, int] = field(default_factory=dict)
    counts: sparse.csr_matrix = field(default_factory=lambda: sparse.csr_matrix((0, 0), dtype="i4"))

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> Self:
        """Count the items of each row. They get their columns in order of first appearance."""
        columns: dict[str, int] = defaultdict(count().__next__)
        indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(rows)), "i4")
        starts = np.fromiter(accumulate(map(len, rows), initial=0), int)
        entries = np.ones(len(indices), "i4"), indices, starts
        counts = sparse.csr_matrix(entries, (len(rows), len(columns)))
        counts.sum_duplicates()
        return cls(dict(columns), counts)

    def in_columns(self, columns: Mapping[str, int]) -> sparse.csr_matrix:
        """Return the counts in other columns, without the words that have none there."""
        own = self.counts
        indices = np.fromiter(map(columns.get, self.columns, repeat(-1)), np.int32)[own.indices]
        known = indices >= 0
        entries = own.data[known], indices[known], np.append(0, np.cumsum(known))[own.indptr]
        return sparse.csr_matrix(entries, (own.shape[0], len(columns))).sorted_indices()

    def extended(self, new: "WordCounts") -> "WordCounts":
        """Append texts. New words get new columns at the end."""
        columns = dict(self.columns)
        for word in new.columns:
            columns.setdefault(word, len(columns))
        old = self.counts
        widened = sparse.csr_matrix(
            (old.data, old.indices, old.indptr), shape=(old.shape[0], len(columns))
        )
        return WordCounts(columns, sparse.vstack([widened, new.in_columns(columns)], "csr"))

    def only(self, texts: np.ndarray) -> "WordCounts":
        """Keep these texts, and the words that they contain."""
        counts = self.counts[texts]
        used = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
        words = compress(self.columns, used.tolist())
        return WordCounts({word: column for column, word in enumerate(words)}, counts[:, used])

    def totals(self) -> np.ndarray:
        return np.bincount(self.counts.indices, self.counts.data, len(self.columns))

    def idf(self, min_count: int) -> np.ndarray:
        """Return ln(N / df) for each word, and 0 for those that are too rare."""
        df = np.bincount(self.counts.indices, minlength=len(self.columns))
        return np.where(self.totals() >= min_count, idf(self.counts.shape[0], df), 0.0)


def count_words(text: str) -> Counter[str]:
    """Count the words of a text, in lower case."""
    return Counter(chain.from_iterable(map(words_in, normalized(text).split())))


def bags_of_words(texts: Iterable[str], settings: LtcVectorizer) -> WordCounts:
    """Count the words of each text, with the stop words and the stemmer of a vectorizer."""
    check_integer("min_count", settings.min_count, minimum=1)
    stop_words, stem = _stop_words(settings.stop_words), _stem_function(settings.stemmer)
    if not any(checked := tuple(check_texts(texts))):  # as in a table without texts
        return WordCounts(counts=sparse.csr_matrix((len(checked), 0), dtype="i4"))

    def words_of(chunk: str) -> Sequence[str]:
        if chunk.isascii():
            return (chunk,) if chunk.isalpha() else _ASCII_WORD.findall(chunk)
        is_listed = chunk.isalpha() and chunk in stop_words  # its pieces would not be
        return () if is_listed else words_in(chunk, settings.words_only)

    def counted() -> WordCounts:
        # Most chunks between spaces recur, so only the distinct ones become Python strings.
        encoded = [normalized(text).encode(errors="replace") for text in checked]
        split = utf8_split_whitespace(pa.array(encoded, pa.large_string()))
        chunks, starts = split.flatten().dictionary_encode(), split.offsets.to_numpy()
        names, places = chunks.dictionary.to_pylist(), chunks.indices.to_numpy()
        # The order of the columns is part of a result: text by text, bare words before others.
        firsts = np.maximum.accumulate(places).searchsorted(np.arange(len(names), dtype="i4"))
        is_bare = np.fromiter(map(str.isalpha, names), bool)
        order = np.lexsort((~is_bare, starts.searchsorted(firsts, "right")))
        words = WordCounts.of([words_of(names[at]) for at in order.tolist()])
        kept = WordCounts.of([() if it in stop_words else (stem(it),) for it in words.columns])
        entries = np.ones(len(places), "i4"), places, starts
        marks = sparse.csr_matrix(entries, (len(checked), len(names)))
        counts = marks @ (words.counts @ kept.counts)[np.argsort(order)]
        counts.sort_indices()
        return WordCounts(kept.columns, counts)

    return shared(("bags", settings_key(settings), checked), counted)


def settings_key(settings: LtcVectorizer) -> str:
    """Return a string that is equal for vectorizers with the same parameters."""
    values = settings.min_count, settings.stop_words, settings.stemmer, settings.words_only
    # The repr of a long array of stop words would leave some out.
    return repr([value.tolist() if hasattr(value, "tolist") else value for value in values])


def ltc(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """Weight counts by (1 + ln tf) · idf and scale each row to unit length."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    vectors = sparse.csr_matrix((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)
    vectors.eliminate_zeros()
    return unit_rows(vectors)


def idf(n_texts: int, df: np.ndarray) -> np.ndarray:
    """Return ln(N / df), and 0 for a word that no text has."""
    return np.log(n_texts / np.maximum(df, 1)) * (df > 0)


def unit_rows(rows: Any) -> Any:
    """Scale each dense or CSR row to unit length. A row of zeros stays."""
    if not sparse.issparse(rows):
        return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None]
    sizes = np.diff(rows.indptr)
    squares = np.bincount(np.repeat(np.arange(len(sizes)), sizes), rows.data**2, len(sizes))
    values = rows.data / np.repeat(np.maximum(np.sqrt(squares), 1e-9), sizes)
    return sparse.csr_matrix((values, rows.indices, rows.indptr), rows.shape)


def _stop_words(setting: Any) -> frozenset[str]:
    if setting is None:
        return frozenset()
    if isinstance(setting, str) or not isinstance(setting, Iterable):
        if setting != "english":
            raise ValueError(
                f"stop_words must be 'english', a list of words or None, not {setting!r}."
            )
        return _english_stop_words()
    return frozenset(normalized(word) for word in check_texts(setting))


@cache
def _english_stop_words() -> frozenset[str]:
    return frozenset((DATA / "stopwords-english.txt").read_text(encoding="utf-8").split())


def _stem_function(setting: Any) -> Callable[[str], str]:
    if setting is None or callable(setting):
        return str if setting is None else setting
    return setting.stem if hasattr(setting, "stem") else _snowball(str(setting))


@cache
def _snowball(language: str) -> Callable[[str], str]:
    from nltk.stem import SnowballStemmer

    check_choice("stemmer", language, SnowballStemmer.languages)
    return lru_cache(maxsize=2**16)(SnowballStemmer(language).stem)


def normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def words_in(chunk: str, words_only: bool = False) -> Sequence[str]:
    """Return the words of what stands between two spaces."""
    if words_only or chunk.isascii():
        return (chunk,) if chunk.isalpha() else _WORD.findall(chunk)
    chunk = _EMOJI_STYLE.sub("", chunk)
    words = (chunk,) if chunk.isalpha() else _WORD.findall(EMOJI.sub(" ", chunk))
    return [piece for word in words for piece in _pieces(word)] + EMOJI.findall(chunk)


def _pieces(word: str) -> list[str]:
    pieces: list[str] = []
    end = 0
    for run in _RUNS.finditer(word):
        pieces += _WORD.findall(word[end : run.start()])
        letters, sizes = regex.findall(r".\p{M}*", run[0]), [*_PIECES.values()][run.lastindex - 1]
        for size in sizes:
            pieces += ["".join(letters[at : at + size]) for at in range(len(letters) - size + 1)]
        if len(letters) not in sizes and len(letters) <= _LONGEST_WORD:
            pieces.append(run[0])
        end = run.end()
    return [*pieces, *_WORD.findall(word[end:])] if end else [word]
