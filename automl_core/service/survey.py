"""A table's columns and problems, for the page on which they are mended.

The server holds the records, so what reads a file is imported only where a child calls it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem, Problems

if TYPE_CHECKING:
    from automl_core.io.grid import Grid
    from automl_core.io.reports import ColumnReport

_FEW_WORDS = 6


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
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)  # among a column's numbers
    notes: Sequence[Problem] = ()  # those that do not stop a search


def survey_table(table: Path, layout: ReadOptions, options: ReadOptions) -> Survey:
    """`layout` is `options` without those that name columns."""
    from automl_core.io.files import inspect_file
    from automl_core.io.loading import load_cases

    problems, sheets = Problems(), sheets_of(table)
    if read := problems.attempt(None, inspect_file, table, options):
        columns = _columns(read.columns)
        return Survey(sheets, read.rows, columns, notes=read.problems)
    expected = [options.target] if options.target else []
    loaded = Problems().attempt(None, load_cases, table, layout, expected)
    if not loaded:
        return Survey(sheets, problems=problems.found)
    grid = loaded[0]
    words = {name: _words(grid, layout, name) for name in _troubled(grid, problems)}
    columns = _columns_despite_problems(grid, layout)
    return Survey(
        sheets,
        len(grid),
        columns,
        problems.found,
        words,
        [p for p in grid.problems if p.treatment != "stop"],
    )


def _columns_despite_problems(grid: Grid, layout: ReadOptions) -> list[SurveyedColumn]:
    from automl_core.io.columns.features import learn_features
    from automl_core.io.reports import column_reports

    problems = Problems()
    features = problems.attempt(None, learn_features, grid, layout) or learn_features(
        grid, replace(layout, drop=_troubled(grid, problems) or grid.names)
    )
    return _columns(column_reports(grid, layout, features))


def _troubled(grid: Grid, problems: Problems) -> tuple[str, ...]:
    named = {problem.column for problem in problems.found}
    return tuple(name for name in grid.names if name in named)


def _words(grid: Grid, layout: ReadOptions, name: str) -> list[str]:
    """The cells that are no numbers, if they are so few that each may mean missing."""
    from automl_core.io.columns.numbers import NumberReader

    j = grid.position(name)
    cells, strays = grid.cells(j), NumberReader(grid, layout).read(j).strays
    words = list(dict.fromkeys(cells[row] for row in strays))
    return words if len(words) <= _FEW_WORDS and len(strays) < len(cells) else []


def _columns(reports: Iterable[ColumnReport]) -> list[SurveyedColumn]:
    return [SurveyedColumn(r.name, r.kind, r.missing, r.examples) for r in reports]


def sheets_of(table: Path) -> list[str]:
    from automl_core.io.formats.source import sheet_names

    return sheet_names(table)
