"""The chapters' name for the adapter that ``evaluate`` puts round river's models."""

from driftlib.evaluation.river_adapter import River

__all__ = ["River"]
