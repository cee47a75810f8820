"""How a model does on new rows before it learns them, beside how it usually does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from driftlib._utils.cells import counted, listing, quoted
from driftlib.learners.drift_classifier import Change

RECENT_ROWS = 2_000  # show the usual error
_CHANCE = 0.001
_CHANCE_BESIDE_CHANGE = 0.05  # the learner has found one by other evidence
_LEAST_RISE, _LEAST_FACTOR = 0.02, 1.5  # less is not worth a warning, however sure
_SHOWN_FEATURES = 6


@dataclass
class Monitor:
    """The errors and rows of the latest steps. Its fields are saved."""

    errors: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)

    def note(self, is_wrong: np.ndarray) -> None:
        if len(is_wrong):
            self.errors.append(int(is_wrong.sum()))
            self.sizes.append(len(is_wrong))
        while sum(self.sizes[1:]) >= RECENT_ROWS:
            del self.errors[0], self.sizes[0]

    def summary(self, is_wrong: np.ndarray) -> str:
        errors, size = self._usual()
        rows = counted(len(is_wrong), "new row")
        usual = f"its usual error is {errors / size:.1%}" if size else "it has no usual error yet"
        return f"Before learning, it erred on {is_wrong.mean():.1%} of {rows}; {usual}."

    def alarms(self, is_wrong: np.ndarray) -> list[str]:
        """Return a warning if the error has clearly risen."""
        if self._chance(is_wrong) >= _CHANCE:
            return []
        error, usual = is_wrong.mean(), np.divide(*self._usual())
        # Near an error of a half, it cannot rise by the factor.
        if error < min(max(usual + _LEAST_RISE, usual * _LEAST_FACTOR), usual + 0.15):
            return []
        return [
            f"Warning: the error rose from {usual:.1%} to {error:.1%}. The concept may have "
            "changed, or these labels are wrong."
        ]

    def confirms(self, is_wrong: np.ndarray) -> bool:
        """Whether the errors on the rows after a change bear it out."""
        return not self.sizes or self._chance(is_wrong) < _CHANCE_BESIDE_CHANGE

    def _chance(self, is_wrong: np.ndarray) -> float:
        """Return the probability of so many errors if nothing has changed."""
        errors, size = self._usual()
        counts = [[is_wrong.sum(), (~is_wrong).sum()], [errors, size - errors]]
        return stats.fisher_exact(counts, alternative="greater").pvalue

    def _usual(self) -> tuple[int, int]:
        """Leave out the steps with a leap in error, or one change would hide the next."""
        errors, sizes = np.array(self.errors, int), np.array(self.sizes, int)
        usual = stats.binom.sf(errors - 1, sizes, errors.sum() / max(1, sizes.sum())) > _CHANCE
        return errors[usual].sum(), sizes[usual].sum()


def present_since(model: Any) -> int:
    """Return the first batch of the present concept. Errors on earlier rows are to be expected."""
    if hasattr(model, "changes_"):
        return model.changes_[-1].batch if model.changes_ else 0
    return int(np.atleast_2d(model.batch_weights_).any(axis=0).argmax())


def describe(change: Change, is_sure: bool, when: Callable[[int], str], names: list[str]) -> str:
    """Return the note on a new change. ``names`` are those of a matrix's columns."""
    start = "Warning: the concept changed" if is_sure else "The concept may have changed"
    back = "" if change.returns_to is None else f", back to that of {when(change.returns_to)}"
    signs: dict[str, list[str]] = {}
    for feature, label, shift in change.gained[:_SHOWN_FEATURES] + change.lost[:_SHOWN_FEATURES]:
        way = f"{'More' if shift > 0 else 'Less'} a sign of {quoted(label)}"
        signs.setdefault(way, []).append(names[feature] if names else feature)
    moves = "".join(f" {way}: {listing(features)}." for way, features in signs.items())
    return f"{start} at {when(change.batch)}{back}.{moves}"
