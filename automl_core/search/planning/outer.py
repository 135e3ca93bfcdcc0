"""Moved to search.outer."""

from automl_core.search.outer import MOST_SEARCHES, Outer

__all__ = ["MOST_SEARCHES", "Outer"]
