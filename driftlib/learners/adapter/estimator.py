"""The estimator: it remembers batches, lets a strategy weight them, and trains the classifier."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from driftlib._rows.encoders import Encoder, indexable, take
from driftlib._rows.store import Store
from driftlib._utils.estimators import all_or_nothing
from driftlib._utils.validation import check_integer
from driftlib.learners.adapter.history import Problem, ValidatedHistory, wants_dense, without_blanks
from driftlib.learners.adapter.raw import Raw, encodes_itself
from driftlib.learners.base import StrategyLearner
from driftlib.strategies import Strategy
from driftlib.text import LtcVectorizer


class DriftAdapter(ClassifierMixin, StrategyLearner):
    """After each batch, let a strategy weight the past batches, and train any classifier on them.

    It is :class:`DriftSVM` with your classifier for the SVM. The ξα estimate exists only for SVMs,
    so weights are judged by cross-validation: each fold of the newest batch is predicted by a
    classifier that was trained on the other folds and on the weighted past.

    Parameters
    ----------
    estimator : classifier
        It gets the vectors that :class:`DriftSVM` would, dense if it needs that. A Pipeline that
        starts with a text vectoriser or a ColumnTransformer gets the rows as they came. If it takes
        no ``sample_weight``, a weight of 0.3 times the largest keeps an evenly spread 30% of the
        rows. Give it a ``random_state``, if it has one, to make the results repeatable.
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

    _raw_: Any = None  # the store's rows as they came, if the estimator encodes them itself

    def __init__(
        self,
        estimator: Any,
        strategy: str | Strategy = "adaptive_window",
        *,
        n_folds: int = 5,
        max_batches: int | None = None,
        vectorizer: LtcVectorizer | None = None,
        columns: Mapping[str, str] | None = None,
        encoder: Any = None,
        batch_size: int | None = None,
    ):
        self.estimator = estimator
        self.strategy = strategy
        self.n_folds = n_folds
        self.max_batches = max_batches
        self.vectorizer = vectorizer
        self.columns = columns
        self.encoder = encoder
        self.batch_size = batch_size

    @all_or_nothing
    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        batch: int | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn one batch, as :meth:`DriftClassifier.partial_fit` does."""
        check_integer("n_folds", self.n_folds, minimum=2)
        if not _is_classifier(self.estimator):
            raise ValueError(
                f"estimator must be a classifier such as SVC(), not {self.estimator!r}."
            )
        before = dict(vars(self))
        new = self._examples(X, y, classes, batch, sample_weight)
        place = self._store_.place(new.batch)
        if (kept := self._remember(new)) is None:
            return self._too_late(new, before)
        part = self._store_
        if isinstance(self._encoder_, Raw):
            X = indexable(X)
            X = X if sample_weight is None else take(X, np.flatnonzero(sample_weight))
            rows = self._encoder_.inserted(self._raw_, place, X)
            rows = self._raw_ = take(rows, np.flatnonzero(kept))
            if rows.ndim == 1:
                part = without_blanks(part, part.rows.blank(len(rows)))
        else:
            rows = self._store_.rows.vectors()
            # Most words are too rare to have a value. A matrix keeps its columns in their places.
            self._used_ = np.unique(rows.indices) if self._store_.rows.words else slice(None)
            self._dense_ = wants_dense(self.estimator, rows[:, self._used_])
            if self._store_.rows.words:
                part = without_blanks(part, np.diff(rows.indptr) == 0)
            rows = self._shaped(rows)

        def history_of(store: Store) -> ValidatedHistory:
            return ValidatedHistory(
                Problem(self.estimator, rows, store, self.classes_, self.n_folds)
            )

        self.batch_weights_, fit = self._choose(part, history_of)
        self.estimator_ = fit.model
        return self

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
            scores = self.estimator_.decision_function(rows)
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
