from .adacc import ADACC as ADACC
from .evaluation import evaluate as evaluate
from .learners.adapter import DriftAdapter as DriftAdapter
from .learners.drift_classifier import DriftClassifier as DriftClassifier
from .learners.drift_svm import DriftSVM as DriftSVM
from .learners.topics import TopicDriftSVM as TopicDriftSVM
from .learners.transductive import TransductiveDriftSVM as TransductiveDriftSVM
from .saving import load as load
from .saving import save as save
from .svm.transductive import TransductiveSVM as TransductiveSVM
from .svm.weighted import WeightedSVM as WeightedSVM
from .text import LtcVectorizer as LtcVectorizer

__version__: str
