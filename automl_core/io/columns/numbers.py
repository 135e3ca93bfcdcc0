"""Numbers as people type them: either decimal mark, thousands, a currency or per cent sign."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from automl_core.core.arrays import Floats
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, remedy
from automl_core.io.grid import Grid, shown

BLANKS = ("", "?", "#N/A")
"""Missing in any column."""

MISSING_WORDS = ("NA", "N/A", "N.A.", "<NA>", "NaN", "NaT", "Null", "None", "\\N", ".")
"""Missing among numbers and dates. Among words, each may be a real level."""

NO_ANSWER = re.compile(  # a label that means missing
    r"(?:-?\d+\W+)?(?:missing|unknown|refus|declined|do ?n[o'’]?t know|no (?:answer|response)"
    r"|not (?:applic|answered|asked|ascertained|available|known|recorded|stated)|(?:n/?a|dk)\b)",
    re.IGNORECASE,
)
_CODE = re.compile(r"-?\d+(\.\d+)?")
_SIGNS = "$€£¥₹%"
_GAPS = " \u00a0\u202f\u2009'’"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
    digits = rf"(?:{groups}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    sign = rf"(?:\s?[{_SIGNS}]\s?)?"
    return re.compile(rf"([-+−]?){sign}([-−]?)((?:{digits})(?:[eE][-+]?\d+)?){sign}")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("", "", "," + _GAPS),
    ",": str.maketrans(",", ".", "." + _GAPS),
}


@dataclass(frozen=True, eq=False)
class Parsed:
    values: Floats  # (rows,) NaN where a cell is missing or a stray
    strays: Sequence[int] = ()  # the rows whose cells are neither values nor missing

    @classmethod
    def of(cls, cells: Sequence[str], known: Mapping[str, float | None]) -> Parsed:
        """A cell that is not `known` is missing, and one whose value is None is a stray."""
        values = [known.get(cell, np.nan) for cell in cells]
        return cls(np.array(values, float), [row for row, v in enumerate(values) if v is None])


class NumberReader:
    """Reads a grid's columns as numbers. One column can settle the decimal mark for another."""

    def __init__(self, grid: Grid, options: ReadOptions, usual_mark: str | None = None) -> None:
        self.grid, self.options, self._usual_mark = grid, options, usual_mark
        self.blanks = frozenset((*BLANKS, *map(str.strip, options.missing)))
        cases = (str, str.lower, str.upper)
        words = [case(word) for word in MISSING_WORDS for case in cases]
        self.markers = dict.fromkeys([*self.blanks, *words], "nan")
        self.marks: set[str] = set()  # the decimal marks met so far
        self.guessed: list[int] = []  # columns whose commas could also have been decimal marks
        codes = (_number(marker, ".") for marker in self.blanks)
        self.missing_values = [code for code in codes if code is not None]
        self.recoded = dict(map(_recoding, options.recode))

    def read(self, j: int, unit: str = "") -> Parsed:
        """A column's numbers. A cell may end in `unit`."""
        parsed = Parsed(self.grid.values(j)) if self.grid.stored[j] else self._parse(j, unit)
        if codes := [*self.missing_values, *map(float, self.no_answers(j))]:
            parsed.values[np.isin(parsed.values, codes)] = np.nan
        return self.recode(j, parsed)

    def is_in_block(self, j: int) -> bool:
        """Whether the column's numbers need no look of their own."""
        grid = self.grid
        return bool(grid.stored[j]) and (grid.is_sparse or (grid.plain and not self.recoded))

    def recode(self, j: int, parsed: Parsed) -> Parsed:
        """The column with the numbers that the user gave to cells such as `<0.5`."""
        if not self.recoded:
            return parsed
        keys = enumerate(map(_recoding_key, self.grid.cells(j)))
        given = {row: self.recoded[key] for row, key in keys if key in self.recoded}
        values = parsed.values.copy()
        values[list(given)] = list(given.values())
        return Parsed(values, [row for row in parsed.strays if row not in given])

    def no_answers(self, j: int) -> list[str]:
        """The codes whose labels in the file, such as "Refused", say that they are no amounts."""
        labels = self.grid.value_labels.get(self.grid.names[j], {})
        return [code for code in labels if _CODE.fullmatch(code) and NO_ANSWER.match(labels[code])]

    def words(self, j: int) -> list[str]:
        """A column's cells, with the file's labels in place of their codes."""
        cells, labels = self.grid.cells(j), self.grid.value_labels.get(self.grid.names[j])
        return [c if c in self.blanks else labels.get(c, c) for c in cells] if labels else cells

    def filled(self, j: int) -> list[str | None]:
        """The `words`, with None for a blank."""
        return [None if cell in self.blanks else cell for cell in self.words(j)]

    def present(self, j: int) -> list[str]:
        """The cells that are neither missing nor recoded."""
        cells = [cell for cell in self.words(j) if cell not in self.markers]
        return [c for c in cells if _recoding_key(c) not in self.recoded] if self.recoded else cells

    def sign(self, j: int) -> str:
        """The currency or per cent sign on a column's numbers, if any."""
        joined = self.grid.joined(j)
        return next((sign for sign in _SIGNS if sign in joined), "")

    def finite(self, j: int, parsed: Parsed) -> Floats:
        """The column's values, unless one is too large to compute with."""
        infinite = too_large(parsed.values)
        if infinite.any():
            raise infinity(self.grid, int(infinite.argmax()), j)
        return parsed.values

    def _parse(self, j: int, unit: str) -> Parsed:
        cells, joined = self.grid.cells(j), self.grid.joined(j)
        if unit:
            cells = [c if c in self.markers else c.removesuffix(unit).rstrip() for c in cells]
            joined = "\0".join(cells)
        mark = self._mark(j, cells) if "." in joined or "," in joined else "."
        if "_" not in joined and (mark == "." or "." not in joined):  # float() reads 1_2 as 12
            plain = cells if mark == "." else joined.replace(",", ".").split("\0")
            with suppress(ValueError):
                known = map(self.markers.get, cells, plain)
                return Parsed(np.fromiter(map(float, known), float, len(cells)))

        cells = list(map(self.markers.get, cells, cells))
        values = {cell: _number(cell, mark) for cell in dict.fromkeys(cells)}
        signs = [sign for sign in _SIGNS if sign in joined]
        if len(signs) > 1:  # dollars and euros are not one scale
            usual = max(signs, key=joined.count)
            others = set(signs) - {usual}
            values = {c: v if others.isdisjoint(c) else None for c, v in values.items()}
        elif signs == ["%"]:  # a bare 0.5 among percentages could be 0.5% or 50%
            usually = 2 * joined.count("%") > sum(bool(values[c]) and c != "nan" for c in cells)
            odd = (c for c, v in values.items() if v and c != "nan" and ("%" in c) != usually)
            values |= dict.fromkeys(list(odd))
        return Parsed.of(cells, values)

    def _mark(self, j: int, cells: list[str]) -> str:
        """The column's decimal mark: by its cells, else the option, else the other columns."""
        if self._only_points:
            return "."
        if mark := _proven_mark(cells):
            self.marks.add(mark)
            return mark
        doubtful = (i for i, c in enumerate(cells) if ("." in c or "," in c) and _fits(c))
        row = next(doubtful, None)
        if row is None:
            return "."
        cell, separator = cells[row], self.grid.separator
        if "." in cell and separator is None:  # a workbook's numbers, which we spelled ourselves
            return "."
        if mark := self.options.decimal or self._file_mark:
            return mark
        if "." in cell and separator != ";":
            return "."
        if separator == ",":
            self.guessed.append(j)
            return "."
        if self._usual_mark:
            return self._usual_mark
        ways = remedy("If it has a decimal point", decimal="."), remedy("If a comma", decimal=",")
        message = f"{shown(cell)} could have decimals or thousands."
        raise self.grid.error(row, j, message, *ways, code="decimal_mark")

    @cached_property
    def _only_points(self) -> bool:
        """Whether nothing at all speaks for a decimal comma, as in most files."""
        hinted = self.grid.separator == ";" or self.options.decimal == ","
        return not hinted and not any("," in column for column in self.grid.strings)

    @cached_property
    def _file_mark(self) -> str | None:
        columns = np.flatnonzero(~self.grid.stored).tolist()
        marks = {_proven_mark(self.grid.cells(j)) for j in columns} - {None}
        return marks.pop() if len(marks) == 1 else None


