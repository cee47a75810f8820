"""The paper's strategies around any scikit-learn classifier."""

from driftlib.learners.adapter.estimator import DriftAdapter

__all__ = ["DriftAdapter"]
