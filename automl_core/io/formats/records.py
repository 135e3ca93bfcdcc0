"""The table among the records of a text file or a sheet: its header, its rows and its end."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice
from statistics import median_low
from typing import TypeAlias

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.columns.numbers import SIGNS, is_numeral, proven_mark, read_number
from automl_core.io.grid import Grid, join, pack

_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # pandas's name for a nameless column that it read
_ELSEWHERE = remedy("If the names are elsewhere", header_line=None)
_IN_A_COLUMN = remedy("If they are in a column", transpose=True)
_NO_NAMES = remedy("If there are none", header=False)

NumberedCells: TypeAlias = tuple[int, list[str]]
"""A line number and its cells."""

_HEAD = 60  # records searched for the header

_NOTE = re.compile(r"[!#*†‡©]|[-=_`]{3}|\S+(:$|\s+\S)")  # a mark, a rule, or a phrase


def build_grid(
    records: Iterable[NumberedCells],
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
    start, names_rows = find_header(head, options, expected)[0], 1 if headed else 0
    body = head[start + names_rows :]
    records = _without_footer(chain(head[start:], records), body, footer)
    last_rows = [cells for _, cells in _without_footer(head[start:], body, [])][-9:]
    if separator == "\t" and (usual := median_low(map(len, last_rows))) > 1:
        records = _single_tabs(records, usual, doubled)
    first_line, first = next(records)
    data_line = options.data_line or first_line + names_rows
    if data_line < first_line + names_rows:
        message = f"{data_line} is not below the header, on {unit} {first_line}."
        raise AutoMLError(message, _ELSEWHERE, option="data_line")
    transposed = _is_transposed(first, options, expected)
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
        split = [
            (row[0], join(row[names_rows:])) for row in chain([first] if headed else [], rows())
        ]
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
        places = [first_line, *lines] if headed else lines
        grid = _of_samples(names, unit, places, range(1 + names_rows, width + 1), strings)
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
    if grid.header_line or grid.transposed or not _is_transposed(grid.names, options, expected):
        return grid
    if grid.is_sparse:
        raise AutoMLError("A sparse file cannot be transposed. Leave it out.", option="transpose")
    rows = map(list, zip(*map(grid.cells, range(len(grid.names))), strict=True))
    records = enumerate(chain([list(grid.names)], rows), 1)
    return build_grid(records, ReadOptions(transpose=True, header_line=1), (), "row")


def _is_transposed(first: Sequence[str], options: ReadOptions, expected: Collection[str]) -> bool:
    """Whether features are in rows. New rows may come either way, and their names tell which."""
    names = (cell for cell in first[1:] if name_key(cell) in expected and not is_numeral(cell))
    return options.transpose and len(list(names)) < 2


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
    names: list[str], unit: str, places: Sequence[int], columns: range, strings: tuple[str, ...]
) -> Grid:
    """A transposed file's grid, less the empty sample that a separator ending each line adds."""
    gene_ids = 2 * sum(map(str.isdecimal, names)) >= len(names)
    if look_like_data(names[1:]) and not gene_ids:
        message = "The first column looks like data. Put the features' names there."
        raise AutoMLError(message, _NO_NAMES)
    grid = replace(_named(names, unit, places, columns, strings), unit="column")
    while len(grid) > 1 and all(column.endswith("\0") for column in grid.strings):
        grid = grid.take(np.arange(len(grid) - 1))
    return grid


def _single_tabs(
    records: Iterable[NumberedCells], width: int, doubled: list[int]
) -> Iterator[NumberedCells]:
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
    cells = "cell" if found == 1 else "cells"
    more = f" The same holds for {_places(unit, lines[1:])}." if lines[1:] else ""
    return Problem.stop(
        "ragged_row",
        f"{unit.capitalize()} {lines[0]} has {found:,} {cells}, but {unit} "
        f"{first} has {wanted:,}.{more} {mend}.",
        _ELSEWHERE,
        remedy("If the data starts later", data_line=None),
        remedy("If the columns were split wrongly", separator=None),
        line=lines[0],
    )


