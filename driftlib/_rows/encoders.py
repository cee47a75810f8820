"""From what a learner is given to numbers, categories and words."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_array

from driftlib._rows import schema
from driftlib._rows.containers import n_rows, take
from driftlib._rows.phrases import phrases_of
from driftlib._rows.scaler import FOR_SVM
from driftlib._rows.store import NewRows, Rows, Store
from driftlib._utils.cells import listing
from driftlib._utils.estimators import check_matrix, check_texts, is_text
from driftlib._utils.inspection import learns
from driftlib._utils.sharing import digest, shared
from driftlib.text import LtcVectorizer, WordCounts, bags_of_words, settings_key


class Encoder:
    """Reads every X of one learner as it read the first. Never changed in place."""

    def encode(self, learner: Any, X: Any) -> NewRows:
        raise NotImplementedError

    def no_rows(self, like: NewRows) -> Rows:
        """Return a place for such rows."""
        return Rows(numbers=sparse.csr_matrix((0, like.n_numbers)), usual=FOR_SVM)

    def taught(self, X: Any) -> Self:
        """Return the encoder for a batch that is about to be learned."""
        return self

    def refitted(self, learner: Any, store: Store, X: Any) -> tuple[Self, Store]:
        """Return the encoder for a store that has just got the rows X, and that re-encoded."""
        return self, store

    def number_names(self) -> list[str] | None:
        return None


@dataclass(frozen=True)
class Matrix(Encoder):
    def encode(self, learner: Any, X: Any) -> NewRows:
        return NewRows.of_matrix(check_matrix(learner, X, reset=False))


@dataclass(frozen=True)
class Texts(Encoder):
    settings: LtcVectorizer

    def encode(self, learner: Any, X: Any) -> NewRows:
        if not (texts := check_texts(X)):
            raise ValueError("X is empty; pass at least one text.")
        settings = settings_key(self.settings)

        def encoded() -> NewRows:
            words = bags_of_words(texts, self.settings)
            return NewRows(len(texts), digest(texts, settings), words=words)

        rows = shared(("texts", settings, *texts), encoded)
        return _with_phrases(rows, learner, texts, self.settings)

    def no_rows(self, like: NewRows) -> Rows:
        return Rows(words=WordCounts(), min_count=self.settings.min_count)


@dataclass(frozen=True)
class Frames(Encoder):
    """A DataFrame, whose columns are found by name."""

    kinds: dict[str, str]
    numeric: list[str]  # with the columns that began blank, as they may turn out to be numbers
    settings: LtcVectorizer
    scaled: bool = True  # not in some models that were saved

    @classmethod
    def of(cls, frame: pd.DataFrame, declared: Any, settings: LtcVectorizer) -> Self:
        kinds = schema.kinds_of(frame, declared)
        if set(kinds.values()) <= {"ignore"}:
            raise ValueError("X has no column to learn from.")
        return cls(kinds, schema.named(kinds, "number", "blank"), settings)

    def named(self, *kinds: str) -> list[str]:
        return schema.named(self.kinds, *kinds)

    def taught(self, X: Any) -> Self:
        if not self._goes_by_name(X):
            return self
        needed = self.named("text", "number", "category", "blank")
        used = {*schema.positions(X, needed)}
        new = [name for at, name in enumerate(X.columns) if at not in used]
        if new := [name for name in new if str(name) not in self.kinds]:
            raise ValueError(
                f"The first batch had no column {listing(new)}. Drop it, or fit afresh with it; it "
                "may be blank in the older rows."
            )
        blank = schema.select(X, self.named("blank"))
        return replace(self, kinds=self.kinds | {n: schema.kind_of(c) for n, c in blank.items()})

    def encode(self, learner: Any, X: Any) -> NewRows:
        frame = self._as_frame(learner, X)
        if not len(frame):
            raise ValueError("X is empty; pass at least one row.")
        frame = schema.select(frame, self.named("text", "number", "category", "blank"))
        numbers = schema.select(frame, self.named("number"))
        has_blanks = numbers.shape[1] < len(self.numeric)
        matrix = schema.numbers(numbers.reindex(columns=self.numeric) if has_blanks else numbers)
        found = [schema.categories(name, frame[name]) for name in self.named("category")]
        rows = zip(*(np.array(names, dtype=object)[codes] for codes, names in found), strict=True)
        categories = WordCounts.of([*rows] or [()] * len(frame))
        texts = schema.joined_texts(schema.select(frame, self.named("text")))
        key = digest(
            matrix, categories.counts, [*categories.columns], texts, settings_key(self.settings)
        )
        new = NewRows(len(frame), key, matrix, categories, bags_of_words(texts, self.settings))
        return _with_phrases(new, learner, texts, self.settings)

    def no_rows(self, like: NewRows) -> Rows:
        return Rows(
            numbers=sparse.csr_matrix((0, len(self.numeric))),
            categories=WordCounts() if self.named("category", "blank") else None,
            words=WordCounts() if self.named("text", "blank") else None,
            min_count=self.settings.min_count,
            scaled=self.scaled,
        )

    def number_names(self) -> list[str] | None:
        return None if self._is_numbered_matrix else self.numeric

    @property
    def _is_numbered_matrix(self) -> bool:
        return all(name.isdigit() and kind == "number" for name, kind in self.kinds.items())

    def _goes_by_name(self, X: Any) -> bool:
        """Columns that had only numbers for names go by position, unless X has those numbers."""
        if not isinstance(X, pd.DataFrame):
            return False
        return not self._is_numbered_matrix or {*self.kinds} <= {*map(str, X.columns)}

    def _as_frame(self, learner: Any, X: Any) -> pd.DataFrame:
        if self._goes_by_name(X):
            return X
        used = self.named("text", "number", "category", "blank")
        if used == self.named("text") and is_text(X):  # the texts are joined anyway
            return pd.DataFrame(dict.fromkeys(used, "") | {used[0]: check_texts(X)}, dtype=object)
        if list(self.kinds) == self.named("number"):
            matrix = check_matrix(learner, X, reset=False)
            return pd.DataFrame(matrix.toarray() if sparse.issparse(X) else matrix, columns=used)
        raise ValueError(f"X must be a DataFrame with the columns {listing(used, 40)}.")


@dataclass(frozen=True)
class Transformed(Encoder):
    """The user's transformer. One that learns is fitted anew to the remembered rows."""

    transformer: Any
    inputs: list[Any] | None  # the columns that it was fitted to, if they had names
    keeps_learning: bool = False

    def encode(self, learner: Any, X: Any) -> NewRows:
        if self.inputs is not None and isinstance(X, pd.DataFrame):
            X = schema.select(X, self.inputs)
        output = self.transformer.transform(X)
        matrix = check_array(output, accept_sparse="csr", dtype=float, input_name="encoder output")
        if matrix.shape[0] != n_rows(X):
            raise ValueError(f"The encoder turned {n_rows(X)} rows into {matrix.shape[0]}.")
        rows = NewRows.of_matrix(matrix)
        return rows.with_raw(X) if self.keeps_learning else rows

    def refitted(self, learner: Any, store: Store, X: Any) -> tuple[Self, Store]:
        if not self.keeps_learning:
            return self, store
        raw, labeled = store.rows.raw, np.flatnonzero(store.weights)
        fitted = clone(self.transformer).fit(take(raw, labeled), store.labels[labeled])
        new = replace(self, transformer=fitted)
        # A costly encoder that learns nothing, such as an embedding, must not read all rows again.
        if digest(new.encode(learner, X).numbers) == digest(self.encode(learner, X).numbers):
            return self, store
        rows = new.encode(learner, raw)
        return new, replace(store, rows=replace(store.rows, numbers=rows.numbers, key=rows.key))

    def number_names(self) -> list[str] | None:
        try:
            return [str(name) for name in self.transformer.get_feature_names_out()]
        except AttributeError:  # a Pipeline has the method even if one of its steps does not
            return None


