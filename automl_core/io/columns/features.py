"""From a grid to a table, learning the kinds of column."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse as sp

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import Problem, Problems, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.io import limits
from automl_core.io.columns.identifiers import left_out
from automl_core.io.columns.kinds import (
    Column,
    categorical_column,
    infer_column,
    numeric_column,
    text_column,
)
from automl_core.io.columns.numbers import NumberReader, infinity, too_large
from automl_core.io.columns.units import find_unit
from automl_core.io.grid import Grid

STORED = Column("numeric", "stored as numbers")
"""A column of an array or a sparse file, which is taken with the others as one block."""

_DENSE_CELLS = 10_000_000  # the most that a sparse input is ever unpacked to
_ASKED = "as asked"
_NO_FEATURES = {"drop": Column("dropped", _ASKED)} | {
    option: Column(role, _ASKED) for role, option in ROLES.items()
}
_AS_FEATURE = ("text", "categorical", "numeric", "feature", "keep")
_AGREEING = {  # two options that may name one column. The first decides its kind
    *((kind, use) for kind in _AS_FEATURE for use in ("feature", "keep")),
    *((role, "drop") for role in ("group", "order_by", "weight")),
    ("group", "order_by"),
    ("target", "numeric"),
}
_ALIKE = 8  # problems of one kind, before the rest are only counted


@dataclass(frozen=True, eq=False)
class Features:
    table: Table
    recipe: Recipe
    columns: tuple[Column, ...]  # one for each of the grid's
    problems: tuple[Problem, ...]


def learn_features(grid: Grid, options: ReadOptions) -> Features:
    reader, problems = NumberReader(grid, options), Problems()
    uses = _uses(grid, options, problems)
    read = [problems.attempt(n, _read, reader, j, uses.get(j)) for j, n in enumerate(grid.names)]
    problems.check()
    columns = {name: column for name, column in zip(grid.names, read, strict=True) if column}
    table = build_table(reader, columns)
    numeric = {n: j for j, (n, column) in enumerate(columns.items()) if column.kind == "numeric"}
    labels, levels = grid.value_labels, table.layout.categorical
    recipe = Recipe(
        {name: column.kind for name, column in columns.items()},
        levels,
        {name: column.date_order for name, column in columns.items() if column.date_order},
        {name: sign for name, j in numeric.items() if (sign := reader.sign(j))},
        header=grid.headed,
        separator=grid.separator,
        decimal=options.decimal or (min(reader.marks) if len(reader.marks) == 1 else None),
        missing=options.missing,
        units={name: column.unit for name, column in columns.items() if column.unit},
        recode=options.recode,
        value_labels={
            name: {code: label for code, label in labels[name].items() if label in levels[name]}
            for name in levels
            if name in labels
        },
        codes={n: (*map(float, c),) for n, j in numeric.items() if (c := reader.no_answers(j))},
        transposed=grid.transposed,
    )
    said = [Problem.remark("Numbers such as 1,5 have a decimal comma.")] * ("," in reader.marks)
    for j in reader.guessed[:1]:
        message = f"Commas in {grid.names[j]!r} separate thousands."
        said.append(Problem.remark(message, remedy("For decimals", decimal=",")))
    reasons = {n: c.reason for n, c in columns.items() if c.kind == "identifier" and n != grid.key}
    said += (*left_out(reasons), *(p for column in columns.values() for p in column.problems))
    return Features(table, recipe, tuple(columns.values()), briefly(said))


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


def _read(reader: NumberReader, j: int, use: str | None) -> Column:
    if use in _NO_FEATURES:
        return _NO_FEATURES[use]
    if use == "numeric":
        return numeric_column(reader, j, _ASKED, find_unit(reader.present(j)))
    if use in ("text", "categorical"):
        return (text_column if use == "text" else categorical_column)(reader, j, _ASKED)
    if reader.is_in_block(j):
        return STORED
    return infer_column(reader, j, is_feature=bool(use) or reader.grid.plain)


def build_table(reader: NumberReader, columns: Mapping[str, Column]) -> Table:
    grid, sparse = reader.grid, None
    dense = {name: column.values for name, column in columns.items() if column.values is not None}
    if len(names := np.array([name for name, c in columns.items() if c is STORED], object)):
        at = np.array([grid.position(name) for name in names])
        block = grid.numbers[:, grid.slots[at]]
        values = block.data if grid.is_sparse else block
        if too_large(values).any():
            cells = sp.coo_array(block)
            first = too_large(cells.data).argmax()
            raise infinity(grid, cells.row[first], at[cells.col[first]])
        values[np.isin(values, reader.missing_values)] = np.nan
        if grid.is_sparse:
            size = len(grid) * len(at)
            unpack = np.full(len(at), size <= min(_DENSE_CELLS, 4 * int(np.count_nonzero(values))))
            unpack |= np.isnan(block.sum(axis=0))  # only dense columns can have missing cells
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
