"""Words among numbers: whether they are slips or levels, and what to say of a slip."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from automl_core.core.problems import AutoMLError, Remedy, listed, remedy
from automl_core.io.columns.numbers import NO_ANSWER, Parsed, is_numeral
from automl_core.io.grid import Grid, shown

_FEW_STEPS = 20  # whole numbers that, with an open end such as `3+`, are levels
_BOUND = re.compile(r"(?:[<>]=?|[≤≥]) ?(-?[\d.,]+)|([\d.,]+) ?(?:\+|or (?:more|less|fewer))")
_WRAPPED = re.compile(
    r"""(?P<before>[<>≤≥~(='" ]{0,3}|[A-Z]{3} )[-+]?\d[\d.,]{0,20}(?P<after>\D{0,10})"""
)


def meant_as_numbers(grid: Grid, j: int, parsed: Parsed) -> bool:
    """Whether a column's words are slips among numbers, unlike the levels 1, 2 and `3+`."""
    numbers = parsed.values[~np.isnan(parsed.values)]
    strays = len(parsed.strays)
    if len(numbers) < 2:
        return False
    cells, distinct = grid.cells(j), np.unique(numbers)
    words = {cells[row] for row in parsed.strays}
    bounds = [match[1] or match[2] for match in map(_BOUND.fullmatch, words) if match]
    steps = len(distinct) <= min(_FEW_STEPS, len(numbers) - 1) and not (distinct % 1).any()
    if steps and len(words) == sum(map(str.isdecimal, bounds)) <= 2:
        return False
    if strays == 1 or strays <= 0.1 * (strays + len(numbers)):
        return True
    return len(words) - len(bounds) <= 3 and len(distinct) > 10


def meant_as_amounts(grid: Grid, j: int, parsed: Parsed) -> bool:
    """Whether a target with words is a measurement even so, as with `<0.5` and `>4`."""
    numbers, cells = parsed.values[~np.isnan(parsed.values)], grid.cells(j)
    words = Counter(cells[row] for row in parsed.strays)
    recurring = all(n >= 5 and w[0].isalpha() and not NO_ANSWER.match(w) for w, n in words.items())
    if recurring and len(np.unique(numbers)) <= 10 and not (numbers % 1).any():
        return False  # classes such as 1, 2, 3 and U
    bounded = bool((numbers % 1).any()) and any(map(_BOUND.fullmatch, words))
    varied = len(np.unique(numbers)) > max(10, len(numbers) / 2, len(words))
    return bounded or varied or meant_as_numbers(grid, j, parsed)


def are_wrapped_amounts(distinct: Collection[str]) -> bool:
    """Whether the cells are numbers in a wrapping, as `70 kg`, `<0.5` and `(3.20)` are."""
    found = [match for match in map(_WRAPPED.fullmatch, distinct) if match]
    wrappings = {(match["before"], match["after"]) for match in found}
    return len(distinct) > 10 and len(found) >= 0.9 * len(distinct) and len(wrappings) <= 4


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
    if bound := _BOUND.fullmatch(typed):
        mend = "Correct it, or give it a number."
        number = bound[1] or bound[2]
        remedies.insert(0, remedy(f"To read it as {number}", recode=f"{typed}={number}"))
    if count == len(grid) > 1:
        mend, remedies = "Correct the column, or check that it is the right one.", []
    elif row == 0 and count <= 3 and not grid.headed:
        mend += " If that line holds the column names, read the file with its header."
    elif row == 0 and count <= 3 and grid.header_line:
        remedies.append(remedy("To skip a row of units or questions", data_line=None))
    message = f"{shown(typed)} is not {wanted}{more}. {mend}"
    return grid.error(row, j, message, *remedies, *others, code="stray_cell")
