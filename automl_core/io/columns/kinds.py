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
from automl_core.io.columns.cells import MISSING_WORDS, Cells
from automl_core.io.columns.dates import look_like_dates, numbers_are_dates, read_dates
from automl_core.io.columns.identifiers import named_identifier, number_identifier
from automl_core.io.columns.levels import find_lookalikes, match_levels, read_levels
from automl_core.io.columns.numbers import TIME, bound_in, find_unit, is_numeral, require_scale
from automl_core.io.grid import shown

_MANY_LEVELS = 50
_FEW_STEPS = 20  # whole numbers that, with an open end such as `3+`, are levels
_CODES = "it holds codes"
_CASED = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)  # a genotype such as Aa
_NINES = re.compile(r"-\d+|9*[7-9]|77+|88+")  # how codes for a missing answer are chosen
_POSTAL = re.compile(r"(?<!by)(?<!per)((zip|zcta|plz|fips|postal)(code|cd|5)?|p(ost|in)code)$")
_WRAPPED = re.compile(r"""([<>≤≥~(='" ]{0,3}|[A-Z]{3} )[-+]?\d[\d.,]{0,20}(\D{0,10})""")


@dataclass(frozen=True, eq=False)
class Column:
    """A column as it was read. Numbers and dates have `values`; levels and text have `words`."""

    kind: Kind
    reason: str
    values: Floats | None = None
    words: Sequence[str | None] = ()
    date_order: str | None = None
    unit: str | None = None
    problems: Sequence[Problem] = ()


def infer_column(cells: Cells, is_feature: bool) -> Column:
    """The column, read as the kind that it seems to be. `is_feature` rules out an identifier."""
    grid, name = cells.grid, cells.name
    if cells.j in grid.unnamed and not is_feature:
        return _unnamed(cells)
    if name == grid.key and not is_feature:
        return Column("identifier", "it names the samples")
    coded = cells.is_nominal or _are_long_codes(cells.joined)
    if name in grid.date_formats or (not coded and numbers_are_dates(cells)):
        return _dates(cells)
    padded = not cells.is_nominal and cells.is_padded
    if not (coded or padded or cells.plain.strays):
        return _numbers(cells, is_feature)
    if not is_feature and (reason := named_identifier(name, cells.present)):
        return Column("identifier", reason)
    if padded:
        return _codes(cells, is_feature, "has leading zeros, so it holds codes")
    if coded:
        return _words(cells, is_feature, _CODES)
    unit = find_unit(cells.present)
    if unit or meant_as_numbers(cells):  # the latter's strays are then refused
        return numeric_column(cells, "it holds numbers in one unit", unit)
    return _dates(cells) if look_like_dates(cells) else _not_numbers(cells, is_feature)


def numeric_column(cells: Cells, reason: str, unit: str | None) -> Column:
    """The column as numbers, which every cell must be."""
    values = cells.amounts(unit, _as_levels(cells))
    return Column("numeric", reason, values, unit=unit, problems=unit_remarks(cells, unit))


def unit_remarks(cells: Cells, unit: str | None) -> list[Problem]:
    """How a column is read, if it has a unit."""
    message = f"Column {cells.name!r} is read as numbers of {unit}."
    if unit == TIME:
        message = f"Column {cells.name!r} holds times. They are read in days, so 12:00 is 0.5."
    return [Problem.remark(message)] if unit else []


def categorical_column(cells: Cells, reason: str, *notes: Problem) -> Column:
    """The column as levels."""
    words, spellings = _merge_spellings(cells, read_levels(cells.words, cells.reader.blanks))
    name, levels, said = cells.name, set(words) - {None}, list(notes)
    many = f"Column {name!r} has {len(levels):,} levels"
    if len(levels) > limits.LEVELS:
        ways = _leave_out(cells), remedy("To read it as free text", text=name)
        raise AutoMLError(f"{many}, over the limit of {limits.LEVELS:,}.", *ways)
    for word in (word for word in MISSING_WORDS if word in levels and word != "None"):
        gap = remedy("If it means missing", missing=word)
        said.append(Problem.remark(f"In {name!r}, {word!r} is a level.", gap))
    if len(levels) > _MANY_LEVELS:
        said.append(Problem.remark(f"{many}.", _leave_out(cells)))
    return Column("categorical", reason, words=words, problems=said + spellings)


