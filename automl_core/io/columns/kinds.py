"""Deciding what a column holds, from its own cells and never from the target."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import AutoMLError, Problem, Remedy, listed, remedy
from automl_core.core.recipe import Kind
from automl_core.io import limits
from automl_core.io.columns.dates import look_like_dates, read_dates
from automl_core.io.columns.identifiers import (
    named_identifier,
    number_identifier,
    varied_identifier,
)
from automl_core.io.columns.levels import find_lookalikes, read_levels
from automl_core.io.columns.numbers import MISSING_WORDS, NumberReader, Parsed, is_numeral
from automl_core.io.columns.units import find_unit, read_in, unit_note, wanted_in
from automl_core.io.grid import Grid, shown

_MANY_LEVELS = 50
_FEW_STEPS = 20  # whole numbers that, with an open end such as `3+`, are levels
_BOUND = re.compile(r"(?:[<>]=?|[≤≥]) ?(-?[\d.,]+)|([\d.,]+) ?(?:\+|or (?:more|less|fewer))")
_PADDED = re.compile(r"\x000\d\d")
_WRAPPED = re.compile(
    r"""(?P<before>[<>≤≥~(='" ]{0,3}|[A-Z]{3} )[-+]?\d[\d.,]{0,20}(?P<after>\D{0,10})"""
)


@dataclass(frozen=True, eq=False)
class Column:
    """A column as it was read. Numbers and dates have `values`; levels and text have `words`."""

    kind: Kind
    reason: str
    values: Floats | None = None
    words: Sequence[str | None] = ()
    date_order: str | None = None
    unit: str | None = None
    problems: tuple[Problem, ...] = ()


def infer_column(reader: NumberReader, j: int, keep: bool) -> Column:
    grid, name = reader.grid, reader.grid.names[j]
    if j in grid.unnamed and not keep:
        return _unnamed(reader, j)
    if name == grid.key and not keep:
        return Column("identifier", "it names the samples")
    if name in grid.date_formats:
        return _dates(reader, j)
    padded = are_padded_codes(reader, j)
    parsed = None if j in grid.nominal or padded or _long_codes(grid.joined(j)) else reader.read(j)
    if parsed is None or parsed.strays:
        if not keep and (reason := named_identifier(name, reader.present(j))):
            return Column("identifier", reason)
        if padded and j not in grid.nominal:
            note = Problem.remark(
                f"Column {name!r} has leading zeros, so it holds codes.",
                remedy("If not", numeric=name),
            )
            return _words(reader, j, keep, "it holds codes", note)
        if parsed is None:
            return _words(reader, j, keep, "it holds codes")
        if unit := find_unit(reader.present(j)):
            return numeric_column(reader, j, "it holds numbers in one unit", unit)
        if meant_as_numbers(grid, j, parsed):
            raise stray(grid, j, parsed, "a number", _as_levels(grid.names[j]))
        return _not_numbers(reader, j, keep, parsed)
    values = reader.finite(j, parsed)
    if not keep and (reason := number_identifier(name, values, j == 0 and not grid.headed)):
        return Column("identifier", reason)
    if math.isnan(values[0]) and np.isnan(values).all():
        return Column(
            "numeric",
            "it is empty",
            values,
            problems=(Problem.remark(f"Column {name!r} is empty."),),
        )
    notes: tuple[Problem, ...] = ()
    if "none" in grid.joined(j).lower():
        notes = (
            Problem.remark(
                f"In {name!r}, 'None' is a missing number.",
                remedy("To make it a level", categorical=name),
            ),
        )
    return Column("numeric", "it holds numbers", values, problems=notes)


def numeric_column(reader: NumberReader, j: int, reason: str, unit: str | None = None) -> Column:
    parsed = read_in(reader, j, unit)
    if parsed.strays:
        raise stray(reader.grid, j, parsed, wanted_in(unit), _as_levels(reader.grid.names[j]))
    notes = (Problem.remark(unit_note(reader.grid.names[j], unit)),) if unit else ()
    return Column("numeric", reason, reader.finite(j, parsed), unit=unit, problems=notes)


def text_column(reader: NumberReader, j: int, reason: str, *notes: Problem) -> Column:
    words = [None if cell in reader.blanks else cell for cell in reader.words(j)]
    return Column("text", reason, words=words, problems=notes)


def categorical_column(reader: NumberReader, j: int, reason: str, *notes: Problem) -> Column:
    grid, name = reader.grid, reader.grid.names[j]
    words = read_levels(reader.words(j), reader.blanks)
    levels = set(words) - {None}
    if len(levels) > limits.LEVELS:
        raise AutoMLError(
            f"Column {name!r} has {len(levels):,} levels, over the limit of {limits.LEVELS:,}.",
            leave_out(name),
            remedy("To read it as free text", text=name),
        )
    notes += tuple(
        Problem.remark(
            f"In {name!r}, {word!r} is a level.", remedy("If it means missing", missing=word)
        )
        for word in MISSING_WORDS
        if word in levels and word != "None"
    )
    if len(levels) > _MANY_LEVELS:
        notes += (Problem.remark(f"Column {name!r} has {len(levels):,} levels.", leave_out(name)),)
    if lookalike := next(find_lookalikes(grid, j, words), None):
        message = f"{lookalike[1]} They are two levels. If they mean the same, spell them alike."
        notes += (Problem.note("similar_levels", message),)
    return Column("categorical", reason, words=words, problems=notes)


def meant_as_numbers(grid: Grid, j: int, parsed: Parsed) -> bool:
    """Whether a column's words are slips among numbers, unlike the levels 1, 2 and `3+`."""
    numbers = parsed.values[~np.isnan(parsed.values)]
    strays = len(parsed.strays)
    if len(numbers) < 2:
        return False
    cells, distinct = grid.cells(j), np.unique(numbers)
    words = {cells[row] for row in parsed.strays}
    bounds = [match[1] or match[2] for match in map(_BOUND.fullmatch, words) if match]
    steps = (
        len(distinct) <= _FEW_STEPS and not (distinct % 1).any() and len(numbers) > len(distinct)
    )
    if steps and len(words) == sum(map(str.isdecimal, bounds)) <= 2:
        return False
    if strays == 1 or strays <= 0.1 * (strays + len(numbers)):
        return True
    return len(words) - len(bounds) <= 3 and len(distinct) > 10


def meant_as_amounts(grid: Grid, j: int, parsed: Parsed) -> bool:
    """Whether a target with words is a measurement even so, as with `<0.5` and `>4`."""
    numbers, cells = parsed.values[~np.isnan(parsed.values)], grid.cells(j)
    words = {cells[row] for row in parsed.strays}
    bounded = bool((numbers % 1).any()) and any(map(_BOUND.fullmatch, words))
    varied = len(np.unique(numbers)) > max(10, len(numbers) / 2, len(words))
    return bounded or varied or meant_as_numbers(grid, j, parsed)


def are_padded_codes(reader: NumberReader, j: int) -> bool:
    """Whether the cells are digits, some with a leading zero, as in the postcode 02134."""
    if not _PADDED.search("\0" + reader.grid.joined(j)):
        return False
    digits = "\0" + "\0".join(reader.present(j))
    return digits.replace("\0", "").isdecimal() and bool(_PADDED.search(digits))


def stray(grid: Grid, j: int, parsed: Parsed, wanted: str, *others: Remedy) -> AutoMLError:
    """The error for a column's cells that are not what is `wanted`, such as "a number"."""
    row, count = parsed.strays[0], len(parsed.strays)
    cells = grid.cells(j)
    typed, *rest = dict.fromkeys(cells[at] for at in parsed.strays)
    if wanted == "a number" and is_numeral(typed):
        wanted = "written like the column's other numbers"
    which = f": {listed([*map(shown, rest)])}" if rest else ""
    more = f" (nor {'is' if count == 2 else 'are'} {count - 1:,} more{which})" if count > 1 else ""
    mend, remedies = "Correct it.", [remedy("If it means missing", missing=typed)]
    if count == len(grid) > 1:
        mend, remedies = "Correct the column, or check that it is the right one.", []
    elif row == 0 and count <= 3 and not grid.headed:
        mend += " If that line holds the column names, read the file with its header."
    elif row == 0 and count <= 3 and grid.header_line:
        remedies.append(remedy("To skip a row of units or questions", data_line=None))
    message = f"{shown(typed)} is not {wanted}{more}. {mend}"
    return grid.error(row, j, message, *remedies, *others, code="stray_cell")


def leave_out(name: str) -> Remedy:
    return remedy("To leave it out", drop=name)


def _as_levels(name: str) -> Remedy:
    return remedy("To read the column as levels", categorical=name)


def _not_numbers(reader: NumberReader, j: int, keep: bool, parsed: Parsed) -> Column:
    grid, name = reader.grid, reader.grid.names[j]
    present = reader.present(j)
    distinct = dict.fromkeys(present)
    if look_like_dates(distinct):
        return _dates(reader, j)

    if _are_amounts(distinct):
        row = parsed.strays[0]
        raise grid.error(
            row,
            j,
            f"{shown(grid.cells(j)[row])} is not a plain number, like {len(parsed.strays) - 1:,} "
            f"more below. Write plain numbers such as -1.5.",
            leave_out(name),
            _as_levels(name),
        )

    varied = len(distinct) > min(100, len(present) / 2)
    if varied and not name.lower().endswith("name"):
        length = sum(len(cell.split()) for cell in present) / len(present)
        if length >= 4:
            note = Problem.remark(f"Column {name!r} is read as free text.", leave_out(name))
            return text_column(reader, j, f"it averages {length:.0f} words a cell", note)

    if 2 * len(parsed.strays) > len(present):
        return _words(reader, j, keep, "it holds words")
    row = parsed.strays[0]
    cell = grid.cells(j)[row]
    note = Problem.remark(
        f"{grid.where(row, j)}: {shown(cell)} and other words stand among numbers, so the column "
        f"is categorical.",
        remedy("If it means missing", missing=cell),
    )
    return _words(reader, j, keep, "it mixes numbers and words", note)


def _words(reader: NumberReader, j: int, keep: bool, reason: str, *notes: Problem) -> Column:
    if not keep and (why := varied_identifier(reader.present(j))):
        return Column("identifier", why, problems=notes if reason == "it holds codes" else ())
    return categorical_column(reader, j, reason, *notes)


def _dates(reader: NumberReader, j: int) -> Column:
    grid = reader.grid
    dates, order = read_dates(grid, j, reader.markers, reader.options.dates)
    if dates.strays:
        raise stray(grid, j, dates, "a date", _as_levels(grid.names[j]))
    how = {"dmy": ", day first", "mdy": ", month first"}.get(order or "", "")
    note = f"Column {grid.names[j]!r} holds dates{how}. They are read as days since 1970-01-01."
    return Column(
        "date",
        f"it holds dates{how}",
        dates.values,
        date_order=order,
        problems=(Problem.remark(note),),
    )


def _long_codes(joined: str) -> bool:
    """Whether the cells are digits, more than a float can keep apart."""
    return joined[:17].isdecimal() and len(joined) > 16 and joined.replace("\0", "").isdecimal()


def _are_amounts(distinct: Collection[str]) -> bool:
    """Whether the cells are numbers in a wrapping, as `70 kg`, `<0.5` and `(3.20)` are."""
    found = [match for match in map(_WRAPPED.fullmatch, distinct) if match]
    wrappings = {(match["before"], match["after"]) for match in found}
    return len(distinct) > 10 and len(found) >= 0.9 * len(distinct) and len(wrappings) <= 4


def _unnamed(reader: NumberReader, j: int) -> Column:
    grid = reader.grid
    cells = grid.cells(j)
    if all(cells) and len(set(cells)) == len(cells):
        return Column("identifier", "it holds row names")
    rows = [row for row, cell in enumerate(cells) if cell]
    if not rows:
        return Column("dropped", "it has no name and is empty")
    message = (
        f"Column {j + 1} has no name and is left out. It has {len(rows):,} values, from "
        f"{grid.unit} {grid.lines[rows[0]]} on, which may have spilled from the column before."
    )
    return Column(
        "dropped",
        "it has no name",
        problems=(
            Problem.settled("unnamed_column", message, remedy("To use it", feature=grid.names[j])),
        ),
    )
