"""The ADACC estimator: input checks, labels, and the alternation of learning and checking."""

from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from driftlib._rows.containers import stacked
from driftlib._rows.scaler import Rescaler
from driftlib._utils.estimators import (
    BinaryClassifier,
    all_or_nothing,
    check_labels,
    check_same_order,
    is_text,
    merge_classes,
)
from driftlib._utils.inspection import takes_counts
from driftlib.adacc.kernels import CsrRows
from driftlib.adacc.memory import check_stability
from driftlib.adacc.pool import GeneralPool, Pool
from driftlib.adacc.scaling import Scaling, next_review
from driftlib.adacc.state import CHECK, Settings, State, resolve
from driftlib.learners.time_order import is_sorted_by_class

_LARGEST_VALUE = 1e100  # Beyond it, products of weights and values could overflow.


@dataclass(eq=False, repr=False)
class ADACC(BinaryClassifier):
    """Anticipative dynamic adaptation to concept change, for two classes, row by row.

    A pool of learners adapts by replacing one of its worse half at regular times. When its better
    half agrees and is right, the concept is kept as a snapshot. The snapshots, and a forecast of
    the next one, compete with the pool on the most recent examples.

    Parameters
    ----------
    preset : {"paper", "strong"}
        ``"paper"``: perceptrons, of which the best candidate alone predicts. ``"strong"``:
        passive-aggressive learners with replays, a weighted vote, snapshots that are averaged
        and refined, and allowance for label noise. A parameter left at ``None`` takes the
        preset's value.
    max_snapshots : int
        The size of the memory. 0 turns off memory and anticipation.
    anticipation : {"elman", "elman_printed", "linear", "great_circle", "placebo", None}
        How the next snapshot is forecast: by an Elman network that learns the step to it, by one
        that learns the snapshot itself (as the paper has it), by repeating the last step, by
        repeating the last turn, at random (a control for experiments), or not at all.
    forget : {"least_recurring", "oldest"}
        The snapshot that a full memory drops. Of equally recurring ones, the oldest goes.
    estimator : classifier with ``partial_fit``, optional
        Replaces the preset's learners, on a path that is thousands of times slower. Anticipation
        needs it to have ``coef_``. The first call must show or name both classes.
    n_learners : int, optional
        N, the size of the pool; 10.
    evaluation_window : int, optional
        τ_eval, the number of latest examples on which candidates are ranked; 20.
    maturity : int, optional
        τ_mat, the examples between replacements, for which a new learner is safe; 20.
    stability_window : int, optional
        τ_s, the examples between stability checks, and those that a check uses; 100.
    stability_threshold : float, optional
        θ_I, the stability index above which a snapshot is considered; 0.9.
    redundancy_threshold : float, optional
        θ_d. A snapshot is kept if its kappa with every stored one is below this; 0.8.
    follow_noise : bool, optional
        Whether the stability threshold, and the steps of the learners of ``"strong"``, shrink
        with the estimated label noise; on in ``"strong"``.
    replays : int, optional
        Examples that each learner draws from its last 200 and learns again after each new one;
        0 in ``"paper"``, 10 in ``"strong"``.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels. A positive score means ``classes_[1]``.
    n_features_in_ : int

    Notes
    -----
    X may be dense or sparse. Columns far from unit size are standardised by past rows, and wild
    values are clipped; rows like the paper's stay as they are. The result does not depend on how
    the rows are split across calls. Parameters cannot change in mid-stream.

    References
    ----------
    G. Jaber, A. Cornuéjols and P. Tarroux, "Anticipative and Dynamic Adaptation to Concept
    Changes".

    Examples
    --------
    >>> from driftlib.streams import hyperplane
    >>> stream = hyperplane("rotating", seed=0)
    >>> model = ADACC("strong", random_state=0)
    >>> predictions = model.prequential(stream.X, stream.y)
    >>> print(f"{(predictions == stream.y).mean():.0%}")
    95%
    >>> model.snapshots_.shape[1], model.forecast_.shape
    (11, (11,))
    """

    preset: str = "paper"
    _: KW_ONLY
    max_snapshots: int = 100
    anticipation: str | None = "elman"
    forget: str = "least_recurring"
    estimator: Any = None
    n_learners: int | None = None
    evaluation_window: int | None = None
    maturity: int | None = None
    stability_window: int | None = None
    stability_threshold: float | None = None
    redundancy_threshold: float | None = None
    follow_noise: bool | None = None
    replays: int | None = None
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Start afresh and learn the rows in order; or, if they are sorted by class, shuffled."""
        self._learn(X, y, None, afresh=True, may_shuffle=True)
        return self

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn the rows in order. ``classes`` may name labels that have not appeared yet."""
        self._learn(X, y, classes, afresh=not hasattr(self, "classes_"))
        return self

    def prequential(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> np.ndarray:
        """Predict each row and then learn it, going on from what was learned before.

        The very first row of a stream is predicted from nothing, as ``classes_[0]``.

        Returns
        -------
        ndarray of shape (n_rows,)
            The predictions.
        """
        scores = self._learn(X, y, classes, afresh=not hasattr(self, "classes_"))
        return self.classes_[(scores > 0).astype(int)]

    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row on its own; positive means ``classes_[1]``."""
        check_is_fitted(self)
        matrix = _checked_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        if not self._state.both_signs_seen:
            return np.full(matrix.shape[0], self._orientation)
        rows = CsrRows.of(self._scaling.transform(matrix))
        return self._orientation * self._pool(matrix).scores(rows)

    @property
    def snapshots_(self) -> np.ndarray:
        """The weights of the snapshots, a row each, oldest first, with the intercept last."""
        check_is_fitted(self)
        if any(it is not None for it in self._state.learners[len(self._state.births) :]):
            raise AttributeError("These snapshots have no weights: the estimator is not linear.")
        return self._in_own_units(self._state.weights[:, self._state.snapshot_slots].T)

    @property
    def forecast_(self) -> np.ndarray | None:
        """The weights forecast for the next snapshot; None until there are two snapshots."""
        check_is_fitted(self)
        state = self._state
        if len(state.squared_norms) == len(state.births) + len(state.snapshot_times):
            return None
        return self._in_own_units(state.weights[:, -1])

    @property
    def stability_(self) -> pd.DataFrame:
        """The last 1,000 stability checks, a row each.

        The columns are ``time`` (examples seen), ``stability``, ``threshold``, the ``error`` of
        the pool's best learner since the check before, and whether a snapshot was a ``candidate``
        and was ``kept``.
        """
        check_is_fitted(self)
        checks = self._state.last_checks(every=self._settings.stability_window)
        columns = zip(CHECK.items(), checks.T, strict=True)
        return pd.DataFrame({name: values.astype(kind) for (name, kind), values in columns})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags.sparse = get_tags(self.estimator).input_tags.sparse
        return tags

    @property
    def _orientation(self) -> float:
        return -1.0 if self._first_label == self.classes_[0] else 1.0

    def _in_own_units(self, weights: np.ndarray) -> np.ndarray:
        return self._orientation * self._scaling.rescaler.in_own_units(weights)

    def _pool(self, matrix: Any) -> Pool:
        if self._estimator is None:
            return Pool(self._state, self._settings)
        labels = self.classes_[:: int(self._orientation)]
        general = self._estimator, labels, sparse.issparse(matrix)
        return GeneralPool(self._state, self._settings, *general)

    @all_or_nothing
    def _learn(
        self, X: Any, y: Any, classes: Any, afresh: bool, may_shuffle: bool = False
    ) -> np.ndarray:
        """Return each row's score from before it was learned."""
        check_same_order(X=X, y=y)
        matrix = _checked_matrix(X)
        labels = check_labels(y, matrix.shape[0])
        if may_shuffle and is_sorted_by_class(labels):
            order = np.random.default_rng(0).permutation(len(labels))
            matrix, labels = matrix[order], labels[order]
        named = None if classes is None else check_labels(classes, np.size(classes))
        validate_data(self, X, reset=afresh, skip_check_array=True)
        self.classes_ = merge_classes(None if afresh else self.classes_, labels, named)
        if afresh:
            self._start(matrix.shape[1], labels[0])
        else:
            self._resume(len(labels))
        signs = np.where(labels == self._first_label, 1.0, -1.0)
        first_time, state = self._state.time, self._state
        scores = (self._run if takes_counts(self.estimator) else self._run_scaled)(matrix, signs)

        if not state.both_signs_seen:
            # Up to the row that brings the second label, the first is the only answer there is.
            others = np.flatnonzero(signs < 0)
            scores[int(first_time == 0) : others[0] + 1 if len(others) else None] = 1.0
        self._state.both_signs_seen = state.both_signs_seen or bool((signs < 0).any())
        return self._orientation * scores

    def _start(self, n_features: int, first_label: Any) -> None:
        self._settings: Settings = resolve(vars(self))
        self._estimator: Any = self.estimator
        if self.estimator is not None:
            if not hasattr(self.estimator, "partial_fit"):
                raise ValueError(
                    f"estimator must learn row by row, but {type(self.estimator).__name__} has no "
                    "partial_fit. Use one that has, such as SGDClassifier."
                )
            if len(self.classes_) < 2:
                raise ValueError(
                    "The estimator must know both classes from the start, but y has one class. "
                    "Name both with partial_fit(X, y, classes=...)."
                )
        self._first_label: Any = np.asarray(first_label).item()  # its sign is +1
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self._state: State = State(n_features, self._settings, seed)
        self._scaling: Scaling = Scaling(Rescaler.none(), clips=not takes_counts(self.estimator))

    def _resume(self, n_rows: int) -> None:
        same_learner = type(self.estimator) is type(self._estimator)
        if resolve(vars(self)) != self._settings or not same_learner:
            raise ValueError(
                "The parameters have changed since learning began. Set them back to go on, "
                "or call fit to start afresh."
            )
        # Work on a copy wherever the call could stop halfway. A few rows between two checks are one
        # compiled step, and copying wide weights would take far longer than learning them.
        window, time = self._settings.stability_window, self._state.time
        stop = min(time - time % window + window, next_review(time))
        if self._estimator is not None or time + n_rows >= stop:
            self._state = deepcopy(self._state)

    def _run_scaled(self, matrix: Any, signs: np.ndarray) -> np.ndarray:
        """Scale the rows from one review to the next, and learn them in as few goes as it can."""
        first, scores = self._state.time, np.empty(len(signs))
        start, n_learned, scaled = 0, 0, []
        while start < len(signs):
            stop = min(next_review(first + start) - first, len(signs))
            scaled.append(self._scaling.transform(rows := matrix[start:stop]))
            self._scaling, again = self._scaling.after(rows, first + stop)
            if again is not None or stop == len(signs):
                scores[n_learned:stop] = self._run(stacked(scaled), signs[n_learned:stop])
                n_learned, scaled = stop, []
            if again is not None:
                self._relearn(again)
            start = stop
        return scores

    def _relearn(self, matrix: Any) -> None:
        """Start afresh on the same rows, which have new scales."""
        signs = self._state.recent.signs[: self._state.time]
        self._state = State(matrix.shape[1], self._settings, self._state.seed)
        self._run(matrix, signs)

    def _run(self, matrix: Any, signs: np.ndarray) -> np.ndarray:
        state, window = self._state, self._settings.stability_window
        pool, rows, scores = self._pool(matrix), CsrRows.of(matrix), np.empty(len(signs))
        state.make_room(int(np.diff(rows.starts).max()))
        start = 0
        while start < len(signs):
            stop = min(len(signs), start + window - state.time % window)
            part = CsrRows(rows.values, rows.columns, rows.starts[start : stop + 1])
            pool.learn(part, signs[start:stop], scores[start:stop])
            if state.time % window == 0:
                check_stability(pool)
            start = stop
        return scores


def _checked_matrix(X: Any) -> Any:
    if is_text(X):
        raise ValueError(
            "ADACC takes numbers, not texts. Turn them into vectors first, for instance with "
            "scikit-learn's HashingVectorizer."
        )
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X", estimator="ADACC")
    if sparse.issparse(X):
        X = X.copy()
        X.check_format()  # The compiled loop does not check its indices.
        X.sum_duplicates()
    if np.abs(X.data if sparse.issparse(X) else X).max(initial=0) > _LARGEST_VALUE:
        raise ValueError(f"X has values beyond {_LARGEST_VALUE:g}; scale the features.")
    return X
