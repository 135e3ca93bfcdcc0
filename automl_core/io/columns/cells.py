"""A grid's columns one at a time: as typed, as words or as numbers, with errors that say where."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Facts, Remedy, listed, remedy
from automl_core.io.columns.numbers import (
    SIGNS,
    TIME,
    bound_in,
    is_numeral,
    proven_mark,
    read_number,
    read_times,
    too_large,
)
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
_PADDED = re.compile(r"\x000\d\d")


@dataclass(frozen=True, eq=False)
class Parsed:
    values: Floats  # (rows,) NaN where a cell is missing or a stray
    strays: Sequence[int] = ()  # the rows whose cells are neither values nor missing

    @classmethod
    def of(cls, cells: Sequence[str], known: Mapping[str, float | None]) -> Parsed:
        """A cell that is not `known` is missing, and one whose value is None is a stray."""
        values = [known.get(cell, np.nan) for cell in cells]
        return cls(np.array(values, float), [row for row, v in enumerate(values) if v is None])

    @property
    def finite(self) -> Floats:
        return self.values[np.isfinite(self.values)]

    def giving(self, numbers: Mapping[int, float]) -> Parsed:
        """With these numbers in these rows, which are then no strays."""
        values = self.values.copy()
        values[list(numbers)] = list(numbers.values())
        return Parsed(values, [row for row in self.strays if row not in numbers])


class Reader:
    """What a grid's columns share: the options, the spellings of missing, and the decimal mark."""

    def __init__(self, grid: Grid, options: ReadOptions, usual_mark: str | None = None) -> None:
        self.grid, self.options, self.usual_mark = grid, options, usual_mark
        self.blanks = frozenset((*BLANKS, *map(str.strip, options.missing)))
        cases = (str, str.lower, str.upper, str.capitalize)
        words = [case(word) for word in MISSING_WORDS for case in cases]
        self.markers = dict.fromkeys([*self.blanks, *words], "nan")  # as `float` takes them
        codes = (read_number(blank, ".") for blank in self.blanks)
        self.missing_values = [code for code in codes if code is not None]
        self.recoded = dict(map(_recoding, options.recode))
        self.marks: set[str] = set()  # the decimal marks met so far
        self.guessed: list[str] = []  # columns whose commas could also have been decimal marks

    def find(self, name: str | None) -> Cells | None:
        """The column of that name, if there is one."""
        j = None if name is None else self.grid.find(name)
        return None if j is None else Cells(self, j)

    def named(self, name: str) -> Cells:
        """The column of that name, which there must be."""
        return Cells(self, self.grid.position(name))

    def decimal_mark(self, cells: Cells, typed: Sequence[str]) -> str:
        """A column's mark: by its cells, else the option, else the other columns."""
        if self._only_points:
            return "."
        if mark := proven_mark(typed):
            self.marks.add(mark)
            return mark
        doubtful = (c for c in typed if ("." in c or "," in c) and is_numeral(c))
        cell, separator = next(doubtful, None), self.grid.separator
        # With no separator they are a workbook's numbers, which we spelled ourselves.
        if cell is None or ("." in cell and separator is None):
            return "."
        if mark := self.options.decimal or self._file_mark:
            return mark
        if "." in cell and separator != ";":
            return "."
        if separator == ",":
            self.guessed.append(cells.name)
            return "."
        if self.usual_mark:
            return self.usual_mark
        ways = remedy("If it has a decimal point", decimal="."), remedy("If a comma", decimal=",")
        message = f"{shown(cell)} could have decimals or thousands."
        raise cells.error(typed.index(cell), message, *ways, code="decimal_mark")

    @cached_property
    def _only_points(self) -> bool:
        """Whether nothing at all speaks for a decimal comma, as in most files."""
        hinted = self.grid.separator == ";" or self.options.decimal == ","
        return not hinted and not any("," in column for column in self.grid.strings)

    @cached_property
    def _file_mark(self) -> str | None:
        marks = {proven_mark(column.split("\0")) for column in self.grid.strings} - {None}
        return marks.pop() if len(marks) == 1 else None


