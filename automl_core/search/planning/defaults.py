"""Folds that follow a table's size. They look at its shape alone."""

from automl_core.plugin.contracts import Shape
from automl_core.search.space import work


def usual_folds(shape: Shape) -> tuple[str, int]:
    """The outer scheme and the inner folds. Large tables need fewer for a steady estimate."""
    inner = 3 if work(shape) > 5e6 or shape.rows >= 600 else 5
    if work(shape) > 5e6 or shape.ordered:  # periods come out the same in every repeat
        return "1x5", inner
    if work(shape) > 7e5:
        return "2x5", inner
    return f"{5 if shape.rows < 200 else 3 if shape.rows < 1000 else 2}x10", inner
