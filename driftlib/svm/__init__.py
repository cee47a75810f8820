"""The support vector machine with a weight per example, its solvers and its error estimates."""

from driftlib.svm.estimates import Estimate
from driftlib.svm.weighted import WeightedSVM
