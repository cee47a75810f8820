"""The estimator: one step of learning, and what can be asked of the result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import check_is_fitted

from driftlib._rows.store import Examples, Store
from driftlib._utils.checks import check_integer
from driftlib._utils.estimators import Classifier
from driftlib.learners.base import BatchLearner
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.changes import Change, largest, origin, revised
from driftlib.learners.drift_classifier.features import Vectors, fit_features
from driftlib.learners.drift_classifier.joint_svm import covariance, likeness, scores_of, train
from driftlib.learners.drift_classifier.local import Known, LocalVoters, taking_part
from driftlib.learners.drift_classifier.segments import (
    Past,
    Segments,
    blank_rows,
    is_one_off,
    resegment_since,
)
from driftlib.learners.drift_classifier.vote import Blend, Vote

_UNSEEN_SCORE = -1000.0  # finite, yet a probability of exactly 0


@dataclass(eq=False, repr=False, kw_only=True)
class DriftClassifier(Classifier, BatchLearner):
    """A classifier of drifting texts, numbers or tables, with nothing to tune.

    It cuts the past into segments of one concept each, and measures how the concepts are related.
    One SVM then learns from all segments at once, each as a mixture of a few shared classifiers.
    So a returning concept is known again from a few labels, and a new one borrows what still holds.
    On numbers and tables, two forests and the nearest rows in space and time vote too. They follow
    curved boundaries, and drift that touches only one region.

    Any number of classes may appear at any time. Numeric columns are scaled from past rows.
    There is no seed to set: the same batches give the same model.

    Parameters
    ----------
    max_rows : int
        How many labelled rows to remember, which bounds memory and the time of a step. Each old
        concept and each class keeps a few; otherwise the oldest go first. The newest batch is
        always kept whole, and so are the rows of a ``fit`` that chooses its own batches.
    remember : bool
        False ignores the labels from before the latest change, to show what they are worth.
        Their rows still shape the vocabulary, the latent components and the scales.
    vectorizer : LtcVectorizer, optional
        The settings for texts, such as stop words.
    columns : dict, optional
        The kind of a DataFrame's column, where the first batch would suggest another: ``"text"``,
        ``"number"``, ``"category"`` or ``"ignore"``.
    encoder : scikit-learn transformer, optional
        Turns X into numbers, in place of the learner's own encoding. After each batch, a copy is
        fitted to the remembered rows, unless it is in scikit-learn's ``FrozenEstimator``.
    batch_size : int, optional
        Has ``fit`` cut the rows, in order, into batches of this size, and not choose them itself;
        ``len(y)`` or more makes one batch. A remainder of under a quarter joins the last batch.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels. One that no remembered row has gets probability 0.
    batch_weights_ : ndarray
        For each batch seen, oldest first, the correlation of its concept with the present one;
        0 if that is negative, or the batch is forgotten or had no labels.
    changes_ : list of Change
        Where the concept changed or returned, oldest first. See also :meth:`explain`.
    drifts_constantly_ : bool
        Whether the concept keeps moving, as prices do. ``changes_`` then has only the sharpest
        turns, and the stretches between them are not steady.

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

    max_rows: int = 4000
    remember: bool = True
    _switches = design.Switches()

    @property
    def drifts_constantly_(self) -> bool:
        """Whether a good part of the last twenty or so batches differed from those before."""
        check_is_fitted(self)
        return self._drift_rate_ > design.CONSTANT_DRIFT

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
        """Return ``changes_`` as a table, with a row per word, column or category that moved.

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

    def _check_settings(self) -> None:
        check_integer("max_rows", self.max_rows, minimum=1)
        if not isinstance(self.remember, bool | np.bool_):
            raise ValueError(f"remember must be True or False, not {self.remember!r}.")

    def _start(self, store: Store) -> None:
        self._store_, n_rows = store, len(store.labels)
        self.changes_: list[Change] = []
        self._drift_rate_ = 0.0  # the fading share of batches that differed from those before
        # The first batch of each segment, and the evidence for the cut there.
        self._starts_, self._evidence_ = np.array([0]), np.zeros(1)
        self._losses_ = np.full(n_rows, np.nan)  # of each remembered row, when it was predicted
        # Left out of the search for changes: rows that are no fair sample of their time.
        self._left_out_ = np.zeros(n_rows, dtype=bool)
        self._alphas_: np.ndarray | None = None  # to start the next SVMs from
        self._trained_classes_: np.ndarray = self.classes_  # those among the remembered rows
        self._refit([], store.batches[0])
        self._vote_: Vote = Vote.among(len(self._voters_))
        self._blend_: Blend = Blend.new()

    def _refit(self, guesses: list[np.ndarray], since: int) -> None:
        """Fit everything to the store, whose batches from ``since`` on may have new rows."""
        switches, store, batches = self._switches, self._store_, self._store_.batches
        self._features_, vectors = fit_features(store.rows, guesses)
        self._projections_ = vectors.projections  # to start the next step's from
        classes, codes = np.unique(store.labels, return_inverse=True)
        if self._alphas_ is not None and not np.array_equal(classes, self._trained_classes_):
            self._alphas_ = None
        self._trained_classes_ = classes
        targets = np.where(codes[:, None] == np.arange(len(classes)), 1.0, -1.0)
        targets = targets[:, 1:] if targets.shape[1] == 2 else targets

        cuts = self._starts_, self._evidence_
        past = Past(batches, vectors.compact, targets, codes, self._losses_)
        if switches.check_surprise:
            left_out, blank = self._left_out_ & (batches != since), blank_rows(store.rows)
            one_off = is_one_off(past.without(left_out | blank), since)
            self._left_out_ = left_out | (one_off & (batches == since))
            past = past.without(self._left_out_ | blank)
        segments = resegment_since(since, *cuts, past, self.remember, switches)
        if since >= len(getattr(self, "batch_weights_", ())):
            self._drift_rate_ += (
                segments.newest_differs - self._drift_rate_
            ) / design.DRIFT_BATCHES
        self._starts_, self._evidence_ = segments.starts, segments.evidence
        products = covariance(segments.coefs, vectors.compact)
        self._voters_, concepts, self._alphas_ = train(
            vectors,
            targets,
            segments,
            products,
            row_weights=store.weights / store.weights.mean(),
            is_wide=self._features_.is_wide,
            just_cut=segments.starts[-1] == batches[-1],
            remember=self.remember,
            switches=switches,
            alphas=self._alphas_,
        )

        self.batch_weights_ = np.zeros(batches[-1] + 1)
        self.batch_weights_[batches] = np.repeat(likeness(products), segments.sizes)

        def described(changes: list[Change]) -> list[Change]:
            return self._with_latest_described(changes, segments, products, concepts, vectors)

        self.changes_ = revised(self.changes_, since, cuts[0], segments, batches[-1], described)
        if self.changes_ and not self.remember:
            self.batch_weights_[: self.changes_[-1].batch] = 0

        self._local_: LocalVoters | None = None  # texts have none
        if not self._features_.is_text and vectors.points.size and taking_part(switches).any():
            first = self.changes_[-1].batch if self.changes_ and not self.remember else 0
            alike = self.batch_weights_[batches[batches >= first]]
            known = Known.of(store, vectors.points).last(len(alike))
            self._local_ = LocalVoters.fit(known, alike, seed=int(batches[-1]))

    def _learn_batch(self, new: Examples, X: Any, room: int = 0) -> bool:
        past, store = self._store_, self._store_.added(new)
        if not len(past.labels):
            self._start(store)
            return True

        place, room = past.place(new.batch), max(room, self.max_rows)
        keep, spared = worth_keeping(store, self._starts_, room, self._features_.is_text)
        if new.batch < self._starts_[0] or not (keep & ~spared)[place:][: new.rows.size].any():
            return False

        def joined(old: np.ndarray, more: np.ndarray) -> np.ndarray:
            return np.insert(old, place, more, axis=0)[keep]

        blend, fresh = self._blend_, self._features_.transform(past.rows.blocks(new.rows))
        trial = np.array([scores_of(voter, fresh) for voter in self._voters_])
        truth = pd.Index(self._trained_classes_).get_indexer(new.labels)
        # The voters aim at the present, so late rows are no test of them. Nor are blank ones.
        judged = ~blank_rows(store.rows)[place : place + new.rows.size]
        judged &= place == len(past.labels)
        losses = np.where(judged, truth < 0, np.nan)
        judged &= (truth >= 0) & (len(self._trained_classes_) > 1)
        if judged.any():
            weights = new.weights / store.weights.mean()
            losses[judged] = self._judge(fresh, judged, truth[judged], weights[judged])

        n_changes = len(self.changes_)
        self._remember(store.only(keep), X)
        self._losses_ = joined(self._losses_, losses)
        self._left_out_ = joined(self._left_out_, np.zeros(new.rows.size, bool)) | spared[keep]
        if self._alphas_ is not None:
            self._alphas_ = joined(self._alphas_, np.zeros((new.rows.size, 1, 1)))
        self._refit(list(map(joined, self._projections_, fresh.projections)), new.batch)
        changed = len(self.changes_) > n_changes
        if changed:  # the batch shows who guessed the new concept, not who had learned the old
            self._blend_ = blend
        if len(self._voters_) != len(trial):  # new categories have made a table wide
            self._vote_ = replace(self._vote_, errors=np.zeros(len(self._voters_)))
        elif judged.any():
            self._vote_ = self._vote_.updated(trial[:, judged], truth[judged], changed)
        return True

    def _adopt(
        self, store: Store, X: Any, order: np.ndarray, numbers: np.ndarray, since: int
    ) -> None:
        # The latest batches were judged by a model that lacked the amendment, so they come again.
        room = self.max_rows if len(self._store_.labels) else len(store.labels) + 1  # all of a fit
        if len(store.labels) < room and len(store.numbers) <= design.RELEARNED_BATCHES:
            again = store.numbers[1:]
            self._start(store.only(store.batches == store.numbers[0]))
        else:
            latest = store.batches[-(self.max_rows // 2) :][0]
            again = store.numbers[store.numbers > latest][-design.RELEARNED_BATCHES :]
            again = again[again >= since]
            self._rewind(store, np.isin(store.batches, again), order, numbers, since)
        for batch in again:
            self._learn_batch(store.examples(batch), None, room)

    def _renumber(self, numbers: np.ndarray) -> None:
        super()._renumber(numbers)
        self._starts_ = np.where(self._starts_, numbers[self._starts_], 0)
        self.changes_ = [change.renumbered(numbers) for change in self.changes_]

    def _rewind(
        self, store: Store, undone: np.ndarray, order: np.ndarray, numbers: np.ndarray, since: int
    ) -> None:
        """Fit to an amended store, but for its newest rows, which are ``undone``."""
        self._starts_ = numbers[self._starts_]
        keep, spared = worth_keeping(store, self._starts_, self.max_rows, self._features_.is_text)
        keep &= ~undone
        self._store_, self._alphas_ = store.only(keep), None
        first, last = self._store_.batches[[0, -1]]
        n_late = len(order) - len(self._losses_)
        self._losses_ = np.append(self._losses_, [np.nan] * n_late)[order][keep]
        self._left_out_ = (np.append(self._left_out_, np.zeros(n_late, bool))[order] | spared)[keep]
        self._starts_[0] = min(self._starts_[0], first)
        changes = (change.renumbered(numbers) for change in self.changes_)
        self.changes_ = [change for change in changes if change.batch <= last]
        self._refit([], min(since, last))
        if len(self._voters_) != len(self._vote_.errors):
            self._vote_ = Vote.among(len(self._voters_))

    def _scores(self, X: Any) -> np.ndarray:
        """Return log probabilities, up to a constant per row, for all of ``classes_``."""
        rows = self._encoded(X)
        vectors = self._features_.transform(self._store_.rows.blocks(rows))
        seen = self._svm_scores(vectors)
        if len(self._trained_classes_) == 1:
            seen = np.zeros((len(seen), 1))
        elif self._local_:
            shares = self._blend_.shares(taking_part(self._switches))
            local = self._local_.chances(vectors.points, seen.shape[1], shares[1:] > 0)
            with np.errstate(divide="ignore"):
                theirs = np.log(np.tensordot(shares[1:], local, 1))
            seen = np.logaddexp(np.log(shares[0]) + log_softmax(seen, axis=1), theirs)
        scores = np.full((len(seen), len(self.classes_)), _UNSEEN_SCORE)
        scores[:, np.searchsorted(self.classes_, self._trained_classes_)] = seen
        return scores

    def _svm_scores(self, vectors: Vectors) -> np.ndarray:
        weights = np.tensordot(self._vote_.shares(), self._voters_, 1)
        return scores_of(weights, vectors) * self._vote_.sharpness()

    def _judge(
        self, fresh: Vectors, rows: np.ndarray, truth: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Predict rows before learning them, revise the blend, and return each row's loss."""
        chances = softmax(self._svm_scores(fresh)[rows], axis=1)
        if self._local_:
            voters = taking_part(self._switches)
            local = self._local_.chances(fresh.points[rows], chances.shape[1], voters)
            every = np.concatenate([chances[None], local])
            chances = np.tensordot(self._blend_.shares(voters), every, 1)
            self._blend_ = self._blend_.updated(every, truth, weights)
        return (1 - chances[np.arange(len(truth)), truth]) ** 2

    def _with_latest_described(
        self,
        changes: list[Change],
        segments: Segments,
        products: np.ndarray,
        concepts: np.ndarray,
        vectors: Vectors,
    ) -> list[Change]:
        if not changes or changes[-1].batch not in segments.starts[1:]:
            return changes
        at = int(np.searchsorted(segments.starts, changes[-1].batch))
        # Later segments add to the picture, unless they are a change that is not yet certain.
        end = len(products) if likeness(products)[at] > design.ALIKE else at + 1
        products = products[:end, :end]
        shifts = self._features_.column_weights(concepts[end - 1] - concepts[at - 1], vectors)
        names = self._features_.names(self._store_.rows.names(self._encoder_.number_names()))
        labels = self._trained_classes_.tolist()[-len(shifts) :]
        latest = replace(
            changes[-1],
            returns_to=origin(changes, segments, products, at) if self.remember else None,
            gained=largest(shifts, 1, names, labels),
            lost=largest(shifts, -1, names, labels),
        )
        return [*changes[:-1], latest]


def worth_keeping(
    store: Store, starts: np.ndarray, max_rows: int, is_text: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows to keep, and those of them that were spared only for their class.

    After the newest batch come the last rows of each segment and class, and then the newest rows.
    """
    batches = store.batches
    position = np.flatnonzero(batches < batches[-1])
    ends = np.append(np.searchsorted(batches[position], starts[1:]), len(position))
    to_end = ends[np.searchsorted(ends, position, side="right")] - position
    ends_segment = to_end <= max_rows // (2 * design.MAX_SEGMENTS)

    classes = pd.Series(position).groupby(store.labels[position])
    share = min(
        design.ALL_CLASSES / max(1, classes.ngroups), 1 if is_text else design.ONE_CLASS_OF_NUMBERS
    )
    ends_class = classes.cumcount(ascending=False).to_numpy() < int(share * max_rows)

    ranked = np.lexsort((position, ends_segment | ends_class))[::-1]
    keep, spared = batches == batches[-1], np.zeros(len(batches), dtype=bool)
    keep[ranked[: max(max_rows - keep.sum(), 0)]] = True
    spared[position] = ~ends_segment & (position < np.flatnonzero(~keep).max(initial=0))
    return keep, spared & keep
