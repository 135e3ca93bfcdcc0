"""Metrics, intervals and comparisons: pure functions of held-out predictions."""
