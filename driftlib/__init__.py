"""Learning when the target changes over time."""

from typing import TYPE_CHECKING

from driftlib._lazy import on_first_use

if TYPE_CHECKING:
    from driftlib.adacc import ADACC
    from driftlib.evaluation import evaluate
    from driftlib.learners.adapter import DriftAdapter
    from driftlib.learners.drift_classifier import DriftClassifier
    from driftlib.learners.drift_svm import DriftSVM
    from driftlib.learners.topics import TopicDriftSVM
    from driftlib.learners.transductive import TransductiveDriftSVM
    from driftlib.saving import load, save
    from driftlib.svm.transductive import TransductiveSVM
    from driftlib.svm.weighted import WeightedSVM
    from driftlib.text import LtcVectorizer

__version__ = "0.2.0"

__all__ = [
    "ADACC",
    "DriftAdapter",
    "DriftClassifier",
    "DriftSVM",
    "LtcVectorizer",
    "TopicDriftSVM",
    "TransductiveDriftSVM",
    "TransductiveSVM",
    "WeightedSVM",
    "evaluate",
    "load",
    "save",
]

_HOMES = {
    "ADACC": "adacc",
    "DriftAdapter": "learners.adapter",
    "DriftClassifier": "learners.drift_classifier",
    "DriftSVM": "learners.drift_svm",
    "LtcVectorizer": "text",
    "TopicDriftSVM": "learners.topics",
    "TransductiveDriftSVM": "learners.transductive",
    "TransductiveSVM": "svm.transductive",
    "WeightedSVM": "svm.weighted",
    "evaluate": "evaluation",
    "load": "saving",
    "save": "saving",
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)
