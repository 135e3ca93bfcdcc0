"""Moved to search.threads."""

from automl_core.search.threads import single_threaded

__all__ = ["single_threaded"]