def _places(unit: str, lines: Sequence[int]) -> str:
    return f"{unit}{'s' if len(lines) > 1 else ''} {listed([*map(str, lines)])}"


def look_like_data(names: Sequence[str]) -> bool:
    """Whether most are numbers. Positions and wavelengths, which are names, run in order."""
    mark = proven_mark(names) or "."
    numbers = [read_number(name, mark) or 0.0 for name in names if is_numeral(name)]
    ordered = numbers == sorted(numbers) or (len(numbers) > 9 and numbers[::-1] == sorted(numbers))
    return 2 * len(numbers) > len(names) and not ordered


def filled(
    records: Iterable[NumberedCells], skipped: list[int] | None = None
) -> Iterator[NumberedCells]:
    """The records that are not blank. The lines of the others are added to `skipped`."""
    for line, cells in records:
        if any(map(str.strip, cells)):
            yield line, cells
        elif skipped is not None:
            skipped.append(line)


def find_header(
    head: Sequence[NumberedCells], options: ReadOptions, expected: Collection[str]
) -> tuple[int, bool]:
    """The header's position in `head`, and whether it holds one of the `expected` name keys."""
    if not options.header:
        return 0, False
    if options.header_line:
        return 0, any(name_key(cell) in expected for cell in head[0][1])
    counts = [sum(map(bool, map(str.strip, cells))) for _, cells in head]
    usual = median_low(counts)
    full = next(i for i, count in enumerate(counts) if count >= usual - 1 and 2 * count > usual)
    if options.transpose:  # each row has a name, and only a title has next to no values
        start = next(i for i, count in enumerate(counts) if count > 2 or i == full)
        return start, any(name_key(cells[0]) in expected for _, cells in head[start:] if cells[1:])
    hits = [sum(name_key(cell) in expected for cell in cells) for _, cells in head[: full + 10]]
    best = max(range(len(hits)), key=lambda i: (hits[i], i == full))
    # A value that equals a column's name must not turn the rows above it into titles.
    in_data = best > full and (
        any(map(is_numeral, head[best][1]))
        or any(name_key(cell) in expected for _, cells in head[best + 1 :] for cell in cells)
    )
    return (best, True) if hits[best] and not in_data else (full, False)


def _without_footer(
    records: Iterable[NumberedCells], body: Sequence[NumberedCells], footer: list[int]
) -> Iterator[NumberedCells]:
    """The records up to the notes below the table. The lines of those are added to `footer`.

    A note has few cells and no number, and follows a blank line or starts with a mark or a phrase.
    The latter must be unlike the first rows, `body`, or it could be a case with empty cells.
    """
    width = max((len(cells) for _, cells in body), default=0)

    def is_note(cells: list[str]) -> bool:
        if not _NOTE.match(cells[0].strip()):
            return False
        short = len(cells) < width - 1 and not _has_bare_number(cells)
        return short or not any(map(str.strip, cells[1:]))

    rows = list(dropwhile(is_note, (cells for _, cells in reversed(body))))
    wide = any(cell.strip() for cells in rows for cell in cells[1:])
    usual = {cells[0].strip()[0].isalnum() for cells in rows if _NOTE.match(cells[0].strip())}
    pending, last = list[NumberedCells](), math.inf
    for line, cells in records:
        apart = line > last + 1 and len(cells) < width and not _has_bare_number(cells)
        if wide and (apart or (is_note(cells) and cells[0].strip()[0].isalnum() not in usual)):
            pending.append((line, cells))
        else:
            yield from pending
            pending.clear()
            last = line
            yield line, cells
    footer += (line for line, _ in pending)


def _has_bare_number(cells: Sequence[str]) -> bool:
    """A note may quote a sum or a percentage."""
    return any(is_numeral(cell) and set(SIGNS).isdisjoint(cell) for cell in cells)


def take_head(records: Iterator[NumberedCells]) -> list[NumberedCells]:
    """The first records; fewer of a wide table, where each costs much."""
    head: list[NumberedCells] = []
    for record in islice(records, _HEAD):
        head.append(record)
        if len(head) > 2 and sum(len(cells) for _, cells in head) > 20_000:
            break
    return head
