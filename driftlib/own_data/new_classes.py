"""Tell a real new class or correction from labels that were recoded, mistyped or cut off."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from driftlib._utils.cells import counted, key, listing, quoted
from driftlib.own_data.files.labels import meaning, tags_of, whole_number
from driftlib.own_data.files.layout import Layout
from driftlib.own_data.line_up import MOST_CLASSES
from driftlib.own_data.monitor import present_since

_FEW_TAGS = 20  # with more, new ones are nothing odd
_SURELY_SEEN = 10  # a class that is expected in so many rows is not absent by chance
_SLIPS = 2  # rows; a label that more have is no typing error
_LONG_RUN = 50  # rows; a shorter one may well be corrected whole
_ALIKE = 0.66  # the share of letters that 'yse' has in common with 'yes'


def check_new_classes(
    model: Any, layout: Layout, y: np.ndarray, cells: Sequence[Any], confirmed: Collection[str]
) -> list[Any]:
    """Return the classes that a file adds, or refuse if one is in doubt and not ``confirmed``."""
    classes, recent = model.classes_.tolist(), Counter(model._store_.labels[-1000:].tolist())
    added = [label for label in dict.fromkeys(y.tolist()) if label not in classes]
    most = MOST_CLASSES if model.__sklearn_tags__().classifier_tags.multi_class else 2
    if added and len(classes) + len(added) > most:
        limit = "An SVM strategy takes two" if most == 2 else f"A model takes up to {most}"
        raise ValueError(
            f"{limit} classes, but the file adds {listing(added, 5)} to {listing(classes, 5)}. "
            "Correct the labels, or train afresh with --positive or another --learner."
        )
    shares = {label: recent[label] / recent.total() for label in classes}
    labels, is_closed = y.tolist(), True
    if layout.positive is not None:  # the classes are True and False, so look at the tags
        positive, is_closed = key(layout.positive), 0 < len(layout.tags) <= _FEW_TAGS
        shares = dict.fromkeys([*layout.tags, "", "false"], 0.0) | {positive: shares.get(True, 0)}
        firsts = (key([*tags_of(cell), ""][0]) for cell in cells)
        labels = [positive if label else tag for label, tag in zip(y, firsts, strict=True)]
    settled = {*map(meaning, confirmed)}
    new = Counter(it for it in labels if it not in shares and meaning(it) not in settled)
    if new and (why := _doubt(labels, new, shares, is_closed)):
        raise ValueError(
            f"The model does not know {listing(new, 5)}, and {why}. If labels were recoded, "
            "mistyped or cut off, correct them; name each real new one in --new-class."
        )
    return added


def _doubt(
    labels: list[Any], new: Counter[Any], shares: Mapping[Any, float], is_closed: bool
) -> str | None:
    present = set(labels)
    for label, share in shares.items():
        if label not in present and share * len(labels) >= _SURELY_SEEN:
            return f"none of {counted(len(labels), 'row')} has the common {quoted(label)}"
    for label, count in new.items():
        for known in shares:
            if (is_closed or shares[known]) and resembles(key(label), key(known), count):
                return f"{quoted(label)} is much like {quoted(known)}"
    if not is_closed or len(shares) == 1:
        return None
    since_first = labels[labels.index(next(iter(new))) :] if len(new) > 1 else labels
    if shares.keys().isdisjoint(since_first):
        return "no label that it knows stands among them"
    if all(isinstance(meaning(it), str) for it in shares if it not in ("", "false")):
        return None if all(isinstance(meaning(it), str) for it in new) else "its labels are words"
    return None


def resembles(label: str, known: str, count: int) -> bool:
    """Whether a label of so many rows may be a short or mistyped form of a known one."""
    if whole_number(label) is not None:
        return whole_number(label) == whole_number(known)
    if known.startswith(label):
        return count <= _SLIPS or known[len(label) :].isalpha()
    is_numbered = label.rstrip("0123456789") == known.rstrip("0123456789")  # team4 beside team3
    return (
        count <= _SLIPS and not is_numbered and SequenceMatcher(None, label, known).ratio() > _ALIKE
    )


def check_not_swapped(
    model: Any, serials: np.ndarray, y: np.ndarray, confirmed: Collection[str]
) -> None:
    """Refuse other labels for a whole run of known rows, which have these serial numbers.

    If the run begins or ends at a change, its old labels were the odd ones, and this mends them.
    """
    if confirmed or len({*y}) < 2 or len(y) < max(_LONG_RUN, 0.9 * np.ptp(serials)):
        return
    store = model._store_
    batches = store.batches[np.isin(store.serials, serials)]
    changes = {it.batch for it in getattr(model, "changes_", [])} | {present_since(model)} - {0}
    if not len(batches) or changes.isdisjoint(np.add.outer(batches[[0, -1]], [-1, 0, 1]).flat):
        raise ValueError(
            f"{len(y):,} known rows in a run all have another label now, as if the classes were "
            "swapped. Correct the file or, if it is right, name one of its labels in --new-class."
        )


def check_not_cut_off(y: np.ndarray) -> None:
    """Refuse a training file whose very last label is the start of another, and stands alone."""
    last, counts = y[-1], Counter(y.tolist())
    if isinstance(last, str) and counts[last] == 1:
        for label, count in counts.items():
            if count > _SLIPS and label.startswith(last) and label[len(last) :].isalpha():
                raise ValueError(
                    f"Only the last row has the label {quoted(last)}, so the file seems to be cut "
                    f"off in {quoted(label)}. Copy it again, or remove that row."
                )
