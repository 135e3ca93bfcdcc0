"""Values of new rows that lie far outside training. The ranges serve this warning, and no model."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from automl_core.core.problems import Problem, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.io.grid import Grid

_FEWEST_ROWS = 10  # fewer show no range
_WIDTHS = 3  # how far beyond a range a value may lie, in widths of that range


def allowance(columns: int) -> float:
    """Among thousands of columns some have an extreme value by chance, so it takes more."""
    return float(max(1, np.sqrt(columns / 30)))


def ranges_of(table: Table) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each dense numeric column that varies."""
    if len(table) < _FEWEST_ROWS:
        return {}
    names = table.layout.numeric
    values = table.dense[:, : len(names)]
    ends = zip(names, np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist(), strict=True)
    return {name: (low, high) for name, low, high in ends if low < high}


def far_values(grid: Grid, table: Table, recipe: Recipe, needed: Collection[str]) -> list[Problem]:
    """A warning for each needed column of `table`, read from `grid`, that has such a value."""
    names, wanted = table.layout.numeric, set(needed).intersection(recipe.ranges)
    at = [j for j, name in enumerate(names) if name in wanted]
    if not at:
        return []
    low, high = np.array([recipe.ranges[names[j]] for j in at]).T
    margin, values = _WIDTHS * allowance(len(at)) * (high - low), table.dense[:, at]
    far = (values < low - margin) | (values > high + margin)
    problems = []
    for i in np.flatnonzero(far.any(axis=0)).tolist():
        name, row = names[at[i]], int(far[:, i].argmax())
        j = grid.position(name)
        span = "the dates" if recipe.kinds[name] == "date" else f"the {low[i]:g} to {high[i]:g}"
        message = (
            f"{grid.where(row, j)}: {grid.cells(j)[row]} is far outside {span} of training. Such "
            f"rows: {far[:, i].sum():,}. Their predictions are unreliable. Check the unit."
        )
        problems.append(
            Problem.note(
                "outside_training",
                message,
                remedy("If it is a code", missing=grid.cells(j)[row]),
                **grid.facts(row, j),
            )
        )
    return problems
