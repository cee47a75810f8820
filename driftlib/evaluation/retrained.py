"""The rival that any learner of drift must beat: a plain model, trained anew on all history."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils import Tags

from driftlib._rows import schema
from driftlib._rows.containers import indexable, n_rows, stacked
from driftlib._utils.estimators import Classifier, all_or_nothing, check_labels, is_text


@dataclass(eq=False, repr=False)
class Retrained(Classifier):
    """scikit-learn's usual model for the data, trained anew on all rows so far.

    Numbers and categories get histogram boosting of 40 trees. Texts get TF-IDF and
    ``LinearSVC(C=0.5)``, with any standardised numbers and one-hot categories beside them.
    A sparse matrix goes to that SVM as it is.

    Parameters
    ----------
    columns : dict, optional
        The kinds of a DataFrame's columns, as for :class:`~driftlib.DriftClassifier`.
    growth : float
        Train anew only once the rows have grown by this share. Above 0, the time for a stream
        grows with its length, and not with the square of that.
    """

    columns: Mapping[str, str] | None = None
    growth: float = 0.0

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Add a batch to the history, and train on all of it."""
        X = _as_table(X)
        self._batches_: list = [*getattr(self, "_batches_", ()), (X, check_labels(y, n_rows(X)))]
        if sum(len(y) for _, y in self._batches_) < (1 + self.growth) * getattr(self, "rows_", 0):
            return self
        X, y = map(stacked, zip(*self._batches_, strict=True))
        self._kinds_ = {} if sparse.issparse(X) else schema.kinds_of(X, self.columns)
        inputs = self._inputs(X)
        model = _usual_model(inputs) if len(np.unique(y)) > 1 else DummyClassifier()
        self.model_ = model.fit(inputs, y)
        self.classes_, self.rows_, self._batches_ = model.classes_, len(y), [(X, y)]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each text or row."""
        return self.model_.predict(self._inputs(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability. The SVM's, a softmax of its scores, only rank."""
        if hasattr(self.model_, "predict_proba"):
            return self.model_.predict_proba(self._inputs(X))
        scores = self.model_.decision_function(self._inputs(X))
        return softmax(np.c_[-scores, scores] if scores.ndim == 1 else scores, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _inputs(self, X: Any) -> Any:
        """Return a sparse matrix as it is, or else the numbers, the categories and one text."""
        if sparse.issparse(X := _as_table(X)):
            return X
        numbers, categories, texts = (
            schema.select(X, schema.named(self._kinds_, kind))
            for kind in ("number", "category", "text")
        )
        inputs = pd.DataFrame(schema.numbers(numbers).toarray()).add_prefix("number ")
        for name, column in categories.items():
            codes, values = schema.categories(name, column)
            inputs[f"category {name}"] = np.array(values, dtype=object)[codes]
        return inputs.assign(text=schema.joined_texts(texts))


def _as_table(X: Any) -> Any:
    if is_text(X := indexable(X)):
        return pd.DataFrame({"text": [[text] for text in X]})  # lists always count as text
    return X if sparse.issparse(X) else pd.DataFrame(X)


def _usual_model(inputs: Any) -> Any:
    svm = LinearSVC(C=0.5, dual=False)  # the dual converges slowly on numbers beside words
    if sparse.issparse(inputs):
        return svm
    numbers = list(inputs.filter(regex="^number").dropna(axis=1, how="all"))
    categories = list(inputs.filter(regex="^category"))
    if any(re.search(r"\w\w", text) for text in inputs["text"]):  # TF-IDF refuses to find no word
        encoder = make_column_transformer(
            (TfidfVectorizer(), "text"),
            (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore"), categories),
        )
        return make_pipeline(encoder, svm)
    if not numbers and not categories:
        return DummyClassifier()
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, max_categories=255)
    trees = HistGradientBoostingClassifier(
        max_iter=40,
        l2_regularization=1.0,  # without it, boosting diverges on rare classes
        categorical_features=list(range(len(categories))) or None,
        early_stopping=False,
        random_state=0,
    )
    return make_pipeline(
        make_column_transformer((codes, categories), ("passthrough", numbers)), trees
    )
