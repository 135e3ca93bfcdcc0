"""From the records of a text file or a sheet to a grid: ragged rows, names, transposing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median_low

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.io import limits
from automl_core.io.formats.header import (
    Record,
    filled,
    find_header,
    is_transposed,
    look_like_data,
    take_head,
    without_footer,
)
from automl_core.io.grid import Grid, join, pack

_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # pandas's name for a nameless column that it read
_ELSEWHERE = remedy("If the names are elsewhere", header_line=None)
_IN_A_COLUMN = remedy("If they are in a column", transpose=True)
_NO_NAMES = remedy("If there are none", header=False)


def build_grid(
    records: Iterable[Record],
    options: ReadOptions,
    expected: Collection[str],
    unit: str,
    separator: str | None = None,
) -> Grid:
    """The table among `records`. `unit` is what their numbers count: lines, or a sheet's rows."""
    headed, blank, doubled, footer = options.header, list[int](), list[int](), list[int]()
    records = filled((record for record in records if record[0] >= options.first_line), blank)
    if not (head := take_head(records)):
        raise AutoMLError(
            f"Nothing stands on {unit} {options.first_line} or below. Name another."
            if options.first_line > 1
            else "The file is empty. Save or export it again."
        )
    start = find_header(head, options, expected)[0]
    body = head[start + headed :]
    records = without_footer(chain(head[start:], records), body, footer)
    last_rows = [cells for _, cells in without_footer(head[start:], body, [])][-9:]
    if separator == "\t" and (usual := median_low(map(len, last_rows))) > 1:
        records = _single_tabs(records, usual, doubled)
    first_line, first = next(records)
    data_line = options.data_line or first_line + headed
    if data_line < first_line + headed:
        message = f"{data_line} is not below the header, on {unit} {first_line}."
        raise AutoMLError(message, _ELSEWHERE, option="data_line")
    transposed = is_transposed(first, options, expected)
    if transposed and headed and len(first) == len(last_rows[-1]) - 1 and last_rows[-1][-1].strip():
        first = ["", *first]  # R writes no heading over its row names
    limits.check_shape(columns=(width := len(first)))

    lines: list[int] = []
    ragged: dict[int, list[int]] = defaultdict(list)  # lines, by their number of cells
    least = max(j + 1 for j, cell in enumerate(first) if cell.strip()) if headed else width

    def rows() -> Iterator[list[str]]:
        for line, cells in chain([(first_line, first)], records):
            if line < data_line or (headed and cells == first):  # joined files repeat their header
                continue
            if len(cells) < least or any(map(str.strip, cells[width:])):
                ragged[len(cells)].append(line)
            else:
                lines.append(line)
                yield cells if len(cells) == width else (cells + [""] * width)[:width]

    if transposed:
        split = [(row[0], join(row[headed:])) for row in chain([first] * headed, rows())]
        names, strings = [name for name, _ in split], tuple(cells for _, cells in split)
    else:
        names, strings = first, pack(rows(), width)
    problems = [_ragged(unit, at, found, first_line, least) for found, at in ragged.items()]
    if sum(map(len, ragged.values())) > len(lines):  # then the rest is no table either
        raise AutoMLError(problems[:1])
    if start and not lines:
        message = f"The header seems to be on {unit} {first_line}, and no rows follow."
        raise AutoMLError(message, _ELSEWHERE, _IN_A_COLUMN)

    names = [name.strip() if headed else str(j + 1) for j, name in enumerate(names)]
    if transposed:
        grid = _of_samples(names, unit, [first_line] * headed + lines, width, strings, headed)
    else:
        gaps = tuple(line for line in blank if lines and data_line <= line < lines[-1])
        grid = _named(names, "column", range(1, width + 1), lines, strings)
        grid = replace(grid, unit=unit, gaps=gaps, header_line=first_line if headed else None)
    done = {
        f"The header is on {unit} {first_line}. What stands above it was skipped.": start,
        f"The notes below the table were skipped: {_places(unit, footer)}.": footer,
        f"Doubled tabs are read as one, on {_places(unit, doubled)}.": doubled,
    }
    remarks = (Problem.remark(message) for message, holds in done.items() if holds)
    return replace(grid, headed=headed, separator=separator).noting(*problems, *remarks)


