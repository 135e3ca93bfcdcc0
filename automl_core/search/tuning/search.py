"""Moved to search.trials."""

from automl_core.search.trials import Search

__all__ = ["Search"]
