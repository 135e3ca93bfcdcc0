"""Deciding what a column holds, from its name and cells and never from the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import AutoMLError, Problem, Remedy, listed, remedy
from automl_core.core.recipe import Kind
from automl_core.io import limits
from automl_core.io.columns.dates import look_like_dates, numbers_are_dates, read_dates
from automl_core.io.columns.identifiers import (
    named_identifier,
    number_identifier,
    varied_identifier,
)
from automl_core.io.columns.levels import find_lookalikes, match_levels, read_levels
from automl_core.io.columns.numbers import (
    MISSING_WORDS,
    NumberReader,
    Parsed,
    is_numeral,
    require_scale,
)
from automl_core.io.columns.strays import are_wrapped_amounts, meant_as_numbers, stray
from automl_core.io.columns.units import find_unit, read_in, unit_note, wanted_in
from automl_core.io.grid import Grid, shown

_MANY_LEVELS = 50
_PADDED = re.compile(r"\x000\d\d")
_CASED = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)  # a genotype such as Aa
_NINES = re.compile(r"-\d+|9*[7-9]|77+|88+")  # how codes for a missing answer are chosen
_POSTAL = re.compile(r"(?<!by)(?<!per)((zip|zcta|plz|fips|postal)(code|cd|5)?|p(ost|in)code)$")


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


def infer_column(reader: NumberReader, j: int, is_feature: bool) -> Column:
    """The column, read as the kind that it seems to be. `is_feature` rules out an identifier."""
    grid, name = reader.grid, reader.grid.names[j]
    if j in grid.unnamed and not is_feature:
        return _unnamed(reader, j)
    if name == grid.key and not is_feature:
        return Column("identifier", "it names the samples")
    if name in grid.date_formats:
        return _dates(reader, j)
    parsed = None if j in grid.nominal or _long_codes(grid.joined(j)) else reader.read(j)
    if parsed and not parsed.strays and numbers_are_dates(grid, j, parsed.values):
        return _dates(reader, j)
    padded = j not in grid.nominal and are_padded_codes(reader, j)
    if parsed and not (parsed.strays or padded):
        return _numbers(reader, j, is_feature, reader.finite(j, parsed))
    if not is_feature and (reason := named_identifier(name, reader.present(j))):
        return Column("identifier", reason)
    if padded:
        return _codes(reader, j, is_feature, "has leading zeros, so it holds codes")
    if parsed is None:
        return _words(reader, j, is_feature, "it holds codes")
    if unit := find_unit(reader.present(j)):
        return numeric_column(reader, j, "it holds numbers in one unit", unit)
    if meant_as_numbers(grid, j, parsed):
        raise stray(grid, j, parsed, "a number", _as_levels(name))
    return _not_numbers(reader, j, is_feature, parsed)


def numeric_column(reader: NumberReader, j: int, reason: str, unit: str | None = None) -> Column:
    """The column as numbers, which every cell must be."""
    parsed = read_in(reader, j, unit)
    if parsed.strays:
        raise stray(reader.grid, j, parsed, wanted_in(unit), _as_levels(reader.grid.names[j]))
    notes = (Problem.remark(unit_note(reader.grid.names[j], unit)),) if unit else ()
    return Column("numeric", reason, reader.finite(j, parsed), unit=unit, problems=notes)


def text_column(reader: NumberReader, j: int, reason: str, *notes: Problem) -> Column:
    """The column as free text."""
    return Column("text", reason, words=reader.filled(j), problems=notes)


def categorical_column(reader: NumberReader, j: int, reason: str, *notes: Problem) -> Column:
    """The column as levels."""
    name = reader.grid.names[j]
    words, spellings = _merge_spellings(reader.grid, j, read_levels(reader.words(j), reader.blanks))
    levels = set(words) - {None}
    if len(levels) > limits.LEVELS:
        raise AutoMLError(
            f"Column {name!r} has {len(levels):,} levels, over the limit of {limits.LEVELS:,}.",
            leave_out(name),
            remedy("To read it as free text", text=name),
        )
    for word in (word for word in MISSING_WORDS if word in levels and word != "None"):
        gap = remedy("If it means missing", missing=word)
        notes += (Problem.remark(f"In {name!r}, {word!r} is a level.", gap),)
    if len(levels) > _MANY_LEVELS:
        notes += (Problem.remark(f"Column {name!r} has {len(levels):,} levels.", leave_out(name)),)
    return Column("categorical", reason, words=words, problems=(*notes, *spellings))


def _merge_spellings(
    grid: Grid, j: int, words: list[str | None]
) -> tuple[list[str | None], list[Problem]]:
    """The levels with `male` and `MALE` in their commonest spelling, and what to say of that.

    Codes stay apart, as their spelling may matter: 250.1 and 250.10, or AA and Aa.
    """
    alike, name = dict(find_lookalikes(grid, j, words)), grid.names[j]
    if not alike:
        return words, []
    levels = set(filter(None, words))
    many_letters = sum(len(level) == 1 for level in levels - alike.keys()) > 10
    codes = [c for c in alike if many_letters or is_numeral(c) or _CASED.fullmatch(c)]
    usual = match_levels((word for word in alike if word not in codes), levels - alike.keys())
    problems = []
    for word in islice(usual, 1):
        message = f"{alike[word]} They are read as one level."
        problems.append(Problem.settled("similar_levels", message, column=name))
    for code in codes[:1]:
        message = f"{alike[code]} They are two levels. If they mean the same, spell them alike."
        problems.append(Problem.note("similar_levels", message, column=name))
    return [usual.get(word or "") or word for word in words], problems


def are_padded_codes(reader: NumberReader, j: int) -> bool:
    """Whether the cells are digits, some with a leading zero, as in the postcode 02134."""
    if not _PADDED.search("\0" + reader.grid.joined(j)):
        return False
    digits = "\0" + "\0".join(reader.present(j))
    return digits.replace("\0", "").isdecimal() and bool(_PADDED.search(digits))


def leave_out(name: str) -> Remedy:
    return remedy("To leave it out", drop=name)


def _as_levels(name: str) -> Remedy:
    return remedy("To read the column as levels", categorical=name)


def _numbers(reader: NumberReader, j: int, is_feature: bool, values: Floats) -> Column:
    """A column in which every cell is a number or missing."""
    grid, name = reader.grid, reader.grid.names[j]
    if not is_feature and (reason := number_identifier(name, values, j == 0 and not grid.headed)):
        return Column("identifier", reason)
    if np.isnan(values).all():
        empty = Problem.remark(f"Column {name!r} is empty.")
        return Column("numeric", "it is empty", values, problems=(empty,))
    if _are_postal_codes(name, values):
        return _codes(reader, j, is_feature, "holds postal codes, which are no amounts")
    require_scale(name, values)
    problems = labelled_codes(reader, j, values)
    if "none" in grid.joined(j).lower() and "none" not in reader.recoded:
        zero = remedy("If it means 0", recode="None=0")
        problems.append(Problem.remark(f"In {name!r}, 'None' is a missing number.", zero))
    return Column("numeric", "it holds numbers", values, problems=tuple(problems))


def labelled_codes(reader: NumberReader, j: int, values: Floats) -> list[Problem]:
    """What was done about the labelled values among a column's amounts.

    One that is chosen like a code, and lies apart from the others, is asked about. The rest mark
    the ends of a scale, and are right as numbers.
    """
    grid, name = reader.grid, reader.grid.names[j]
    if not (labels := grid.value_labels.get(name)):
        return []
    cells = grid.cells(j)
    found = {code: f"{code} ({label!r})" for code, label in labels.items() if code in cells}
    codes = {float(c): c for c in found if _NINES.fullmatch(c)}
    amounts = values[~np.isin(values, list(codes)) & ~np.isnan(values)]
    doubtful = len(amounts) and name not in reader.options.numeric
    for number, code in codes.items() if doubtful else ():
        low, high = amounts.min(), amounts.max()
        if number in values and (number > high + 2 or number < low - 2 or number < 0 <= low):
            raise grid.error(
                cells.index(code),
                j,
                f"{found[code]} lies apart from the other numbers, as a code would.",
                remedy("If it means missing", missing=code),
                remedy("If it is an amount", numeric=name),
                code="labelled_code",
            )
    missing = [found[code] for code in reader.no_answers(j) if code in found]
    message = f"In {name!r}, values are missing by their labels: {listed(missing)}."
    return [Problem.settled("labelled_code", message, column=name)] if missing else []


def _are_postal_codes(name: str, values: Floats) -> bool:
    """Whether whole numbers are postal codes: by the name, or else by how they are spread.

    Amounts of five digits that recur are round. Other amounts neither fill the range of five
    digits without leaving it, nor come in tight clusters that lie far apart.
    """
    if values[0] % 1 > 0 or values[0] < 100:  # spares a wide table of measurements the rest
        return False
    distinct = np.unique(values[~np.isnan(values)])
    if (distinct % 1).any() or distinct[0] < 100 or distinct[-1] > 999_999:
        return False
    if _POSTAL.search(re.sub(r"[\W_]", "", name.lower())):
        return True
    recurring = 20 <= len(distinct) <= len(values) / 2 and (distinct % 5 == 0).mean() < 0.5
    if not (recurring and distinct[0] >= 10_000 and distinct[-1] <= 99_999):
        return False
    span, gaps = distinct[-1] - distinct[0], np.diff(distinct)
    return bool(span > 80_000 or (span > 20_000 and gaps.mean() > 20 * np.median(gaps)))


def _codes(reader: NumberReader, j: int, is_feature: bool, cause: str) -> Column:
    """A column of digits as levels."""
    name = reader.grid.names[j]
    remark = Problem.remark(f"Column {name!r} {cause}.", remedy("If not", numeric=name))
    return _words(reader, j, is_feature, "it holds codes", remark)


def _not_numbers(reader: NumberReader, j: int, is_feature: bool, parsed: Parsed) -> Column:
    grid, name = reader.grid, reader.grid.names[j]
    present = reader.present(j)
    distinct = dict.fromkeys(present)
    if look_like_dates(distinct):
        return _dates(reader, j)

    if are_wrapped_amounts(distinct):
        raise stray(grid, j, parsed, "a plain number", leave_out(name), _as_levels(name))

    varied = len(distinct) > min(100, len(present) / 2)
    length = sum(len(cell.split()) for cell in present) / len(present) if varied else 0
    if length >= 4 and not name.lower().endswith("name"):
        note = Problem.remark(f"Column {name!r} is read as free text.", leave_out(name))
        return text_column(reader, j, f"it averages {length:.0f} words a cell", note)
    if 2 * len(parsed.strays) > len(present):
        return _words(reader, j, is_feature, "it holds words")
    row = parsed.strays[0]
    cell = grid.cells(j)[row]
    note = Problem.remark(
        f"{grid.where(row, j)}: {shown(cell)} and other words stand among numbers, so the column "
        "is categorical.",
        remedy("If it means missing", missing=cell),
        remedy("To give it a number", recode=None),
    )
    return _words(reader, j, is_feature, "it mixes numbers and words", note)


def _words(reader: NumberReader, j: int, is_feature: bool, reason: str, *notes: Problem) -> Column:
    if not is_feature and (why := varied_identifier(reader.present(j))):
        return Column("identifier", why, problems=notes if reason == "it holds codes" else ())
    return categorical_column(reader, j, reason, *notes)


def _dates(reader: NumberReader, j: int) -> Column:
    grid = reader.grid
    dates, order = read_dates(grid, j, reader.markers, reader.options.dates)
    if dates.strays:
        raise stray(grid, j, dates, "a date", _as_levels(grid.names[j]))
    how = {"dmy": ", day first", "mdy": ", month first"}.get(order or "", "")
    note = f"Column {grid.names[j]!r} holds dates{how}. They are read as days since 1970-01-01."
    said = (Problem.remark(note),)
    return Column("date", f"it holds dates{how}", dates.values, date_order=order, problems=said)


def _long_codes(joined: str) -> bool:
    """Whether the cells are digits, more than a float can keep apart."""
    return joined[:17].isdecimal() and len(joined) > 16 and joined.replace("\0", "").isdecimal()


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
    settled = Problem.settled("unnamed_column", message, remedy("To use it", feature=grid.names[j]))
    return Column("dropped", "it has no name", problems=(settled,))
