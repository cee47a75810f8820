"""The paper's strategies around any scikit-learn classifier."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from driftlib._rows import schema
from driftlib._rows.containers import indexable
from driftlib._rows.encoders import Encoder
from driftlib._rows.scaler import FOR_DISTANCES
from driftlib._rows.store import NewRows
from driftlib._utils.cells import clean, listing
from driftlib._utils.checks import check_integer
from driftlib._utils.estimators import Classifier, check_texts, is_text
from driftlib._utils.inspection import scores_by_class, takes_counts
from driftlib.learners.base import StrategyLearner
from driftlib.learners.cross_validation import ValidatedHistory, wants_dense, without_blanks


@dataclass(eq=False, repr=False)
class _Wrapper:
    estimator: Any  # before the strategy


@dataclass(eq=False, repr=False, kw_only=True)
class DriftAdapter(Classifier, StrategyLearner, _Wrapper):
    """After each batch, let a strategy weight the past batches, and train any classifier on them.

    It is :class:`DriftSVM` with your classifier for the SVM. The ξα estimate exists only for SVMs,
    so weights are judged by cross-validation: each fold of the newest batch is predicted by a
    classifier that was trained on the other folds and on the weighted past.

    Parameters
    ----------
    estimator : classifier
        It gets the vectors that :class:`DriftSVM` would, dense if it needs that. A matrix is also
        standardised if its columns' spreads differ over fourfold, but naive Bayes gets counts as
        they are. A Pipeline that starts with a text vectoriser or a ColumnTransformer gets the rows
        as they came. If it takes no ``sample_weight``, a weight of 0.3 times the largest keeps an
        evenly spread 30% of the rows. Give it a ``random_state`` to make the results repeatable.
    strategy : str or Strategy
        A name in :data:`driftlib.strategies.STRATEGIES`, or an instance.
    n_folds : int
        Each set of weights that a strategy tries costs up to this many fits.
    max_batches, vectorizer, columns, encoder, batch_size
        As for :class:`DriftSVM`.

    Attributes
    ----------
    estimator_ : classifier
        The copy that predicts. If the chosen rows have one class, a ``DummyClassifier`` of it.
    batch_weights_ : ndarray
        One weight per batch, oldest first; 0 for one without labels, or beyond ``max_batches``.
    classes_ : ndarray

    Examples
    --------
    The label says whether a point is inside a circle, which grows after three batches.

    >>> from sklearn.svm import SVC
    >>> rng, model = np.random.default_rng(0), DriftAdapter(SVC())
    >>> for radius in [0.5, 0.5, 0.5, 0.9, 0.9]:
    ...     X = rng.uniform(-1, 1, (200, 2))
    ...     model = model.partial_fit(X, np.hypot(*X.T) < radius)
    >>> model.batch_weights_
    array([0., 0., 0., 1., 1.])
    """

    n_folds: int = 5

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each row."""
        rows = self._rows(X)
        return np.asarray(self.estimator_.predict(rows), dtype=self.classes_.dtype)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column for each of ``classes_``; 0 for a class that the chosen rows lack."""
        rows = self._rows(X)
        return self._for_all_classes(self.estimator_.predict_proba(rows), 0.0)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the estimator's scores. A class that the chosen rows lack scores lowest."""
        rows = self._rows(X)
        if not isinstance(self.estimator_, DummyClassifier):
            scores = scores_by_class(self.estimator_, rows)
            if len(self.estimator_.classes_) == len(self.classes_):
                return scores
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        else:
            scores = self.estimator_.predict_proba(rows)
        scores = self._for_all_classes(scores, scores.min(axis=1, keepdims=True) - 1)
        if len(self.classes_) == 1:
            return -scores[:, 0]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if _is_classifier(self.estimator):
            own = get_tags(self.estimator)
            tags.classifier_tags.multi_class = own.classifier_tags.multi_class
            tags.classifier_tags.poor_score = own.classifier_tags.poor_score
        return tags

    def takes_columns(self) -> bool:
        return super().takes_columns() and not encodes_itself(self.estimator)

    def _check_settings(self) -> None:
        check_integer("n_folds", self.n_folds, minimum=2)
        if not _is_classifier(self.estimator):
            raise ValueError(
                f"estimator must be a classifier such as SVC(), not {self.estimator!r}."
            )

    def _refit(self, X: Any, order: np.ndarray) -> None:
        part = self._store_
        if isinstance(self._encoder_, Raw):
            rows = part.rows.raw
            if rows.ndim == 1:
                part = without_blanks(part, part.rows.blank(len(rows)))
        else:
            scaling: Any = {"usual": part.rows.usual and FOR_DISTANCES}
            if takes_counts(self.estimator):
                scaling = {"usual": None, "scaled": False}
            self._store_ = part = replace(part, rows=replace(part.rows, key=b"", **scaling))
            rows = part.rows.vectors()
            # Most words are too rare to have a value. A matrix keeps its columns in their places.
            self._used_ = np.unique(rows.indices) if part.rows.words else slice(None)
            self._dense_ = wants_dense(self.estimator, rows[:, self._used_])
            if part.rows.words:
                part = without_blanks(part, np.diff(rows.indptr) == 0)
            rows = self._shaped(rows)
        history_of = partial(ValidatedHistory, self.estimator, rows, self.classes_, self.n_folds)
        self.batch_weights_, fit = self._choose(part, history_of)
        self.estimator_ = fit.model

    def _first_encoder(self, X: Any, labels: np.ndarray) -> Encoder:
        if not encodes_itself(self.estimator):
            return super()._first_encoder(X, labels)
        if any(given is not None for given in (self.columns, self.vectorizer, self.encoder)):
            raise ValueError(
                "The estimator does its own encoding; leave out columns, vectorizer and encoder."
            )
        return Raw.of(X)

    def _rows(self, X: Any) -> Any:
        """Return X as the estimator takes it."""
        check_is_fitted(self)
        if isinstance(self._encoder_, Raw):
            return self._encoder_.rows(indexable(X))
        return self._shaped(self._store_.rows.vectors(self._encoded(X)))

    def _shaped(self, vectors: Any) -> Any:
        vectors = vectors[:, self._used_]
        return vectors.toarray() if self._dense_ else vectors

    def _for_all_classes(self, values: np.ndarray, absent: Any) -> np.ndarray:
        widened = np.full((len(values), len(self.classes_)), absent)
        widened[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = values
        return widened


def _is_classifier(estimator: Any) -> bool:
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and is_classifier(estimator)


def encodes_itself(estimator: Any) -> bool:
    """Whether the first thing that sees X is a text vectoriser or a ColumnTransformer."""
    if isinstance(estimator, Pipeline):
        return encodes_itself(estimator.steps[0][1])
    if isinstance(estimator, FeatureUnion):
        return any(encodes_itself(part) for _, part in estimator.transformer_list)
    if not hasattr(estimator, "__sklearn_tags__"):  # such as "passthrough"
        return False
    if getattr(estimator, "estimator", None) is not None:  # such as a grid search
        return encodes_itself(estimator.estimator)
    takes = get_tags(estimator).input_tags
    return isinstance(estimator, ColumnTransformer) or (takes.string and not takes.two_d_array)


@dataclass(frozen=True)
class Raw(Encoder):
    """Keeps the rows as they came, and notes only which are blank."""

    like: Any  # the first batch, cut to no rows
    telling: Any = None  # the places of a table's texts; a row without those is blank

    @classmethod
    def of(cls, X: Any) -> "Raw":
        if is_text(X):
            return cls(np.zeros(0, dtype=object))
        X = X if isinstance(X, pd.DataFrame) else _as_array(X)
        texts = [
            at
            for at, (_, it) in enumerate(pd.DataFrame(X).items())
            if is_text(it) and schema.is_prose(it)
        ]
        return cls(X[:0].copy(), texts)

    def rows(self, X: Any) -> Any:
        """Return X in the form of the first batch."""
        if isinstance(self.like, pd.DataFrame):
            if not isinstance(X, pd.DataFrame):
                raise ValueError(
                    f"X must be a DataFrame with the columns {listing(self.like, 40)}."
                )
            return schema.select(X, self.like.columns)
        if self.like.ndim == 1:
            return np.array(check_texts(X), dtype=object)
        if (X := _as_array(X)).shape[1] != self.like.shape[1]:
            raise ValueError(f"X has {X.shape[1]} columns, but had {self.like.shape[1]} at first.")
        return X

    def encode(self, learner: Any, X: Any) -> NewRows:
        cells = pd.DataFrame(rows := self.rows(X)).to_numpy(dtype=object)
        cells = cells[:, self.telling or slice(None)]
        return NewRows.of_matrix([[float(any(map(clean, row)))] for row in cells]).with_raw(rows)


def _as_array(X: Any) -> np.ndarray:
    array = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if array.ndim != 2:
        raise ValueError("X must hold a text, or a row of a table, for each example.")
    return array