class Cells:
    """One column. It keeps what it has worked out, so hold one at a time and not a table's."""

    def __init__(self, reader: Reader, j: int) -> None:
        self.reader, self.grid, self.options, self.j = reader, reader.grid, reader.options, j
        self.name = self.grid.names[j]
        self.labels = self.grid.value_labels.get(self.name, {})

    @cached_property
    def typed(self) -> list[str]:
        return self.grid.cells(self.j)

    @cached_property
    def joined(self) -> str:
        """All of the text, for a quick search. Empty for a column that is stored as numbers."""
        return "" if self.grid.stored[self.j] else self.grid.strings[int(self.grid.slots[self.j])]

    @cached_property
    def words(self) -> list[str]:
        """The cells, with the file's labels in place of their codes."""
        if not self.labels:
            return self.typed
        return [c if c in self.reader.blanks else self.labels.get(c, c) for c in self.typed]

    @property
    def filled(self) -> list[str | None]:
        """The `words`, with None for a blank."""
        return [None if word in self.reader.blanks else word for word in self.words]

    @cached_property
    def present(self) -> list[str]:
        """The `words` that are neither missing nor recoded."""
        markers, recoded = self.reader.markers, self.reader.recoded
        words = [word for word in self.words if word not in markers]
        return [word for word in words if _recoding_key(word) not in recoded] if recoded else words

    @property
    def sign(self) -> str:
        """The currency or per cent sign on the numbers, if any."""
        return next((sign for sign in SIGNS if sign in self.joined), "")

    @property
    def no_answers(self) -> list[str]:
        """The codes whose labels in the file, such as "Refused", say that they are no amounts."""
        labels = self.labels.items()
        return [code for code, label in labels if _CODE.fullmatch(code) and NO_ANSWER.match(label)]

    @property
    def is_nominal(self) -> bool:
        """Whether the format declares the column categorical."""
        return self.j in self.grid.nominal

    @property
    def is_padded(self) -> bool:
        """Whether the cells are digits, some with a leading zero, as in the postcode 02134."""
        if not _PADDED.search("\0" + self.joined):
            return False
        digits = "\0" + "\0".join(self.present)
        return digits.replace("\0", "").isdecimal() and bool(_PADDED.search(digits))

    @property
    def is_in_block(self) -> bool:
        """Whether the column is of an array or a sparse file, and needs no look of its own."""
        grid = self.grid
        whole = grid.is_sparse or (grid.plain and not self.reader.recoded)
        return whole and bool(grid.stored[self.j])

    @cached_property
    def plain(self) -> Parsed:
        """The cells as numbers with no unit."""
        return self._numbers("")

    def in_unit(self, unit: str | None) -> Parsed:
        """The cells as numbers, with or without `unit`. A cell in any other unit is a stray."""
        if unit and unit != TIME:
            return self._numbers(unit)
        if unit and self.plain.strays:  # without strays, they are a data frame's days
            days = read_times(set(self.typed).difference(self.reader.markers))
            return self._recoded(Parsed.of(self.typed, days))
        return self.plain

    def amounts(self, unit: str | None = None, *remedies: Remedy) -> Floats:
        """(rows,) the numbers, which every cell must be that is not missing."""
        wanted = f"a number of {unit}" if unit else "a number"
        if unit == TIME:
            wanted = "a time written like the column's others"
        return self.checked(self.in_unit(unit), wanted, *remedies)

    def checked(self, parsed: Parsed, wanted: str, *remedies: Remedy) -> Floats:
        """The values, unless one is too large or a cell is not what is `wanted`."""
        if parsed.strays:
            raise self.stray(parsed.strays, wanted, *remedies)
        if (infinite := too_large(parsed.values)).any():
            row = int(infinite.argmax())
            cause = f"{self.where(row)} holds infinity, or a number beyond 1e100"
            raise AutoMLError(f"{cause}. Correct it, or leave the cell empty.", **self.facts(row))
        return parsed.values

    def where(self, row: int) -> str:
        return self.grid.where(row, self.j)

    def facts(self, row: int) -> Facts:
        return {"column": self.name, "line": int(self.grid.lines[row]), "value": self.typed[row]}

    def error(
        self, row: int, message: str, *remedies: Remedy, code: str = "bad_cell"
    ) -> AutoMLError:
        """The error for one cell. Its message starts with where that cell is."""
        return AutoMLError(f"{self.where(row)}: {message}", *remedies, code=code, **self.facts(row))

    def stray(self, rows: Sequence[int], wanted: str, *others: Remedy) -> AutoMLError:
        """The error for the cells that are not what is `wanted`, such as "a date"."""
        first, *rest = dict.fromkeys(self.typed[row] for row in rows)
        if wanted == "a number" and is_numeral(first):
            wanted = "written like the column's other numbers"
        cause, count = f"{shown(first)} is not {wanted}", len(rows)
        if count > 1:
            which = f": {listed([*map(shown, rest)])}" if rest else ""
            cause += f" (nor {'is' if count == 2 else 'are'} {count - 1:,} more{which})"
        mend, remedies = "Correct it.", [remedy("If it means missing", missing=first)]
        if bound := bound_in(first):
            mend = "Correct it, or give it a number."
            remedies.insert(0, remedy(f"To read it as {bound}", recode=f"{first}={bound}"))
        at_top = rows[0] == 0 and count <= 3
        if count == len(self.grid) > 1:
            mend, remedies = "Correct the column, or check that it is the right one.", []
        elif at_top and not self.grid.headed:
            mend += " If that line holds the column names, read the file with its header."
        elif at_top and self.grid.header_line:
            remedies.append(remedy("To skip a row of units or questions", data_line=None))
        return self.error(rows[0], f"{cause}. {mend}", *remedies, *others, code="stray_cell")

    def _numbers(self, unit: str) -> Parsed:
        parsed = Parsed(self.grid.values(self.j)) if self.grid.stored[self.j] else self._parse(unit)
        if codes := [*self.reader.missing_values, *map(float, self.no_answers)]:
            parsed.values[np.isin(parsed.values, codes)] = np.nan
        return self._recoded(parsed)

    def _recoded(self, parsed: Parsed) -> Parsed:
        """With the numbers that the user gave to cells such as `<0.5`."""
        if not (recoded := self.reader.recoded):
            return parsed
        keys = enumerate(map(_recoding_key, self.typed))
        return parsed.giving({row: recoded[key] for row, key in keys if key in recoded})

    def _parse(self, unit: str) -> Parsed:
        cells, joined, markers = self.typed, self.joined, self.reader.markers
        if unit:
            cells = [
                cell if cell in markers else cell.removesuffix(unit).rstrip() for cell in cells
            ]
            joined = "\0".join(cells)
        mark = self.reader.decimal_mark(self, cells) if "." in joined or "," in joined else "."
        if "_" not in joined and (mark == "." or "." not in joined):  # float() reads 1_2 as 12
            plain = cells if mark == "." else joined.replace(",", ".").split("\0")
            with suppress(ValueError):
                numbers = map(float, map(markers.get, cells, plain))
                return Parsed(np.fromiter(numbers, float, len(cells)))

        values = {cell: read_number(cell, mark) for cell in set(cells).difference(markers)}
        signs = [sign for sign in SIGNS if sign in joined]
        if len(signs) > 1:  # dollars and euros are not one scale
            others = set(signs) - {max(signs, key=joined.count)}
            values |= {cell: None for cell in values if not others.isdisjoint(cell)}
        elif signs == ["%"]:  # a bare 0.5 among percentages could be 0.5% or 50%
            usually = 2 * joined.count("%") > sum(bool(values.get(cell)) for cell in cells)
            values |= {c: None for c, value in values.items() if value and ("%" in c) != usually}
        return Parsed.of(cells, values)


def _recoding(given: str) -> tuple[str, float]:
    """The cell and the number in TEXT=NUMBER. The text may hold an equals sign, as `<=5` does."""
    text, _, typed = given.rpartition("=")
    number = read_number(typed.strip(), "." if "." in typed else ",")
    if not text.strip() or number is None or not abs(number) <= 1e100:
        message = f"{given!r} is not a cell, an equals sign and a number, as in '<0.5=0.25'."
        raise AutoMLError(message, option="recode")
    return _recoding_key(text), number


def _recoding_key(cell: str) -> str:
    return "".join(cell.split()).casefold()
