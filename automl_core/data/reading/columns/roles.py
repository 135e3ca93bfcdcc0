"""Columns that say whose a row is, and when it was: its group and its time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from automl_core.arrays import Floats
from automl_core.data.reading.columns.dates import look_like_dates, read_dates
from automl_core.data.reading.columns.levels import read_levels
from automl_core.data.reading.columns.numbers import NumberReader
from automl_core.data.reading.grid import shown
from automl_core.data.reading.options import ReadOptions
from automl_core.data.reading.recipe import Recipe
from automl_core.errors import AutoMLError, listed


def read_groups(reader: NumberReader, j: int) -> list[str]:
    grid = reader.grid
    names = read_levels(grid.cells(j), reader.blanks)
    if None in names:
        raise AutoMLError(
            f"{grid.where(names.index(None), j)} is empty, but --group needs a value in every "
            "row. Fill it in, with a value of its own if the row belongs with no other."
        )
    # Two spellings of one name must not put an individual on both sides of a split.
    return [str(name).casefold() for name in names]


def read_times(reader: NumberReader, j: int) -> Floats:
    """Dates, or numbers that rise with time."""
    grid = reader.grid
    distinct = dict.fromkeys(() if grid.stored[j] else reader.present(j))
    if grid.names[j] in grid.date_formats or look_like_dates(distinct):
        parsed, _ = read_dates(grid, j, reader.markers, reader.options.dates)
    else:
        parsed = reader.read(j)
    if len(lacking := np.flatnonzero(np.isnan(parsed.values))):
        cell = grid.cells(j)[lacking[0]]
        raise AutoMLError(
            f"{grid.where(lacking[0], j)} {f'holds {shown(cell)}' if cell else 'is empty'}, but "
            f"--order-by needs a date or a number in every row. Such rows: {len(lacking):,}. "
            "Fill them in, or remove them."
        )
    return reader.finite(j, parsed)


def order_hint(recipe: Recipe, options: ReadOptions) -> Iterator[str]:
    if (dates := recipe.named("date")) and options.order_by is None:
        yield (
            "If the model is meant for later rows, random folds can flatter it. To test forward "
            f"in time, pass --order-by with the date of each row: {listed([*map(repr, dates)])}."
        )
