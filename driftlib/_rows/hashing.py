"""Text for learners that need a fixed number of columns."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from driftlib._utils.sharing import shared
from driftlib.text import LtcVectorizer, bags_of_words, idf, ltc

_COLUMNS = 2**16


class HashedLtc:
    """ltc vectors in hashed columns, with the idf of the texts learned so far."""

    def __init__(self) -> None:
        self._n_texts = 0
        self._df = np.zeros(_COLUMNS)

    def learn(self, texts: np.ndarray) -> None:
        self._n_texts += len(texts)
        self._df += np.bincount(_counts(texts).indices, minlength=_COLUMNS)

    def transform(self, texts: np.ndarray) -> sparse.csr_matrix:
        # One more text than there are, or a first batch of one text would be all zeros.
        return ltc(_counts(texts), idf(self._n_texts + 1, self._df))


def _counts(texts: np.ndarray) -> sparse.csr_matrix:
    def hashed() -> sparse.csr_matrix:
        words = bags_of_words(texts, LtcVectorizer())
        hasher = FeatureHasher(_COLUMNS, input_type="string", alternate_sign=False)
        # The hasher refuses an empty list, so it gets one more word than there are.
        columns = hasher.transform([[word] for word in [*words.columns, "x"]])[:-1]
        return (words.counts @ columns).sorted_indices()

    return shared(("hashed", tuple(texts)), hashed)
