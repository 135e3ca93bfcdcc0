"""From the records of a text file or a sheet to a grid: titles, the header, ragged rows."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any, TypeAlias

from automl_core.data.reading import limits
from automl_core.data.reading.grid import Grid, pack
from automl_core.data.table import name_key
from automl_core.errors import AutoMLError

Record: TypeAlias = tuple[int, list[str]]
"""A line number and its cells."""

_HEAD = 60  # records searched for the header

_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d+\s*")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # pandas's name for a nameless column that it read
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def filled(records: Iterable[Record], skipped: list[int] | None = None) -> Iterator[Record]:
    """The records that are not blank. The lines of the others are added to `skipped`."""
    for line, cells in records:
        if any(map(str.strip, cells)):
            yield line, cells
        elif skipped is not None:
            skipped.append(line)


def find_header(head: Sequence[Record], expected: Collection[str]) -> tuple[int, bool]:
    """The header's position in `head`, and whether it holds one of the `expected` name keys."""
    counts = [sum(map(bool, map(str.strip, cells))) for _, cells in head]
    usual = median_low(counts)
    full = next(i for i, count in enumerate(counts) if count >= usual - 1 and 2 * count > usual)
    hits = [sum(name_key(cell) in expected for cell in cells) for _, cells in head[: full + 10]]
    best = max(range(len(hits)), key=lambda i: (hits[i], i == full))
    # A value that equals a column's name must not turn the rows above it into titles.
    in_data = best > full and (
        any(map(is_number, head[best][1]))
        or any(name_key(cell) in expected for _, cells in head[best + 1 :] for cell in cells)
    )
    return (best, True) if hits[best] and not in_data else (full, False)


def build_grid(
    records: Iterable[Record], headed: bool, expected: Collection[str], unit: str, **fields: Any
) -> Grid:
    skipped: list[int] = []
    records = filled(records, skipped)
    head = take_head(records)
    if not head:
        raise AutoMLError("The file is empty. Save or export it again.")
    start = find_header(head, expected)[0] if headed else 0
    first_line, first = head[start]
    names = [cell.strip() if headed else str(j + 1) for j, cell in enumerate(first)]
    limits.check_shape(columns=len(names))

    lines: list[int] = []
    blank = [""] * len(names)
    least = max(j + 1 for j, cell in enumerate(first) if cell.strip()) if headed else len(names)

    def rows() -> Iterator[list[str]]:
        for line, cells in chain(head[start + headed :], records):
            if len(cells) < least or any(map(str.strip, cells[len(names) :])):
                raise _ragged(f"{unit} {line}", len(cells), f"{unit} {first_line}", least)
            if not (headed and cells == first):  # files joined end to end repeat their header
                lines.append(line)
                yield cells if len(cells) == len(names) else (cells + blank)[: len(names)]

    strings = pack(rows(), len(names))
    while not names[-1] and not strings[len(names) - 1].strip("\0"):
        names.pop()
    unnamed = frozenset(j for j, name in enumerate(names) if _UNNAMED.fullmatch(name))
    notes = [f"The header is on {unit} {first_line}. What stands above it was skipped."]
    grid = Grid.of_strings(
        [f"unnamed_{j + 1}" if j in unnamed else name for j, name in enumerate(names)],
        lines,
        strings[: len(names)],
        unit=unit,
        headed=headed,
        unnamed=unnamed,
        gaps=tuple(line for line in skipped if lines and first_line < line < lines[-1]),
        notes=tuple(notes if start else ()),
        **fields,
    )
    _refuse_totals(grid)
    return grid


def take_head(records: Iterator[Record]) -> list[Record]:
    """The first records; fewer of a wide table, where each costs much."""
    head: list[Record] = []
    for record in islice(records, _HEAD):
        head.append(record)
        if len(head) > 2 and sum(len(cells) for _, cells in head) > 20_000:
            break
    return head


def _ragged(where: str, found: int, first: str, wanted: int) -> AutoMLError:
    mend = (
        "Put quotes around a value that holds the separator, or name every column, row names too"
        if found > wanted
        else "Give it a cell for every column, or delete it if it is not data"
    )
    return AutoMLError(
        f"{where.capitalize()} has {found:,} cell{'s' * (found != 1)}, but {first} has "
        f"{wanted:,}. {mend}. If the columns were split wrongly, pass --separator."
    )


def _refuse_totals(grid: Grid) -> None:
    last = grid.row(-1)
    words = [j for j, cell in enumerate(last) if cell and not is_number(cell)]
    if len(grid) > 2 and len(words) == 1 and _TOTAL.fullmatch(word := last[words[0]]):
        j = words[0]
        if grid.cells(j).count(word) == 1:
            raise AutoMLError(
                f"{grid.where(-1, j)}: {word!r} marks a summary of the rows above. Delete that row."
            )
