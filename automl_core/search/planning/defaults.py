"""Budgets that follow a table's size. They look at its shape alone."""

from dataclasses import dataclass

import numpy as np

from automl_core.plugin.contracts import Shape
from automl_core.search.space import SIZES
from automl_core.search.tuning.openings import rungs

# Beyond a trial for each model and rung. Few rows cannot tell many candidates apart.
FURTHER_TRIALS = 5
SEARCH_WORK = 3e6  # the most work that one search takes on; it samples its rows to stay under it
FEWEST_SEARCH_ROWS = 2000
NARROWEST = 200  # a basis expansion makes even a narrow table about this wide
WIDEST = 2000  # beyond this, columns are screened, or solved for in the space of the rows


@dataclass(frozen=True)
class Budget:
    outer: str
    inner: int
    trials: int
    search_rows: int


def budget(shape: Shape, models: int) -> Budget:
    """Work is rows × columns × classes. Large tables need fewer folds for a steady estimate."""
    outputs = shape.classes if shape.classes > 2 else 1
    per_row = float(np.clip(shape.cells / shape.rows, NARROWEST, WIDEST)) * outputs
    work = shape.rows * per_row
    search_rows = min(shape.rows, max(int(SEARCH_WORK / per_row), FEWEST_SEARCH_ROWS))
    sizes = tuple(size for size in SIZES if size < shape.features)
    trials = models + len(rungs(sizes)) + FURTHER_TRIALS
    if work > 5e6 or shape.ordered:
        return Budget("1x5", 3 if work > 5e6 else 5, trials, search_rows)
    if work > 7e5:
        return Budget("2x5", 3 if shape.rows >= 2000 else 5, trials, search_rows)
    repeats = 5 if shape.rows < 200 else 3 if shape.rows < 1000 else 2
    return Budget(f"{repeats}x10", 5, trials, search_rows)