def _merge_spellings(
    cells: Cells, words: list[str | None]
) -> tuple[list[str | None], list[Problem]]:
    """The levels with `male` and `MALE` in their commonest spelling, and what to say of that.

    Codes stay apart, as their spelling may matter: 250.1 and 250.10, or AA and Aa.
    """
    if not (alike := dict(find_lookalikes(cells, words))):
        return words, []
    commonest = set(filter(None, words)) - alike.keys()
    many_letters = sum(len(level) == 1 for level in commonest) > 10
    codes = [c for c in alike if many_letters or is_numeral(c) or _CASED.fullmatch(c)]
    usual = match_levels((word for word in alike if word not in codes), commonest)
    problems = []
    for word in islice(usual, 1):
        message = f"{alike[word]} They are read as one level."
        problems.append(Problem.settled("similar_levels", message, column=cells.name))
    for code in codes[:1]:
        message = f"{alike[code]} They are two levels. If they mean the same, spell them alike."
        problems.append(Problem.note("similar_levels", message, column=cells.name))
    return [usual.get(word or "") or word for word in words], problems


def meant_as_numbers(cells: Cells) -> bool:
    """Whether a column's words are slips among numbers, unlike the levels 1, 2 and `3+`."""
    numbers, strays = cells.plain.finite, cells.plain.strays
    if len(numbers) < 2:
        return False
    distinct, words = np.unique(numbers), {cells.typed[row] for row in strays}
    bounds = list(filter(None, map(bound_in, words)))
    steps = len(distinct) <= min(_FEW_STEPS, len(numbers) - 1) and not (distinct % 1).any()
    if steps and len(words) == sum(map(str.isdecimal, bounds)) <= 2:
        return False
    few = len(strays) <= max(1, 0.1 * (len(strays) + len(numbers)))
    return few or (len(words) - len(bounds) <= 3 and len(distinct) > 10)


def _numbers(cells: Cells, is_feature: bool) -> Column:
    """A column in which every cell is a number or missing."""
    name, values = cells.name, cells.amounts()
    leading = cells.j == 0 and not cells.grid.headed
    if not is_feature and (reason := number_identifier(name, values, leading)):
        return Column("identifier", reason)
    if np.isnan(values).all():
        empty = Problem.remark(f"Column {name!r} is empty.")
        return Column("numeric", "it is empty", values, problems=[empty])
    if _are_postal_codes(name, values):
        return _codes(cells, is_feature, "holds postal codes, which are no amounts")
    require_scale(name, values)
    problems = labelled_codes(cells, values)
    if "none" in cells.joined.lower() and "none" not in cells.reader.recoded:
        zero = remedy("If it means 0", recode="None=0")
        problems.append(Problem.remark(f"In {name!r}, 'None' is a missing number.", zero))
    return Column("numeric", "it holds numbers", values, problems=problems)


def labelled_codes(cells: Cells, values: Floats) -> list[Problem]:
    """What was done about the labelled values among a column's amounts.

    One that is chosen like a code, and lies apart from the others, is asked about. The rest mark
    the ends of a scale, and are right as numbers.
    """
    found = {c: f"{c} ({label!r})" for c, label in cells.labels.items() if c in cells.typed}
    if not found:
        return []
    codes = {float(code): code for code in found if _NINES.fullmatch(code)}
    amounts = values[~np.isin(values, list(codes)) & ~np.isnan(values)]
    if len(amounts) and cells.name not in cells.options.numeric:
        low, high = amounts.min(), amounts.max()
        for number, code in codes.items():
            if number in values and (number > high + 2 or number < low - 2 or number < 0 <= low):
                raise cells.error(
                    cells.typed.index(code),
                    f"{found[code]} lies apart from the other numbers, as a code would.",
                    remedy("If it means missing", missing=code),
                    remedy("If it is an amount", numeric=cells.name),
                    code="labelled_code",
                )
    missing = [found[code] for code in cells.no_answers if code in found]
    message = f"In {cells.name!r}, values are missing by their labels: {listed(missing)}."
    return [Problem.settled("labelled_code", message, column=cells.name)] if missing else []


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


