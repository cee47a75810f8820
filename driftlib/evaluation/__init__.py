"""Test-then-train evaluation, its results and their plots."""

from driftlib.evaluation.prequential import evaluate
from driftlib.evaluation.result import Result

__all__ = ["Result", "evaluate"]
