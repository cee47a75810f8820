"""How steps are taken back, and taken again, after a correction."""

from typing import Any

import numpy as np

from driftlib._rows.store import Store
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.remembered import worth_keeping
from driftlib.learners.drift_classifier.steps import Steps


class AmendableSteps(Steps):
    def _adopt(
        self, store: Store, X: Any, order: np.ndarray, numbers: np.ndarray, since: int
    ) -> None:
        # The latest batches were judged by a model that lacked the amendment, so they come again.
        n_old = len(self._store_.labels)
        room = (
            n_old - self._n_waiting_ if n_old else min(len(store.labels), design.MOST_ROWS_AT_ONCE)
        )
        room = max(room, self.max_rows)
        is_short = len(store.labels) < room and len(store.numbers) <= design.RELEARNED_BATCHES
        if not n_old or (is_short and self._memory_.n_rows == n_old):
            again, self._store_ = store.numbers, store.only(np.arange(0))
        else:
            latest = store.batches[-(self.max_rows // 2) :][0]
            again = store.numbers[store.numbers > latest][-design.RELEARNED_BATCHES :]
            again = again[again >= since]
            self._rewind(store, np.isin(store.batches, again), order, numbers, since, room)
        for batch in again:
            self._learn_batch(store.examples(store.batches == batch), None, room)

    def _renumber(self, numbers: np.ndarray) -> None:
        super()._renumber(numbers)
        self._starts_ = np.where(self._starts_, numbers[self._starts_], 0)
        self.changes_ = [change.renumbered(numbers) for change in self.changes_]

    def _rewind(
        self,
        store: Store,
        undone: np.ndarray,
        order: np.ndarray,
        numbers: np.ndarray,
        since: int,
        room: int,
    ) -> None:
        """Fit to an amended store, but for its newest rows, which are ``undone``."""
        old = self._store_
        for batch in old.numbers[numbers[old.numbers] >= since][::-1]:
            rows = old.batches == batch
            lesson = self._notes_.lesson(rows)
            self._memory_ = self._memory_.unlearned(old.examples(rows).rows, lesson)

        self._starts_ = numbers[self._starts_]
        keep, spared = worth_keeping(store, self._starts_, room, self._features_.is_text)
        keep &= ~undone
        self._store_, self._alphas_ = store.only(keep), None
        self._notes_ = self._notes_.added(len(order) - len(old.labels)).only(order[keep])
        self._notes_.left_out[spared[keep]] = True
        batches = self._store_.batches
        self._starts_[0] = min(self._starts_[0], batches[0])
        changes = (change.renumbered(numbers) for change in self.changes_)
        self.changes_ = [change for change in changes if change.batch <= batches[-1]]
        self._refit([], min(since, batches[-1]))
        for batch in np.unique(batches[batches >= since]):
            kept = self._notes_.kept[batches == batch].prod()
            is_turn = any(change.noticed == batch for change in self.changes_)
            self._memorise(batches == batch, kept if is_turn else 1.0)
