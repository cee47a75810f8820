"""One step of learning: the voters predict a batch, and then learn it."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from driftlib._rows.store import Examples, NewRows, Store
from driftlib.learners.base import BatchLearner
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.blend import Blend
from driftlib.learners.drift_classifier.changes import Change, moved, origin, revised
from driftlib.learners.drift_classifier.features import Vectors, fit_features
from driftlib.learners.drift_classifier.joint_svm import covariance, likeness, scores_of, train
from driftlib.learners.drift_classifier.local import Known, LocalVoters
from driftlib.learners.drift_classifier.long_memory import LongMemory
from driftlib.learners.drift_classifier.remembered import Notes, worth_keeping
from driftlib.learners.drift_classifier.schedule import is_review_due
from driftlib.learners.drift_classifier.segments import (
    Past,
    Segments,
    blank_rows,
    is_one_off,
    resegment_since,
)

_SVMS, _MEMORY, _LOCAL = slice(0, 4), slice(4, 6), slice(6, None)  # among design.VOTERS


@dataclass(eq=False, repr=False, kw_only=True)
class Steps(BatchLearner):
    """All that :class:`DriftClassifier` learns, and how its voters score rows."""

    max_rows: int = 4000
    remember: bool = True
    _switches = design.Switches()
    _reads_phrases = True

    def _start(self, store: Store) -> None:
        self._store_ = store
        self._notes_: Notes = Notes.blank(len(store.labels))
        self.changes_: list[Change] = []
        self._drift_rate_ = 0.0  # the fading share of batches that differed from those before
        # The first batch of each segment, and the evidence for the cut there.
        self._starts_, self._evidence_ = np.array([0]), np.zeros(1)
        self._alphas_: np.ndarray | None = None  # to start the next SVMs from
        self._trained_classes_: np.ndarray = self.classes_  # those among the remembered rows
        self._blend_: Blend = Blend.new()
        self._local_: LocalVoters | None = None  # texts have none
        self._projections_: list[np.ndarray] = []  # to find the next components from
        self._n_waiting_: int = 0  # the newest rows, which have had no review
        self.batch_weights_: np.ndarray = np.zeros(0)
        self._refit([], store.batches[0])
        self._start_memory()

    def _learn_batch(self, new: Examples, X: Any, room: int = 0) -> bool:
        n_parts = -(-new.rows.size // max(self.max_rows, design.MOST_ROWS_AT_ONCE))
        if n_parts == 1:
            return self._step(new, X, room)
        whole, parts = self._store_.added(new), np.arange(new.rows.size) % n_parts
        rows = self._store_.place(new.batch) + np.arange(new.rows.size)
        # Each part takes every few rows, so that it is a fair sample even if they are sorted.
        learned = [
            self._step(whole.examples(rows[parts == at]), None, room) for at in range(n_parts)
        ]
        return any(learned)

    def _step(self, new: Examples, X: Any, room: int) -> bool:
        past, store, size = self._store_, self._store_.added(new), new.rows.size
        if not len(past.labels):
            self._start(store)
            if size >= design.TRIAL_ROWS:
                self._blend_ = self._blend_of_trial(store)
            return True

        # The voters aim at the present, so late rows are no test of them. Nor are blank ones.
        place, fresh = past.place(new.batch), self._features_.transform(new.rows)
        is_test = ~blank_rows(store.rows)[place:][:size] & (place == len(past.labels))
        losses, blend = self._judge(new, fresh, is_test)
        notes = self._notes_.added(size)
        notes.losses[-size:] = losses
        pairs = zip(self._projections_, fresh.projections, strict=True)
        projections = [np.vstack(pair) for pair in pairs]
        if place == len(past.labels) and self._can_wait(store, notes.losses, size):
            self._notes_, self._projections_, self._blend_ = notes, projections, blend
            self._put_off_review(store, new, fresh.points)
            return True

        # Rows beyond the limit, as after a large fit, go little by little: two for each new one.
        room = max(room, self.max_rows, len(past.labels) - size - 2 * self._n_waiting_)
        keep, spared = worth_keeping(store, self._starts_, room, self._features_.is_text)
        if new.batch < self._starts_[0] or not (keep & ~spared)[place:][:size].any():
            return False
        order = np.insert(np.arange(len(past.labels)), place, len(past.labels) + np.arange(size))
        order = order[keep]
        self._notes_ = notes.only(order)
        self._notes_.left_out[spared[keep]] = True
        if self._alphas_ is not None:
            n_new = size + self._n_waiting_
            self._alphas_ = np.pad(self._alphas_, [(0, n_new), (0, 0), (0, 0)])[order]

        n_changes, encoder = len(self.changes_), self._encoder_
        self._remember(store.only(keep), X)
        waiting = past.batches[len(past.labels) - self._n_waiting_ :]
        self._refit([part[order] for part in projections], new.batch, waiting)
        # After a turn, the batch shows who guessed the new concept, not who had learned the old.
        if self._likeness_before(new.batch) >= design.UNRELATED:
            self._blend_ = blend
        if self._encoder_ is not encoder:  # refitted, so its columns may mean something else
            self._start_memory()
            return True
        has_changed = len(self.changes_) > n_changes
        kept = self._likeness_before(self.changes_[-1].batch) ** 0.5 if has_changed else 1
        self._memorise(order >= len(past.labels), max(kept, design.LEAST_KEPT))
        return True

    def _can_wait(self, store: Store, losses: np.ndarray, n_new: int) -> bool:
        """A new class cannot, nor can the rows of an encoder that is fitted to every batch."""
        n_waiting = self._n_waiting_ + n_new
        n_present = int((store.batches[:-n_waiting] >= self._starts_[-1]).sum())
        return (
            store.rows.raw is None
            and {*store.labels[-n_new:]} <= {*self._trained_classes_}
            and not is_review_due(losses, n_new, n_waiting, n_present, self.max_rows)
        )

    def _put_off_review(self, store: Store, new: Examples, points: np.ndarray) -> None:
        """Teach the new rows only to the voters that learn row by row."""
        n_new_batches = store.next_batch - self._store_.next_batch
        self._store_, self._n_waiting_ = store, self._n_waiting_ + len(points)
        self._drift_rate_ *= 1 - (n_new_batches > 0) / design.DRIFT_BATCHES
        self.batch_weights_ = np.pad(self.batch_weights_, (0, n_new_batches))
        self.batch_weights_[-1] = 1
        if self._local_:
            codes = np.searchsorted(self._trained_classes_, new.labels)
            self._local_ = self._local_.knowing(Known(points, codes, new.weights))
        self._memorise(np.arange(len(store.labels)) >= len(store.labels) - len(points), 1.0)

    def _blend_of_trial(self, store: Store) -> Blend:
        """Have a copy learn most of the first rows, and judge its voters on the others."""
        held_out = np.random.default_rng(0).random(len(store.labels)) < design.HELD_OUT
        trial = copy(self)
        trial._start(store.only(~held_out))
        new = store.examples(held_out)
        vectors = trial._features_.transform(new.rows)
        return trial._judge(new, vectors, ~blank_rows(store.rows)[held_out])[1]

    def _judge(
        self, new: Examples, vectors: Vectors, is_test: np.ndarray
    ) -> tuple[np.ndarray, Blend]:
        """Predict the marked rows before learning them. Return each loss, and the revised blend."""
        truth = pd.Index(self._trained_classes_).get_indexer(new.labels)
        losses = np.where(is_test, truth < 0, np.nan)
        rows = np.flatnonzero(is_test & (truth >= 0))
        if not len(rows) or len(self._trained_classes_) == 1:
            return losses, self._blend_
        voting = self._voting()
        every = self._chances(new.rows, vectors, voting)[:, rows]
        chances = np.tensordot(self._blend_.shares(voting), every, 1)
        losses[rows] = (1 - chances[np.arange(len(rows)), truth[rows]]) ** 2
        weights = new.weights[rows] / np.append(self._store_.weights, new.weights).mean()
        return losses, self._blend_.updated(every, truth[rows], weights)

    def _likeness_before(self, batch: int) -> float:
        earlier = self._store_.batches[self._store_.batches < batch]
        return float(self.batch_weights_[earlier[-1]]) if len(earlier) else 1.0

    def _start_memory(self) -> None:
        labels = self._store_.labels
        self._memory_ = LongMemory.empty(labels)
        self._notes_ = self._notes_._replace(residuals=np.zeros((len(labels), 0), np.float32))
        self._memorise(np.ones(len(labels), bool), 1.0)

    def _memorise(self, rows: np.ndarray, kept: float) -> None:
        """Teach the long memory some remembered rows, as far as their concept still holds."""
        store = self._store_
        new = store.examples(rows)
        weights = new.weights / store.weights.mean() * self.batch_weights_[store.batches[rows]]
        # The columns are measured only at a review.
        memory = self._memory_ if self._n_waiting_ else self._memory_.in_units_of(store.rows)
        self._memory_, lesson = memory.learned(new.rows, new.labels, weights, kept)
        self._notes_ = self._notes_.with_lesson(rows, lesson)

    def _refit(self, guesses: list[np.ndarray], since: int, waiting: Any = ()) -> None:
        """Review: fit everything to the store, whose batches from ``since`` on may have new rows.

        The ``waiting`` batches have had no review, but are not searched one by one.
        """
        switches, store, batches = self._switches, self._store_, self._store_.batches
        self._features_, vectors = fit_features(store.rows, guesses)
        self._n_waiting_ = 0
        self._projections_ = vectors.projections
        classes, codes = np.unique(store.labels, return_inverse=True)
        if self._alphas_ is not None and not np.array_equal(classes, self._trained_classes_):
            self._alphas_ = None
        self._trained_classes_ = classes
        targets = np.where(codes[:, None] == np.arange(len(classes)), 1.0, -1.0)
        targets = targets[:, 1:] if targets.shape[1] == 2 else targets

        cuts = self._starts_, self._evidence_
        past = Past(batches, vectors.compact, targets, codes, self._notes_.losses)
        left_out, blank = self._notes_.left_out & (batches != since), blank_rows(store.rows)
        for batch in np.intersect1d([*waiting, since], batches):
            left_out |= is_one_off(past.without(left_out | blank), batch) & (batches == batch)
        self._notes_ = self._notes_._replace(left_out=left_out)
        past = past.without(left_out | blank)
        segments = resegment_since(since, *cuts, past, self.remember, switches)
        if since >= len(self.batch_weights_):
            surplus = segments.newest_differs - self._drift_rate_
            self._drift_rate_ += surplus / design.DRIFT_BATCHES
        self._starts_, self._evidence_ = segments.starts, segments.evidence
        products = covariance(segments.coefs, vectors.compact)
        self._svms_, concepts, self._alphas_ = train(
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

        found = segments, products, concepts, vectors, targets
        described = partial(self._with_latest_described, *found)
        self.changes_ = revised(self.changes_, since, cuts[0], segments, batches[-1], described)
        if self.changes_ and not self.remember:
            self.batch_weights_[: self.changes_[-1].batch] = 0

        self._local_ = None
        is_asked = switches.trees or switches.neighbours
        if is_asked and not self._features_.is_text and vectors.points.size:
            first = self.changes_[-1].batch if self.changes_ and not self.remember else 0
            alike = self.batch_weights_[batches[batches >= first]]
            known = Known(vectors.points, codes, store.weights).last(len(alike))
            shares = self._blend_.shares(np.ones(len(design.VOTERS), bool))[_LOCAL]
            self._local_ = LocalVoters.fit(known, alike, shares, seed=int(batches[-1]))

    def _with_latest_described(
        self,
        segments: Segments,
        products: np.ndarray,
        concepts: np.ndarray,
        vectors: Vectors,
        targets: np.ndarray,
        changes: list[Change],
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
        batches, earlier = self._store_.batches, changes[-2].batch if len(changes) > 1 else 0
        cut, stop = np.cumsum(segments.sizes)[[at - 1, end - 1]]
        spans = slice(min(np.searchsorted(batches, earlier), cut - 1), cut), slice(cut, stop)
        sides = [(vectors.plain[span], targets[span] > 0) for span in spans]
        back = origin(changes, segments, products, at) if self.remember else None
        gained, lost = moved(shifts, names, labels, sides)
        return [*changes[:-1], replace(changes[-1], returns_to=back, gained=gained, lost=lost)]

    def _voting(self) -> np.ndarray:
        """Mark the voters that this model has."""
        switches, local = self._switches, self._local_ is not None
        absent = {
            "straight": len(self._svms_) < 2,
            "long memory": not switches.long_memory or (self.changes_ and not self.remember),
            "trees": not (local and switches.trees),
            "neighbours": not (local and switches.neighbours),
            "time": not switches.time,
        }
        parts = [part for part in absent if absent[part]]
        return np.array([not any(part in voter for part in parts) for voter in design.VOTERS])

    def _chances(self, rows: NewRows, vectors: Vectors, wanted: np.ndarray) -> np.ndarray:
        """Return chances by voter, row and class. Those of a voter that is not wanted may be 0."""
        n_classes = len(self._trained_classes_)
        if n_classes == 1:
            return np.ones((len(wanted), rows.size, 1))
        chances = np.zeros((len(wanted), rows.size, n_classes))
        margins = [scores_of(svm, vectors) for svm in self._svms_]
        scores = [sharpness * margin for margin in margins for sharpness in design.SHARPNESS]
        chances[_SVMS][: len(scores)] = softmax(scores, axis=2)
        if wanted[_MEMORY].any():
            chances[_MEMORY] = self._memory_.chances(rows, self._trained_classes_)
        if self._local_:
            chances[_LOCAL] = self._local_.chances(vectors.points, n_classes, wanted[_LOCAL])
        return chances
