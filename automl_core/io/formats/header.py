"""Finding where the table begins and ends among the records of a text file or a sheet."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from statistics import median_low
from typing import TypeAlias

from automl_core.core.options import ReadOptions
from automl_core.core.table import name_key

Record: TypeAlias = tuple[int, list[str]]
"""A line number and its cells."""

_HEAD = 60  # records searched for the header

_NOTE = re.compile(r"[!#*†‡©]|[-=_`]{3}|\S+(:$|\s+\S)")  # a mark, a rule, or a phrase
_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d+\s*")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def look_like_data(names: Sequence[str]) -> bool:
    """Whether most are numbers. Positions and wavelengths, which are names, run in order."""
    numbers = [float(name.replace(",", ".")) for name in names if is_number(name)]
    ordered = numbers == sorted(numbers) or (len(numbers) > 9 and numbers[::-1] == sorted(numbers))
    return 2 * len(numbers) > len(names) and not ordered


def filled(records: Iterable[Record], skipped: list[int] | None = None) -> Iterator[Record]:
    """The records that are not blank. The lines of the others are added to `skipped`."""
    for line, cells in records:
        if any(map(str.strip, cells)):
            yield line, cells
        elif skipped is not None:
            skipped.append(line)


def find_header(
    head: Sequence[Record], options: ReadOptions, expected: Collection[str]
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
        any(map(is_number, head[best][1]))
        or any(name_key(cell) in expected for _, cells in head[best + 1 :] for cell in cells)
    )
    return (best, True) if hits[best] and not in_data else (full, False)


def without_footer(
    records: Iterable[Record], body: Sequence[Record], footer: list[int]
) -> Iterator[Record]:
    """The records up to the notes below the table. The lines of those are added to `footer`.

    A note has few cells and no number, and follows a blank line or starts with a mark or a phrase.
    The latter must be unlike the first rows, `body`, or it could be a case with empty cells.
    """
    width = max((len(cells) for _, cells in body), default=0)

    def is_note(cells: list[str]) -> bool:
        if not _NOTE.match(cells[0].strip()):
            return False
        short = len(cells) < width - 1 and not any(map(is_number, cells))
        return short or not any(map(str.strip, cells[1:]))

    rows = list(dropwhile(is_note, (cells for _, cells in reversed(body))))
    wide = any(cell.strip() for cells in rows for cell in cells[1:])
    usual = {cells[0].strip()[0].isalnum() for cells in rows if _NOTE.match(cells[0].strip())}
    pending, last = list[Record](), math.inf
    for line, cells in records:
        apart = line > last + 1 and len(cells) < width and not any(map(is_number, cells))
        if wide and (apart or (is_note(cells) and cells[0].strip()[0].isalnum() not in usual)):
            pending.append((line, cells))
        else:
            yield from pending
            pending.clear()
            last = line
            yield line, cells
    footer += (line for line, _ in pending)


def is_transposed(first: Sequence[str], options: ReadOptions, expected: Collection[str]) -> bool:
    """Whether features are in rows. New rows may come either way, and their names tell which."""
    if not options.transpose:
        return False
    return sum(name_key(cell) in expected and not is_number(cell) for cell in first[1:]) < 2


def take_head(records: Iterator[Record]) -> list[Record]:
    """The first records; fewer of a wide table, where each costs much."""
    head: list[Record] = []
    for record in islice(records, _HEAD):
        head.append(record)
        if len(head) > 2 and sum(len(cells) for _, cells in head) > 20_000:
            break
    return head
