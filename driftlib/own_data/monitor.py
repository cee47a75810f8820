"""How a model does on new rows before it learns them, beside how it usually does."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from driftlib._utils.cells import counted, listing, quoted
from driftlib.learners.drift_classifier import Change

RECENT_ROWS = 2_000  # show the usual error
_CHANCE = 0.001
_LEAST_RISE, _LEAST_FACTOR = 0.02, 1.5  # less is not worth a warning, however sure
_SHOWN_FEATURES = 6
_SHOWN_SHIFT = 0.25  # of the largest; below that, most are noise


@dataclass
class Monitor:
    """The errors and rows of the latest steps. Its fields are saved."""

    errors: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)

    def note(self, is_wrong: np.ndarray) -> None:
        self.errors.append(int(is_wrong.sum()))
        self.sizes.append(len(is_wrong))
        while sum(self.sizes[1:]) >= RECENT_ROWS:
            del self.errors[0], self.sizes[0]

    def compare(self, is_wrong: np.ndarray) -> tuple[str, list[str]]:
        """Return a line on the error of new rows, and a warning if it has clearly risen."""
        error, rows = is_wrong.mean(), counted(len(is_wrong), "new row")
        line = f"Before learning, it erred on {error:.1%} of {rows}"
        if not self.sizes:
            return f"{line}; it has no usual error yet.", []
        errors, size = self._usual()
        usual = errors / size
        counts = [[is_wrong.sum(), (~is_wrong).sum()], [errors, size - errors]]
        # Near an error of a half, it cannot rise by the factor.
        is_large = error >= min(max(usual + _LEAST_RISE, usual * _LEAST_FACTOR), usual + 0.15)
        line += f"; its usual error is {usual:.1%}."
        if is_large and stats.fisher_exact(counts, alternative="greater").pvalue < _CHANCE:
            return line, [
                f"Warning: the error rose from {usual:.1%} to {error:.1%}. The concept may have "
                "changed, or these labels are wrong."
            ]
        return line, []

    def _usual(self) -> tuple[int, int]:
        """Leave out the steps with a leap in error, or one change would hide the next."""
        errors, sizes = np.array(self.errors), np.array(self.sizes)
        usual = stats.binom.sf(errors - 1, sizes, errors.sum() / sizes.sum()) > _CHANCE
        return errors[usual].sum(), sizes[usual].sum()


def present_since(model: Any) -> int:
    """Return the first batch of the present concept. Errors on earlier rows are to be expected."""
    if hasattr(model, "changes_"):
        return model.changes_[-1].batch if model.changes_ else 0
    return int(np.atleast_2d(model.batch_weights_).any(axis=0).argmax())


def describe(change: Change, when: str, back_to: str | None, names: list[str]) -> Iterator[str]:
    """Yield the sentences on a new change. ``names`` are those of a matrix's columns."""
    yield f"Warning: the concept changed at {when}" + (
        f", back to that of {back_to}." if back_to else "."
    )
    least = _SHOWN_SHIFT * max((abs(it[2]) for it in change.gained + change.lost), default=0)
    for way, moved in {"More": change.gained, "Less": change.lost}.items():
        by_label: dict[Any, list[str]] = {}
        for feature, label, shift in moved[:_SHOWN_FEATURES]:
            if abs(shift) >= least:
                by_label.setdefault(label, []).append(names[feature] if names else feature)
        for label, features in by_label.items():
            yield f"{way} a sign of {quoted(label)}: {listing(features)}."
