"""What every format is read into: named columns whose meaning is not yet decided."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.core.problems import AutoMLError, Problem, unknown
from automl_core.core.table import name_key

_CHUNK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Grid:
    names: tuple[str, ...]
    lines: Ints  # (rows,) where each row starts in the source, from 1
    strings: tuple[str, ...]  # (s,) columns of cells as typed, each made by `join`
    numbers: Matrix  # (rows, m) dense or CSC: columns that the format itself stores as numbers
    stored: NDArray[np.bool_]  # (s + m,) which of `names` are in `numbers`
    unit: str = "line"  # what `lines` counts: "column" in a transposed file
    separator: str | None = None
    headed: bool = True  # False where the names are only positions
    unnamed: frozenset[int] = frozenset()
    nominal: frozenset[int] = frozenset()  # columns that the format declares categorical
    label: str | None = None  # svmlight's target; its other columns are zero where absent
    gaps: tuple[int, ...] = ()  # the blank lines that stand between rows
    header_line: int | None = None  # where the names were found, if a user could name another
    group: str | None = None  # svmlight's qid
    plain: bool = False  # an array, whose numbers are taken as they are
    key: str | None = None  # the column by which a labels file was joined
    # By column: the labels of its codes, its format for `strptime`, and for one from a labels
    # file, where each of `lines` has its cell.
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    date_formats: Mapping[str, str] = field(default_factory=dict)
    places: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    digest: str = ""  # SHA-256 of the file's bytes, or of both files' digests with a labels file
    problems: tuple[Problem, ...] = ()  # whoever reads on must raise those that stop

    def __post_init__(self) -> None:
        if not len(self.lines):
            raise AutoMLError("The data has no rows. Add some below the column names.")
        if len(set(self.names)) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            first, second, *_ = (j + 1 for j, other in enumerate(self.names) if other == name)
            raise AutoMLError(f"Columns {first} and {second} are both named {name!r}. Rename one.")

    @classmethod
    def of_strings(
        cls, names: Sequence[str], lines: Sequence[int], strings: tuple[str, ...], **fields: Any
    ) -> Grid:
        numbers, stored = np.empty((len(lines), 0)), np.zeros(len(names), bool)
        return cls(tuple(names), np.array(lines, np.intp), strings, numbers, stored, **fields)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def transposed(self) -> bool:
        return self.unit == "column"

    @cached_property
    def is_sparse(self) -> bool:
        return bool(sp.issparse(self.numbers))

    @cached_property
    def slots(self) -> Ints:
        """Each column's position within `numbers` or `strings`."""
        return np.where(self.stored, np.cumsum(self.stored), np.cumsum(~self.stored)) - 1

    @cached_property
    def _positions(self) -> dict[str, int]:
        loose = {name_key(name): j for j, name in enumerate(self.names)}
        return loose | {name: j for j, name in enumerate(self.names)}

    def noting(self, *problems: Problem) -> Grid:
        return replace(self, problems=(*self.problems, *problems)) if problems else self

    def find(self, name: str) -> int | None:
        return self._positions.get(name if name in self._positions else name_key(name))

    def position(self, name: str) -> int:
        j = self.find(name)
        if j is None:
            raise unknown("column", name, self.names)
        return j

    def values(self, j: int) -> Floats:
        """A column that is stored as numbers."""
        column = self.numbers[:, [self.slots[j]]]
        return np.ravel(column.toarray() if self.is_sparse else column)

    def cells(self, j: int) -> list[str]:
        """Any column, as text."""
        if self.stored[j]:
            return [spell(value) for value in self.values(j).tolist()]
        return self.strings[int(self.slots[j])].split("\0")

    def first_row(self) -> list[str]:
        """The first cell of each column that is stored as text."""
        return [column.partition("\0")[0] for column in self.strings]

    def where(self, row: int, j: int) -> str:
        place, name = self.place(row, j), self.names[j]
        across = "row" if place.startswith("column") else "column"
        return f"{place[0].upper()}{place[1:]}, {across} {name!r}"

    def place(self, row: int, j: int) -> str:
        line = int(self.lines[row])
        return self.places.get(self.names[j], {}).get(line, f"{self.unit} {line}")

    def take(self, rows: Ints) -> Grid:
        if len(rows) == len(self):
            return self
        kept = rows.tolist()
        columns = (column.split("\0") for column in self.strings)
        strings = tuple(join([cells[row] for row in kept]) for cells in columns)
        return replace(self, lines=self.lines[rows], strings=strings, numbers=self.numbers[rows])


def spell(value: object) -> str:
    """A stored value as a person would type it."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def cut(cell: str) -> str:
    return cell if len(cell) <= 40 else cell[:39] + "…"


def shown(cell: str) -> str:
    """A cell as a message quotes it."""
    return repr(cut(cell))


def join(cells: Sequence[str]) -> str:
    """Cells without padding, as one string: a seventh of the memory that a list of them takes."""
    joined = "\0".join(map(str.strip, cells))
    if joined.count("\0") >= len(cells):
        return "\0".join(cell.replace("\0", "").strip() for cell in cells)
    return joined


def pack(rows: Iterable[Sequence[str]], width: int) -> tuple[str, ...]:
    """Joined columns from rows, of which only a few are ever in memory."""
    rows, chunks = iter(rows), []
    while chunk := list(islice(rows, 10 + _CHUNK_CELLS // (width + 1))):
        chunks.append(list(map(join, zip(*chunk, strict=True))))
    return tuple(map("\0".join, zip(*chunks, strict=True))) or ("",) * width


def widen(values: NDArray[Any]) -> Floats:
    """Numbers as float64, with a narrower float at the shortest decimal that identifies it.

    A plain cast turns the float32 99.9 into 99.9000015, which matches no level or missing code.
    """
    wide = np.asarray(values, np.float64)
    if values.dtype.kind != "f" or values.dtype.itemsize >= 8:
        return wide
    with np.errstate(all="ignore"):
        pending, first_digit = wide % 1 > 0, np.floor(np.log10(np.abs(wide)))
        for digits in range(np.finfo(values.dtype).precision, 10):
            scale = 10.0 ** np.maximum(digits - 1 - first_digit, 0)
            rounded = np.round(wide * scale) / scale
            same = pending & (rounded.astype(values.dtype) == values)
            wide[same], pending[same] = rounded[same], False
    return wide
