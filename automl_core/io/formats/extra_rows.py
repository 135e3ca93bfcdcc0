"""Rows that are not cases: more header rows above the data, and summaries below it."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem, listed, remedy
from automl_core.io.columns.cells import Cells, Reader
from automl_core.io.columns.numbers import is_numeral
from automl_core.io.grid import Grid, shown

_MOST_HEADER_ROWS = 5
_MOST_SUMMARY_ROWS = 10
_SAMPLE = 200  # rows and columns that show what the data looks like

_REMARK = r"\.?(\s*([(\[:=±/,&+]|n\s*=).*)?"  # as in "Total (n=120)" and "Mean ± SD"
_SUMMARY = re.compile(
    r"((grand |sub|column |overall )?(totals?|sums?|averages?|avg|means?|median)|overall"
    rf"|st(andar)?d?\.? ?(dev(iation)?|err(or)?)|std|variance){_REMARK}",
    re.IGNORECASE,
)
# Alone, each may be a case: SD is a state, and Max a name.
_STATISTIC = re.compile(
    rf"(s\.?d|sem?|n|count|min(imum)?|max(imum)?|range){_REMARK}", re.IGNORECASE
)


def without_extra_rows(grid: Grid, options: ReadOptions) -> Grid:
    """The cases alone. The other rows become problems, and so cause no more in their columns."""
    if grid.stored.any():  # a format with types has no place for such rows
        return grid
    reader = Reader(grid, options)
    open_start = grid.transposed or (grid.header_line and not options.data_line)
    start = _header_rows(grid, reader.markers) if open_start else 0
    problems = [_more_header(grid, start)] if start else []
    if grid.transposed and _SUMMARY.fullmatch(last := grid.names[-1]):
        message = f"The last row, {last!r}, is read as a feature."
        problems.append(Problem.remark(message, remedy("To leave it out", drop=last)))
    summaries, line = _summaries(grid, reader.markers), "column" if grid.transposed else "row"
    for row, j in summaries.items():
        cause = f"{shown(grid.cells(j)[row])} marks a summary of the data."
        message = f"{cause} Delete that {line}, or rename it if it is a case."
        problems += Cells(reader, j).error(row, message, code="summary_row").problems
    return grid.noting(*problems).take(np.setdiff1d(np.arange(start, len(grid)), list(summaries)))


def _more_header(grid: Grid, rows: int) -> Problem:
    if grid.transposed:
        described = listed([shown(cell) for cell in grid.cells(0)[:rows]])
        return Problem.remark(f"Columns that describe the rows are left out: {described}.")
    first, data = int(grid.lines[0]), int(grid.lines[rows])
    where = f"{grid.unit} {first}" if rows == 1 else f"{grid.unit}s {first} to {data - 1}"
    return Problem.stop(
        "more_header",
        f"The header seems to go on in {where}, with {shown(max(grid.first_row(), key=len))}.",
        remedy("To skip that", data_line=data),
        remedy("If it is data", data_line=first),
        line=first,
    )


def _header_rows(grid: Grid, markers: Collection[str]) -> int:
    """How many of the first rows are unlike the rest, as questions or units are unlike answers."""
    names = 1 if grid.transposed else 0  # the samples' names may be numbers
    if any(map(is_numeral, grid.first_row()[names:_SAMPLE])):
        return 0
    columns = [column.split("\0", _SAMPLE)[:_SAMPLE] for column in grid.strings[:_SAMPLE]]
    for rows in range(min(_MOST_HEADER_ROWS, len(grid) - 1), 0, -1):
        telling = [cells for cells in columns if _is_regular(cells[rows:], markers)]
        if all(_stands_out(telling, row, rows, markers) for row in range(rows)):
            return rows
    return 0


def _stands_out(columns: list[list[str]], row: int, start: int, markers: Collection[str]) -> bool:
    """Whether a row has two cells or more, all words that the rows from `start` on lack."""
    filled = [cells for cells in columns if cells[row] not in markers]
    return len(filled) >= 2 and not any(is_numeral(c[row]) or c[row] in c[start:] for c in filled)


def _is_regular(cells: Sequence[str], markers: Collection[str]) -> bool:
    """Whether the cells are numbers or a few levels, so that another kind stands out."""
    present = [cell for cell in cells if cell not in markers]
    few = 3 * len(set(present)) <= min(len(present), 30)
    return bool(present) and (few or all(map(is_numeral, present)))


def _summaries(grid: Grid, markers: Collection[str]) -> dict[int, int]:
    """The last rows whose only word names a statistic, each with that word's column."""
    count = min(_MOST_SUMMARY_ROWS, len(grid) - 2)
    if count < 1:
        return {}
    tails = [column.rsplit("\0", count)[1:] for column in grid.strings]
    found, certain = {}, False
    for row, cells in enumerate(zip(*tails, strict=True), len(grid) - count):
        words = [j for j, cell in enumerate(cells) if cell[:1].isalpha() and cell not in markers]
        if len(words) == 1:
            word = cells[j := words[0]]
            summary = _SUMMARY.fullmatch(word)
            if (summary or _STATISTIC.fullmatch(word)) and grid.cells(j).count(word) == 1:
                found[row] = j
                certain = certain or bool(summary)
    return found if certain else {}
