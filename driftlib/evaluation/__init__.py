"""Test-then-train evaluation, its results and their plots."""

from driftlib.evaluation.comparison import Comparison, compare
from driftlib.evaluation.prequential import evaluate
from driftlib.evaluation.result import Result
