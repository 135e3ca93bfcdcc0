"""Moved to search.plan."""

from automl_core.search.plan import Plan, make_plan

__all__ = ["Plan", "make_plan"]