def too_large(values: Floats) -> NDArray[np.bool_]:
    """Infinity, and numbers whose powers would be."""
    return (values > 1e100) | (values < -1e100)


def infinity(grid: Grid, row: int, j: int) -> AutoMLError:
    """The error for a cell that is `too_large`."""
    cause = f"{grid.where(row, j)} holds infinity, or a number beyond 1e100"
    return AutoMLError(f"{cause}. Correct it, or leave the cell empty.", **grid.facts(row, j))


def require_scale(name: str, values: Floats) -> None:
    """Stops if a column's values differ so little that the squares of their errors would be 0."""
    if 0 < np.fmax.reduce(values) - np.fmin.reduce(values) < 1e-100:
        raise AutoMLError(
            f"The values of {name!r} differ by less than 1e-100, which is too little to compute "
            "with. Multiply them by a power of ten, or take logarithms.",
            column=name,
        )


def is_numeral(cell: str) -> bool:
    """Whether the cell would be a number in some column."""
    return bool(_fits(cell))


def _recoding(given: str) -> tuple[str, float]:
    """The cell and the number in TEXT=NUMBER. The text may hold an equals sign, as `<=5` does."""
    text, _, typed = given.rpartition("=")
    number = _number(typed.strip(), "." if "." in typed else ",")
    if not text.strip() or number is None or not abs(number) <= 1e100:
        message = f"{given!r} is not a cell, an equals sign and a number, as in '<0.5=0.25'."
        raise AutoMLError(message, option="recode")
    return _recoding_key(text), number


def _recoding_key(cell: str) -> str:
    return "".join(cell.split()).casefold()


def _proven_mark(cells: list[str]) -> str | None:
    """The mark that most of the first few telling cells use. `1.234` and `12` tell nothing."""
    votes: list[str] = []
    for cell in cells:
        if ("." in cell or "," in cell) and len(fits := _fits(cell)) == 1:
            votes += fits
            if len(votes) == 3:
                break
    return max(votes, key=votes.count, default=None)


def _fits(cell: str) -> list[str]:
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]


def _number(cell: str, mark: str) -> float | None:
    match = _NUMBER[mark].fullmatch(cell)
    if match is None:
        named = cell.lower().lstrip("+-") in ("nan", "inf", "infinity")
        return float(cell.lstrip("+-")) if named else None
    try:
        value = float(match[3].translate(_TO_PLAIN[mark]))
    except ValueError:
        return None
    return -value if match[1] + match[2] in ("-", "−") else value
