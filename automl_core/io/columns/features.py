"""From a grid to a table, learning the kinds of column."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
from scipy import sparse as sp

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import Problem, Problems, listed, remedy
from automl_core.core.recipe import Kind, Recipe
from automl_core.core.table import Table
from automl_core.io import limits
from automl_core.io.columns.cells import Cells, Parsed, Reader
from automl_core.io.columns.kinds import Column, categorical_column, infer_column, numeric_column
from automl_core.io.columns.numbers import find_unit, too_large
from automl_core.io.grid import Grid, spell

STORED = Column("numeric", "stored as numbers")
"""A column of an array or a sparse file, which is taken with the others as one block."""

_DENSE_CELLS = 10_000_000  # the most that a sparse input is ever unpacked to
_ASKED = "as asked"
_NO_FEATURES: Mapping[str, Kind] = {"drop": "dropped", **{use: role for role, use in ROLES.items()}}
_AS_FEATURE = ("text", "categorical", "numeric", "feature", "keep")
_AGREEING = {  # two options that may name one column. The first decides its kind
    *((kind, use) for kind in _AS_FEATURE for use in ("feature", "keep")),
    *((role, "drop") for role in ("group", "order_by", "weight")),
    ("group", "order_by"),
    ("target", "numeric"),
}
_ALIKE = 8  # problems of one kind, before the rest are only counted


@dataclass(frozen=True)
class ColumnReport:
    """What `inspect` says of a column."""

    name: str
    kind: Kind
    reason: str
    missing: int
    distinct: int
    examples: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Features:
    reader: Reader
    table: Table
    recipe: Recipe
    columns: Mapping[str, Column]  # one for each of the grid's
    problems: tuple[Problem, ...]

    def reports(self, recipe: Recipe | None = None) -> tuple[ColumnReport, ...]:
        """With the `recipe` that the checks made of this one, its codes count as missing."""
        codes = (recipe or self.recipe).codes
        return tuple(
            _report(Cells(self.reader, j), column, codes.get(name, ()))
            for j, (name, column) in enumerate(self.columns.items())
        )


def learn_features(grid: Grid, options: ReadOptions) -> Features:
    reader, problems, columns = Reader(grid, options), Problems(), {}
    uses = _uses(grid, options, problems)
    for j, name in enumerate(grid.names):
        if column := problems.attempt(name, _read, Cells(reader, j), uses.get(j)):
            columns[name] = column
    problems.check()
    table = build_table(reader, columns)
    levels, signs, codes = table.layout.categorical, {}, {}
    for j, (name, column) in enumerate(columns.items()):
        if column.kind == "numeric" and column is not STORED:
            cells = Cells(reader, j)
            signs[name], codes[name] = cells.sign, tuple(map(float, cells.no_answers))
    recipe = Recipe(
        {name: column.kind for name, column in columns.items()},
        levels,
        {name: column.date_order for name, column in columns.items() if column.date_order},
        {name: sign for name, sign in signs.items() if sign},
        header=grid.headed,
        separator=grid.separator,
        decimal=options.decimal or (min(reader.marks) if len(reader.marks) == 1 else None),
        missing=options.missing,
        units={name: column.unit for name, column in columns.items() if column.unit},
        recode=options.recode,
        value_labels={
            name: {code: label for code, label in labels.items() if label in levels[name]}
            for name in levels
            if (labels := grid.value_labels.get(name)) is not None
        },
        codes={name: values for name, values in codes.items() if values},
        transposed=grid.transposed,
    )
    return Features(reader, table, recipe, columns, briefly(_remarks(reader, columns)))


def _uses(grid: Grid, options: ReadOptions, problems: Problems) -> dict[int, str]:
    """The option that settles each column's kind."""
    given = [(ROLES[role], name) for role, name in options.roles.items()]
    given += ((use, name) for use in ("drop", *_AS_FEATURE) for name in getattr(options, use))
    uses: dict[int, str] = {}
    for use, name in given:
        j = problems.attempt(None, grid.position, name)
        earlier = use if j is None else uses.setdefault(j, use)
        if earlier != use and (earlier, use) not in _AGREEING:
            message = f"Column {name!r} is given two uses, {earlier} and {use}. Remove one."
            problems.found.append(Problem.stop("two_uses", message, column=name))
    return uses


def _read(cells: Cells, use: str | None) -> Column:
    if use and use in _NO_FEATURES:
        return Column(_NO_FEATURES[use], _ASKED)
    if use == "numeric":
        return numeric_column(cells, _ASKED, find_unit(cells.present))
    if use == "text":
        return Column("text", _ASKED, words=cells.filled)
    if use == "categorical":
        return categorical_column(cells, _ASKED)
    return STORED if cells.is_in_block else infer_column(cells, bool(use) or cells.grid.plain)


