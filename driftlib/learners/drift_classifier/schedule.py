"""When to review: to fit the features, the cuts, the SVMs and the trees to all remembered rows.

A review costs the same however few rows are new. So rows that bring no news wait for the next one.
"""

import numpy as np

from driftlib.learners.drift_classifier import design


def is_review_due(
    losses: np.ndarray, n_new: int, n_waiting: int, n_present: int, max_rows: int
) -> bool:
    """Whether enough rows wait, or they were predicted badly.

    The ``losses`` end with the rows that wait, and those with the new ones. The present concept was
    fitted to ``n_present`` rows, and the fewer these are, the more a new one adds.
    """
    is_enough = n_waiting >= min(design.WAITING_SHARE * n_present, design.MOST_WAITING * max_rows)
    return is_enough or _is_alarming(losses, n_new) or _is_alarming(losses, n_waiting)


def _is_alarming(losses: np.ndarray, n_last: int) -> bool:
    usual, last = losses[:-n_last], losses[-n_last:]
    usual, last = usual[~np.isnan(usual)], last[~np.isnan(last)]
    if not len(usual) or not len(last):
        return True
    # Recent rows set the standard only if they went better, or one bad batch would hide the next.
    usual = min(usual, usual[-design.RECENT_ROWS :], key=np.mean)
    return last.mean() - usual.mean() > design.ALARM * usual.std() / np.sqrt(len(last))
