"""Run notebooks, sweep them over parameters, and build the book."""