def _remarks(reader: Reader, columns: Mapping[str, Column]) -> Iterable[Problem]:
    """What is said of the decimal mark, of the identifiers, and then of each column."""
    if "," in reader.marks:
        yield Problem.remark("Numbers such as 1,5 have a decimal comma.")
    if reader.guessed:
        message = f"Commas in {reader.guessed[0]!r} separate thousands."
        yield Problem.remark(message, remedy("For decimals", decimal=","))
    left_out = [n for n, c in columns.items() if c.kind == "identifier" and n != reader.grid.key]
    if len(left_out) == 1:
        [name] = left_out
        message = f"Column {name!r} is left out as an identifier: {columns[name].reason}."
        yield Problem.settled("identifier", message, remedy("To use it", feature=name), column=name)
    elif left_out:
        message = f"Columns {listed([*map(repr, left_out)])} are left out as identifiers."
        yield Problem.settled("identifier", message, remedy("To use one", feature=None))
    for column in columns.values():
        yield from column.problems


def build_table(reader: Reader, columns: Mapping[str, Column]) -> Table:
    grid, sparse = reader.grid, None
    dense = {name: column.values for name, column in columns.items() if column.values is not None}
    if len(names := np.array([name for name, c in columns.items() if c is STORED], object)):
        block = grid.numbers[:, grid.slots[[grid.position(name) for name in names]]]
        values = block.data if grid.is_sparse else block
        if too_large(values).any():  # the column raises the error, which names the cell
            entries = sp.coo_array(block)
            cells = reader.named(names[entries.col[too_large(entries.data).argmax()]])
            cells.checked(Parsed(grid.values(cells.j)), "a number")
        values[np.isin(values, reader.missing_values)] = np.nan
        if grid.is_sparse:
            small = len(grid) * len(names) <= min(_DENSE_CELLS, 4 * int(np.count_nonzero(values)))
            unpack = small | np.isnan(block.sum(axis=0))  # only dense columns have missing cells
            limits.check_shape(cells=len(grid) * int(unpack.sum()))
            sparse = names[~unpack].tolist(), block[:, ~unpack]
            names, block = names[unpack], block[:, unpack].toarray()
        dense |= dict(zip(names, block.T, strict=True))
    return Table.build(
        len(grid),
        numeric=(list(dense), np.array(list(dense.values())).T) if dense else None,
        categorical={name: c.words for name, c in columns.items() if c.kind == "categorical"},
        sparse=sparse,
        text={name: c.words for name, c in columns.items() if c.kind == "text"},
    )


def briefly(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """The first few of each kind, so that a wide table does not bury the others under thousands."""
    kept, counts, last = [], Counter[str](), {}
    for problem in problems:
        counts[problem.code] += 1
        if counts[problem.code] <= _ALIKE:
            kept.append(problem)
        else:
            message = f"The like holds for {counts[problem.code] - _ALIKE:,} more columns."
            last[problem.code] = Problem(problem.code, message, treatment=problem.treatment)
    return (*kept, *last.values())


def _report(cells: Cells, column: Column, codes: tuple[float, ...]) -> ColumnReport:
    grid, values = cells.grid, column.values
    if grid.is_sparse and grid.stored[cells.j] and not column.words:
        start, stop = grid.numbers.indptr[grid.slots[cells.j] : grid.slots[cells.j] + 2]
        if start == stop:  # most columns of a wide file, which NumPy's calls would make slow
            return ColumnReport(cells.name, column.kind, column.reason, 0, 1, ("0",))
        values = np.append(grid.numbers.data[start:stop], [0.0] if stop - start < len(grid) else [])
    if values is None:
        words = column.words or cells.filled
        distinct = dict.fromkeys(word for word in words if word is not None)
        missing, count, examples = words.count(None), len(distinct), list(islice(distinct, 3))
    else:
        known = ~np.isnan(values)
        if codes:
            known &= ~np.isin(values, codes)
        present = values[known]
        missing, count = len(values) - len(present), len(np.unique(present))
        examples = [spell(value) for value in islice(dict.fromkeys(present[:20].tolist()), 3)]
        if column.kind == "date" or column.unit:
            examples = list(islice(compress(cells.typed, known), 3))
    return ColumnReport(cells.name, column.kind, column.reason, missing, count, tuple(examples))