def _with_phrases(rows: NewRows, learner: Any, texts: list[str], settings: Any) -> NewRows:
    if not learner._reads_phrases:
        return rows
    return rows._replace(phrases=shared(("phrases", rows.key), lambda: phrases_of(texts, settings)))


def first_encoder(learner: Any, X: Any, y: np.ndarray) -> Encoder:
    """Choose the encoder for a learner's first batch."""
    settings = clone(learner.vectorizer or LtcVectorizer(), safe=False)
    if type(settings) is not LtcVectorizer:  # only its settings are used, and none of its methods
        raise ValueError(
            f"vectorizer must be a plain LtcVectorizer or None, not {settings!r}. "
            "Pass any other transformer as encoder=."
        )
    is_frame = isinstance(X, pd.DataFrame)
    if learner.encoder is not None:
        if not hasattr(learner.encoder, "transform"):
            raise ValueError(
                f"encoder must be a scikit-learn transformer, not {learner.encoder!r}. "
                "FunctionTransformer makes one of a function."
            )
        if learner.columns is not None or learner.vectorizer is not None:
            raise ValueError("An encoder does all the encoding; leave out columns and vectorizer.")
        if type(learner.encoder) is LtcVectorizer:  # this way the model can be saved
            return Texts(clone(learner.encoder))
        fitted, inputs = clone(learner.encoder).fit(X, y), list(X.columns) if is_frame else None
        return Transformed(fitted, inputs, learns(learner.encoder))
    if is_frame:
        return Frames.of(X, learner.columns, settings)
    if learner.columns is not None:
        raise ValueError("columns= names the columns of a DataFrame, but X is not one.")
    if is_text(X):
        return Texts(settings)
    check_matrix(learner, X, reset=True)
    return Matrix()
