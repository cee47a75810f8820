"""The estimator: one step of learning, and what can be asked of the result."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftlib._base import all_or_nothing
from driftlib._validation import (
    check_integer,
    check_labels,
    check_matrix,
    check_texts,
    is_text,
    merge_classes,
)
from driftlib.learners.base import BatchLearner
from driftlib.learners.drift_classifier.changes import (
    Change,
    largest,
    newly_found,
    origin,
    with_names,
)
from driftlib.learners.drift_classifier.concepts import covariance, likeness
from driftlib.learners.drift_classifier.design import MAX_SEGMENTS, Design
from driftlib.learners.drift_classifier.features import Features, Vectors, fit_features
from driftlib.learners.drift_classifier.memory import Memory
from driftlib.learners.drift_classifier.segments import Segments, resegment
from driftlib.learners.drift_classifier.vote import Vote
from driftlib.learners.drift_classifier.voters import scores_of, train
from driftlib.text import LtcVectorizer, WordCounts, bags_of_words, count_matrix

_UNSEEN_SCORE = -1000.0  # finite, yet a probability of exactly 0


class DriftClassifier(ClassifierMixin, BatchLearner):
    """A classifier of drifting texts or numbers, with nothing to tune.

    It cuts the past into segments of one concept each, and measures how the concepts are related.
    One SVM then learns from all segments at once, each as a mixture of a few shared classifiers.
    So a returning concept is known again from a few labels, and a new one borrows what still holds.

    Any number of classes may appear at any time. Numeric columns are scaled from past rows.
    Nothing is random: the same batches give the same model.

    Parameters
    ----------
    max_rows : int
        How many labelled rows to remember, which bounds memory and the time of a step. Each old
        concept keeps a few; otherwise the oldest go first. The newest batch is always kept whole.
    remember : bool
        False ignores the labels from before the latest change, to show what they are worth.
        Their rows still shape the vocabulary, the topics and the scales.
    vectorizer : LtcVectorizer, optional
        The settings for texts, such as stop words.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels. One that no remembered row has gets probability 0.
    batch_weights_ : ndarray
        For each batch seen, oldest first, the correlation of its concept with the present one;
        0 if that is negative or the batch is forgotten.
    changes_ : list of Change
        Where the concept changed or returned, oldest first. See also :meth:`explain`.

    Examples
    --------
    >>> from driftlib.streams import scenario
    >>> model = DriftClassifier()
    >>> for batch in scenario("C", seed=0)[6:13]:
    ...     model = model.partial_fit(batch.X, batch.y)
    >>> [(change.batch, change.returns_to) for change in model.changes_]
    [(3, None), (5, 0)]
    >>> model.batch_weights_.round(1)
    array([1., 1., 1., 0., 0., 1., 1.])
    >>> model.changes_[-1].gained[0][0]
    'trade'
    """

    _design = Design()

    classes_: np.ndarray
    batch_weights_: np.ndarray
    changes_: list[Change]
    _vectorizer_: LtcVectorizer | None  # the settings in force; None for a matrix
    _memory_: Memory
    _features_: Features
    _topics_: np.ndarray  # the remembered rows on the topics, to start the next step's from
    _starts_: np.ndarray  # the first batch of each segment
    _evidence_: np.ndarray  # for the cut at each start
    _trained_classes_: np.ndarray  # those among the remembered rows
    _voters_: np.ndarray  # weights by voter, target and column
    _vote_: Vote

    def __init__(
        self,
        *,
        max_rows: int = 4000,
        remember: bool = True,
        vectorizer: LtcVectorizer | None = None,
    ):
        self.max_rows = max_rows
        self.remember = remember
        self.vectorizer = vectorizer

    def fit(self, X: Any, y: ArrayLike, batches: ArrayLike | None = None) -> Self:
        """Start afresh, and learn batch after batch.

        ``batches`` gives each row's batch, as numbers or dates that sort in time order. Without
        it all rows form one batch, within which no change is looked for.
        """
        super().fit(X, y, batches)
        if hasattr(self, "feature_names_in_"):  # the batches were learned as plain arrays
            self.changes_ = [with_names(change, self.feature_names_in_) for change in self.changes_]
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn one batch of texts or rows. ``classes`` may name labels that have yet to come."""
        self._check_parameters()
        first = not hasattr(self, "_memory_")
        if first:
            settings = self.vectorizer.get_params() if self.vectorizer else {}
            self._vectorizer_ = LtcVectorizer(**settings) if is_text(X) else None
        rows = self._checked_rows(X, first)
        labels = check_labels(y, len(rows) if isinstance(rows, list) else rows.shape[0])
        known = getattr(self, "classes_", None)
        self.classes_ = merge_classes(known, labels, classes, binary=False)

        if first:
            self._memory_, guess = Memory.of(rows, labels), np.zeros((len(labels), 0), "f4")
            self._starts_, self._evidence_, self.changes_ = np.array([0]), np.zeros(1), []
        else:
            fresh = self._vectors(rows)
            trial = np.array([scores_of(voter, fresh) for voter in self._voters_])
            truth = pd.Index(self._trained_classes_).get_indexer(labels)
            judged = (truth >= 0) & (len(self._trained_classes_) > 1)
            guess = self._store(rows, labels, fresh)

        n_changes = len(self.changes_)
        self._refit(guess)
        if first:
            self._vote_ = Vote.among(len(self._voters_))
        elif judged.any():
            changed = len(self.changes_) > n_changes
            self._vote_ = self._vote_.updated(trial[:, judged], truth[judged], changed)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds of ``classes_[1]``; with more classes, a score for each."""
        scores = self._scores(X)
        if len(self.classes_) == 1:
            return np.full(len(scores), _UNSEEN_SCORE)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, calibrated on recent batches, if no change comes."""
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each text or row."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def explain(self) -> pd.DataFrame:
        """Return ``changes_`` as a table, with a row per word or column that gained or lost.

        The columns are ``batch``, ``returns_to``, ``feature``, ``label`` and ``shift``: the change
        in the feature's weight for that label.
        """
        check_is_fitted(self)
        rows = [
            (change.batch, change.returns_to, *moved)
            for change in self.changes_
            for moved in change.gained + change.lost
        ]
        table = pd.DataFrame(rows, columns=["batch", "returns_to", "feature", "label", "shift"])
        return table.astype({"batch": int, "returns_to": "Int64", "shift": float})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_parameters(self) -> None:
        check_integer("max_rows", self.max_rows, minimum=1)
        if not isinstance(self.remember, bool | np.bool_):
            raise ValueError(f"remember must be True or False, not {self.remember!r}.")
        if self.vectorizer is not None and not isinstance(self.vectorizer, LtcVectorizer):
            raise ValueError(
                f"vectorizer must be an LtcVectorizer or None, not {self.vectorizer!r}."
            )

    def _checked_rows(self, X: Any, first: bool = False) -> Any:
        """Return a bag of words per text, or a sparse matrix of our own."""
        settings = self._vectorizer_
        if settings is None:
            rows = sparse.csr_matrix(check_matrix(self, X, reset=first))
            rows.sum_duplicates()
            rows.eliminate_zeros()
            return rows
        texts = check_texts(X)
        if not texts:
            raise ValueError("X is empty; pass at least one text.")
        return bags_of_words(texts, settings)

    def _vectors(self, rows: Any) -> Vectors:
        if isinstance(self._memory_.rows, WordCounts):
            rows = count_matrix(rows, self._memory_.rows.columns)
        return self._features_.transform(rows)

    def _scores(self, X: Any) -> np.ndarray:
        """Return log probabilities, up to a constant per row, for all of ``classes_``."""
        check_is_fitted(self)
        vectors = self._vectors(self._checked_rows(X))
        weights = np.tensordot(self._vote_.shares(), self._voters_, 1)
        seen = scores_of(weights, vectors) * self._vote_.sharpness()
        if len(self._trained_classes_) == 1:
            seen = np.zeros((len(seen), 1))
        scores = np.full((len(seen), len(self.classes_)), _UNSEEN_SCORE)
        scores[:, np.searchsorted(self.classes_, self._trained_classes_)] = seen
        return scores

    def _store(self, rows: Any, labels: np.ndarray, fresh: Vectors) -> np.ndarray:
        """Add a batch to the memory, and return the rows that remain on the present topics."""
        reserve = self.max_rows // (2 * MAX_SEGMENTS)
        keep = self._memory_.worth_keeping(self._starts_, reserve, self.max_rows - len(labels))
        keep = np.append(keep, np.ones(len(labels), dtype=bool))
        self._memory_ = self._memory_.extended(rows, labels).only(keep)
        return np.vstack([self._topics_, fresh.topics])[keep]

    def _refit(self, guess: np.ndarray) -> None:
        design, memory, batches = self._design, self._memory_, self._memory_.batches
        min_count = self._vectorizer_.min_count if self._vectorizer_ else 1
        self._features_, vectors = fit_features(memory.rows, min_count, guess)
        self._topics_ = vectors.topics
        self._trained_classes_, codes = np.unique(memory.labels, return_inverse=True)
        targets = np.where(codes[:, None] == np.arange(len(self._trained_classes_)), 1.0, -1.0)
        targets = targets[:, 1:] if targets.shape[1] == 2 else targets

        segments = resegment(
            self._starts_, self._evidence_, batches, vectors.probe, targets, self.remember, design
        )
        self._starts_, self._evidence_ = segments.starts, segments.evidence
        products = covariance(segments.coefs, vectors.probe)
        self._voters_, concepts = train(
            vectors,
            targets,
            segments,
            products,
            is_wide=self._features_.is_wide,
            just_cut=segments.starts[-1] == batches[-1],
            remember=self.remember,
            design=design,
        )

        self.batch_weights_ = np.zeros(batches[-1] + 1)
        self.batch_weights_[batches] = np.repeat(likeness(products), segments.sizes)
        for change in newly_found(self.changes_, segments, int(batches[-1])):
            self.changes_ = [*self.changes_, change]
            self._describe_latest(segments, products, concepts, vectors)
        self._describe_latest(segments, products, concepts, vectors)
        if self.changes_ and not self.remember:
            self.batch_weights_[: self.changes_[-1].batch] = 0

    def _describe_latest(
        self, segments: Segments, products: np.ndarray, concepts: np.ndarray, vectors: Vectors
    ) -> None:
        if not self.changes_ or self.changes_[-1].batch not in segments.starts[1:]:
            return
        features, rows = self._features_, self._memory_.rows
        at = int(np.searchsorted(segments.starts, self.changes_[-1].batch))
        step, n_plain = concepts[-1] - concepts[at - 1], len(features.columns)
        shifts = features.word_weights(step[:, :n_plain], step[:, n_plain:-1], vectors)
        names = features.columns.tolist()
        if isinstance(rows, WordCounts) or hasattr(self, "feature_names_in_"):
            every = list(rows.columns if isinstance(rows, WordCounts) else self.feature_names_in_)
            names = [every[column] for column in names]
        labels = self._trained_classes_.tolist()[-len(shifts) :]
        latest = replace(
            self.changes_[-1],
            returns_to=origin(self.changes_, segments, products, at) if self.remember else None,
            gained=largest(shifts, 1, names, labels),
            lost=largest(shifts, -1, names, labels),
        )
        self.changes_ = [*self.changes_[:-1], latest]
