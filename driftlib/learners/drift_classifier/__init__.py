"""A learner with nothing to tune, which relates each past concept to the present one."""

from driftlib.learners.drift_classifier.changes import Change
from driftlib.learners.drift_classifier.estimator import DriftClassifier

__all__ = ["Change", "DriftClassifier"]
