"""A table's columns and problems, for the page on which they are mended."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem, Problems

if TYPE_CHECKING:
    from automl_core.io.columns.features import ColumnReport
    from automl_core.io.grid import Grid

_MOST_VALUES = 12


@dataclass(frozen=True)
class SurveyedColumn:
    name: str
    kind: str
    missing: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Survey:
    sheets: Sequence[str] = ()
    rows: int = 0
    columns: Sequence[SurveyedColumn] = ()  # none if the file is no table, as it is read now
    problems: Sequence[Problem] = ()
    values: Sequence[str] = ()  # of the event column, or else of the target, if it has few


def survey_table(table: Path, layout: ReadOptions, options: ReadOptions) -> Survey:
    """`layout` is `options` without those that name columns."""
    from automl_core.io.files import inspect_file
    from automl_core.io.formats.source import load_grid, sheet_names

    problems, sheets = Problems(), sheet_names(table)
    read = problems.attempt(None, inspect_file, table, options)
    found = Survey(sheets, problems=problems.found)
    if read:
        found = Survey(sheets, read.rows, _columns(read.columns), read.problems)
    if read and not options.target:
        return found
    expected = [options.target] if options.target else []
    if not (grid := Problems().attempt(None, load_grid, table, layout, expected)):
        return found
    if not read:
        remarks = (problem for problem in grid.problems if problem.treatment != "stop")
        columns = _columns_despite_problems(grid, layout)
        found = Survey(sheets, len(grid), columns, [*problems.found, *remarks])
    return replace(found, values=_values(grid, layout, options.event or options.target))


def _columns_despite_problems(grid: Grid, layout: ReadOptions) -> list[SurveyedColumn]:
    from automl_core.io.columns.features import learn_features

    problems = Problems()
    features = problems.attempt(None, learn_features, grid, layout) or learn_features(
        grid, replace(layout, drop=_troubled(grid, problems) or grid.names)
    )
    return _columns(features.reports())


def _troubled(grid: Grid, problems: Problems) -> tuple[str, ...]:
    named = {problem.column for problem in problems.found}
    return tuple(name for name in grid.names if name in named)


def _values(grid: Grid, layout: ReadOptions, name: str | None) -> list[str]:
    from automl_core.io.columns.cells import Reader

    cells = Reader(grid, layout).find(name)
    values = sorted(filter(None, set(cells.filled))) if cells else []
    return values if len(values) <= _MOST_VALUES else []


def _columns(reports: Iterable[ColumnReport]) -> list[SurveyedColumn]:
    return [SurveyedColumn(r.name, r.kind, r.missing, r.examples) for r in reports]
