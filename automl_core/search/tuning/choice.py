"""Moved to search.choice."""

from automl_core.search.choice import Blend

__all__ = ["Blend"]