def _are_long_codes(joined: str) -> bool:
    """Whether the cells are digits, more than a float can keep apart."""
    return joined[:17].isdecimal() and len(joined) > 16 and joined.replace("\0", "").isdecimal()


def _codes(cells: Cells, is_feature: bool, cause: str) -> Column:
    """A column of digits as levels."""
    way = remedy("If not", numeric=cells.name)
    return _words(cells, is_feature, _CODES, Problem.remark(f"Column {cells.name!r} {cause}.", way))


def _not_numbers(cells: Cells, is_feature: bool) -> Column:
    present, distinct, strays = cells.present, set(cells.present), cells.plain.strays
    # Numbers in a wrapping, as `70 kg`, `<0.5` and `(3.20)` are.
    wrappings = [match.groups() for match in map(_WRAPPED.fullmatch, distinct) if match]
    if len(distinct) > 10 and len(wrappings) >= 0.9 * len(distinct) and len(set(wrappings)) <= 4:
        raise cells.stray(strays, "a plain number", _leave_out(cells), _as_levels(cells))

    varied = len(distinct) > min(100, len(present) / 2)
    length = sum(len(cell.split()) for cell in present) / len(present) if varied else 0
    if length >= 4 and not cells.name.lower().endswith("name"):
        note = Problem.remark(f"Column {cells.name!r} is read as free text.", _leave_out(cells))
        reason = f"it averages {length:.0f} words a cell"
        return Column("text", reason, words=cells.filled, problems=[note])
    if 2 * len(strays) > len(present):
        return _words(cells, is_feature, "it holds words")
    cell = cells.typed[strays[0]]
    note = Problem.remark(
        f"{cells.where(strays[0])}: {shown(cell)} and other words stand among numbers, so the "
        "column is categorical.",
        remedy("If it means missing", missing=cell),
        remedy("To give it a number", recode=None),
    )
    return _words(cells, is_feature, "it mixes numbers and words", note)


def _words(cells: Cells, is_feature: bool, reason: str, *notes: Problem) -> Column:
    """The column as levels, or as an identifier if it is too varied for that."""
    count, distinct = len(cells.present), len(set(cells.present))
    if not is_feature and (distinct == count >= 10 or distinct > max(20, count / 2)):
        varied = f"it has {distinct:,} different values in {count:,} cells"
        return Column("identifier", varied, problems=notes if reason == _CODES else ())
    return categorical_column(cells, reason, *notes)


def _dates(cells: Cells) -> Column:
    dates, order = read_dates(cells)
    values = cells.checked(dates, "a date", _as_levels(cells))
    how = {"dmy": ", day first", "mdy": ", month first"}.get(order or "", "")
    note = f"Column {cells.name!r} holds dates{how}. They are read as days since 1970-01-01."
    said = [Problem.remark(note)]
    return Column("date", f"it holds dates{how}", values, date_order=order, problems=said)


def _unnamed(cells: Cells) -> Column:
    rows = [row for row, cell in enumerate(cells.typed) if cell]
    if len(rows) == len(set(cells.typed)) == len(cells.typed):
        return Column("identifier", "it holds row names")
    if not rows:
        return Column("dropped", "it has no name and is empty")
    message = (
        f"Column {cells.j + 1} has no name and is left out. It has {len(rows):,} values, from "
        f"{cells.grid.place(rows[0], cells.j)} on, which may have spilled from the column before."
    )
    settled = Problem.settled("unnamed_column", message, remedy("To use it", feature=cells.name))
    return Column("dropped", "it has no name", problems=[settled])


def _leave_out(cells: Cells) -> Remedy:
    return remedy("To leave it out", drop=cells.name)


def _as_levels(cells: Cells) -> Remedy:
    return remedy("To read the column as levels", categorical=cells.name)