def transpose(grid: Grid, options: ReadOptions, expected: Collection[str]) -> Grid:
    """The grid of a format that has no lines, transposed if the options ask for it."""
    if grid.header_line or grid.transposed or not is_transposed(grid.names, options, expected):
        return grid
    if grid.is_sparse:
        raise AutoMLError("A sparse file cannot be transposed. Leave it out.", option="transpose")
    rows = map(list, zip(*map(grid.cells, range(len(grid.names))), strict=True))
    records = enumerate(chain([list(grid.names)], rows), 1)
    return build_grid(records, ReadOptions(transpose=True, header_line=1), (), "row")


def _named(
    names: list[str],
    unit: str,
    places: Sequence[int],
    lines: Sequence[int],
    strings: tuple[str, ...],
) -> Grid:
    """A grid in which each column has a distinct name. `places` are where the names stand."""
    while not names[-1] and not strings[len(names) - 1].strip("\0") and len(names) > 1:
        names.pop()
    unnamed = frozenset(j for j, name in enumerate(names) if _UNNAMED.fullmatch(name))
    names = [f"unnamed_{j + 1}" if j in unnamed else name for j, name in enumerate(names)]
    problems, earliest = [], dict[str, int]()
    for j, name in enumerate(names):
        if (first := earliest.setdefault(name, j)) != j:
            both = f"{unit.capitalize()}s {places[first]} and {places[j]}"
            message = f"{both} are both named {name!r}. Rename one."
            ways = _ELSEWHERE, _NO_NAMES, _IN_A_COLUMN
            problems.append(Problem.stop("repeated_name", message, *ways, column=name))
            names[j] = f"{name} ({unit} {places[j]})"
    return Grid.of_strings(names, lines, strings[: len(names)], unnamed=unnamed).noting(*problems)


def _of_samples(
    names: list[str],
    unit: str,
    places: Sequence[int],
    width: int,
    strings: tuple[str, ...],
    headed: bool,
) -> Grid:
    """A transposed file's grid, less the empty sample that a separator ending each line adds."""
    if look_like_data(names[1:]) and 2 * sum(map(str.isdecimal, names)) < len(
        names
    ):  # not gene IDs
        message = "The first column looks like data. Put the features' names there."
        raise AutoMLError(message, _NO_NAMES)
    grid = replace(
        _named(names, unit, places, range(1 + headed, width + 1), strings), unit="column"
    )
    while len(grid) > 1 and not any(grid.row(-1)):
        grid = grid.take(np.arange(len(grid) - 1))
    return grid


def _single_tabs(records: Iterable[Record], width: int, doubled: list[int]) -> Iterator[Record]:
    """The records without the doubled tabs that make a row too long. `doubled` gets their lines."""
    for line, cells in records:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            values = [cell for cell in cells if cell.strip()]
            if len(values) == width:
                doubled.append(line)
                cells = values
        yield line, cells


def _ragged(unit: str, lines: list[int], found: int, first: int, wanted: int) -> Problem:
    mend = (
        "Put quotes around a value that holds the separator, or name every column, row names too"
        if found > wanted
        else "Give it a cell for every column, or delete it if it is not data"
    )
    more = f" The same holds for {_places(unit, lines[1:])}." if lines[1:] else ""
    return Problem.stop(
        "ragged_row",
        f"{unit.capitalize()} {lines[0]} has {found:,} cell{'s' * (found != 1)}, but {unit} "
        f"{first} has {wanted:,}.{more} {mend}.",
        _ELSEWHERE,
        remedy("If the data starts later", data_line=None),
        remedy("If the columns were split wrongly", separator=None),
        line=lines[0],
    )


def _places(unit: str, lines: Sequence[int]) -> str:
    return f"{unit}{'s' * (len(lines) > 1)} {listed([*map(str, lines)])}"
