"""The estimator, and what can be asked of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from driftlib._utils.checks import check_integer
from driftlib._utils.estimators import Classifier
from driftlib.learners.drift_classifier import design
from driftlib.learners.drift_classifier.amending import AmendableSteps

_UNSEEN_SCORE = -1000.0  # finite, yet a probability of exactly 0


@dataclass(eq=False, repr=False, kw_only=True)
class DriftClassifier(Classifier, AmendableSteps):
    """A classifier of drifting texts, numbers or tables, with nothing to tune.

    It cuts the past into segments of one concept each, and measures how the concepts are related.
    One SVM then learns from all segments at once, each as a mixture of a few shared classifiers.
    So a returning concept is known again from a few labels, and a new one borrows what still holds.
    A long memory, which learns each row once, votes too. It draws on all history, and reads a
    text's negations, numbers and pairs of words. On numbers and tables, two forests
    and the nearest rows in space and time follow curved boundaries, and drift that touches only
    one region.

    Any number of classes may appear at any time. Numeric columns are scaled from past rows.
    There is no seed to set: the same batches give the same model.

    A small batch is learned quickly, by the long memory and the neighbours. The rest is fitted
    again in a *review*: when enough rows wait for one, and at once if they were predicted badly.

    Parameters
    ----------
    max_rows : int
        How many labelled rows to keep, which bounds the time of a step. Only these can be
        corrected, or show a change; older ones live on in the long memory. Each old concept and
        each class keeps a few; otherwise the oldest go first. Of a larger batch or ``fit`` it
        keeps up to 20,000, beside some earlier rows, and the excess then goes little by little.
        Up to an eighth more may wait for a review.
    remember : bool
        False ignores the labels from before the latest change, to show what they are worth.
        Their rows still shape the vocabulary, the latent components and the scales.
    vectorizer : LtcVectorizer, optional
        The settings for the SVM's words. The long memory leaves out only stop words that you list.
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

    @property
    def drifts_constantly_(self) -> bool:
        """Whether a good part of the last twenty or so batches differed from those before."""
        check_is_fitted(self)
        return self._drift_rate_ > design.CONSTANT_DRIFT

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds of ``classes_[1]``; with more classes, their log probabilities."""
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

    def _scores(self, X: Any) -> np.ndarray:
        """Return log probabilities for all of ``classes_``."""
        rows = self._encoded(X)
        vectors = self._features_.transform(rows)
        shares = self._blend_.shares(self._voting())
        chances = np.tensordot(shares, self._chances(rows, vectors, shares > 0), 1)
        scores = np.full((rows.size, len(self.classes_)), _UNSEEN_SCORE)
        places = np.searchsorted(self.classes_, self._trained_classes_)
        scores[:, places] = np.log(np.maximum(chances, 1e-300))
        return scores
