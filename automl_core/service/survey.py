"""A table's columns and problems, for the page on which they are mended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem, Problems
from automl_core.io.columns.cells import Reader
from automl_core.io.columns.features import ColumnReport, learn_features
from automl_core.io.grid import Grid

_MOST_VALUES = 12


@dataclass(frozen=True)
class Survey:
    sheets: Sequence[str] = ()
    rows: int = 0
    columns: Sequence[ColumnReport] = ()  # none if the file is no table, as it is read now
    problems: Sequence[Problem] = ()
    values: Sequence[str] = ()  # of the event column, or else of the target, if it has few


def survey_table(table: Path, layout: ReadOptions, options: ReadOptions) -> Survey:
    """`layout` is `options` without those that name columns."""
    from automl_core.io.files import inspect_grid, load_training
    from automl_core.io.formats.source import sheet_names

    problems, sheets = Problems(), sheet_names(table)
    if not (loaded := problems.attempt(None, load_training, table, options)):
        return Survey(sheets, problems=problems.found)
    grid, with_roles = loaded
    values = _values(grid, layout, options.event or options.target)
    if read := problems.attempt(None, inspect_grid, grid, with_roles):
        return Survey(sheets, read.rows, read.columns, read.problems, values)
    remarks = (problem for problem in grid.problems if problem.treatment != "stop")
    columns = _columns_despite_problems(grid, layout)
    return Survey(sheets, len(grid), columns, [*problems.found, *remarks], values)


def _columns_despite_problems(grid: Grid, layout: ReadOptions) -> Sequence[ColumnReport]:
    """Those that cannot be read are shown as left out."""
    problems = Problems()
    if features := problems.attempt(None, learn_features, grid, layout):
        return features.reports()
    named = {problem.column for problem in problems.found}
    troubled = tuple(name for name in grid.names if name in named)
    return learn_features(grid, replace(layout, drop=troubled or grid.names)).reports()


def _values(grid: Grid, layout: ReadOptions, name: str | None) -> list[str]:
    cells = Reader(grid, layout).find(name)
    values = sorted(filter(None, set(cells.filled))) if cells else []
    return values if len(values) <= _MOST_VALUES else []
