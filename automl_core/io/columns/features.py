"""From a grid to a table: learning the kinds of column, or applying those of a recipe."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import Problem, Problems, lasting_problems, remedy
from automl_core.core.recipe import FEATURE_KINDS, Recipe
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

SPARSE = Column("numeric", "stored as sparse numbers")
_DENSE_CELLS = 10_000_000  # the most that a sparse input is ever unpacked to
_ASKED = "as asked"
_ROLE_COLUMNS = {option: Column(role, _ASKED) for role, option in ROLES.items()}
_AS_FEATURE = ("text", "categorical", "numeric", "feature", "keep")
_ALIKE = 5  # remarks of one kind, before the rest are only counted


@dataclass(frozen=True, eq=False)
class Features:
    table: Table
    recipe: Recipe
    columns: tuple[Column, ...]  # one for each of the grid's
    problems: tuple[Problem, ...]


def learn_features(grid: Grid, options: ReadOptions) -> Features:
    reader = NumberReader(grid, options)
    problems = Problems()
    uses = _uses(grid, options, problems)
    features = set(map(grid.find, (*options.keep, *options.feature)))
    read = (
        problems.attempt(name, _read, reader, j, uses.get(j), j in features)
        for j, name in enumerate(grid.names)
    )
    columns = [column for column in read if column]
    problems.check()
    table = build_table(reader, dict(zip(grid.names, enumerate(columns), strict=True)))
    named = list(zip(grid.names, columns, strict=True))
    recipe = Recipe(
        {name: column.kind for name, column in named},
        table.layout.categorical,
        {name: column.date_order for name, column in named if column.date_order},
        {
            name: sign
            for j, name in enumerate(grid.names)
            if columns[j].kind == "numeric" and (sign := reader.sign(j))
        },
        header=grid.headed,
        separator=grid.separator,
        decimal=options.decimal or (min(reader.marks) if len(reader.marks) == 1 else None),
        missing=options.missing,
        units={name: column.unit for name, column in named if column.unit},
        recode=options.recode,
        value_labels={
            name: {
                code: label for code, label in grid.value_labels[name].items() if label in levels
            }
            for name, levels in table.layout.categorical.items()
            if name in grid.value_labels
        },
        transposed=grid.transposed,
    )
    remarks = [p for column in columns for p in column.problems if p.treatment == "remark"]
    if len(remarks) > 2 * _ALIKE:
        remarks[2 * _ALIKE :] = [
            Problem.remark(
                "Other columns have such remarks.",
                remedy("To see how each was read", command="inspect"),
            )
        ]
    reasons = {n: c.reason for n, c in named if c.kind == "identifier" and n != grid.key}
    lasting = lasting_problems(p for column in columns for p in column.problems)
    found = (*_number_notes(reader), *remarks, *briefly([*left_out(reasons), *lasting]))
    return Features(table, recipe, tuple(columns), found)


def _uses(grid: Grid, options: ReadOptions, problems: Problems) -> dict[int, str]:
    """The option that settles each column's kind."""
    given = {
        **{ROLES[role]: (name,) for role, name in options.roles.items()},
        **{option: getattr(options, option) for option in ("drop", *_AS_FEATURE)},
    }
    agreeing = [pair for pair in combinations(_AS_FEATURE, 2) if pair[1] in ("feature", "keep")]
    agreeing += [
        ("group", "drop"),
        ("order_by", "drop"),
        ("weight", "drop"),
        ("group", "order_by"),
        ("target", "numeric"),
    ]
    uses: dict[int, str] = {}
    for use, names in given.items():
        for name in names:
            j = problems.attempt(None, grid.position, name)
            earlier = use if j is None else uses.setdefault(j, use)
            if earlier != use and (earlier, use) not in agreeing:
                message = f"Column {name!r} is given two uses, {earlier} and {use}. Remove one."
                problems.found.append(Problem.stop("two_uses", message, column=name))
    return uses


def _read(reader: NumberReader, j: int, use: str | None, feature: bool) -> Column:
    if use in _ROLE_COLUMNS:
        return _ROLE_COLUMNS[use]
    match use:
        case "drop":
            return Column("dropped", _ASKED)
        case "numeric":
            return numeric_column(reader, j, _ASKED, find_unit(reader.present(j)))
        case "text":
            return text_column(reader, j, _ASKED)
        case "categorical":
            return categorical_column(reader, j, _ASKED)
    grid = reader.grid
    if grid.is_sparse and grid.stored[j]:
        return SPARSE
    return infer_column(reader, j, feature)


def build_table(reader: NumberReader, columns: Mapping[str, tuple[int, Column]]) -> Table:
    grid = reader.grid
    features = {name: c for name, (_, c) in columns.items() if c.kind in FEATURE_KINDS}
    dense = {name: c.values for name, c in features.items() if c.values is not None}
    sparse = None
    if positions := {name: j for name, (j, column) in columns.items() if column is SPARSE}:
        names, at = np.array(list(positions), object), np.array(list(positions.values()))
        block = grid.numbers[:, grid.slots[at]]
        owners = np.repeat(np.arange(len(at)), np.diff(block.indptr))
        if len(infinite := np.flatnonzero(too_large(block.data))):
            raise infinity(grid, block.indices[infinite[0]], at[owners[infinite[0]]])
        block.data[np.isin(block.data, reader.missing_values)] = np.nan
        cells = len(grid) * len(at)
        unpack = np.full(len(at), cells <= min(_DENSE_CELLS, 4 * int(np.count_nonzero(block.data))))
        unpack[owners[np.isnan(block.data)]] = True  # only dense columns can have missing cells
        limits.check_shape(cells=len(grid) * int(unpack.sum()))
        dense |= dict(zip(names[unpack], block[:, unpack].toarray().T, strict=True))
        sparse = names[~unpack].tolist(), block[:, ~unpack]
    return Table.build(
        len(grid),
        numeric=(list(dense), np.array(list(dense.values())).T) if dense else None,
        categorical={name: c.words for name, c in features.items() if c.kind == "categorical"},
        sparse=sparse,
        text={name: c.words for name, c in features.items() if c.kind == "text"},
    )


def _number_notes(reader: NumberReader) -> list[Problem]:
    notes = (
        [Problem.remark("Numbers such as 1,5 are read with a decimal comma.")]
        if "," in reader.marks
        else []
    )
    return notes + [
        Problem.remark(
            f"Commas in {reader.grid.names[j]!r} separate thousands.",
            remedy("For decimals", decimal=","),
        )
        for j in reader.guessed[:1]
    ]


def briefly(problems: list[Problem]) -> tuple[Problem, ...]:
    """A wide table must not bury the other warnings under thousands of one kind."""
    kept: list[Problem] = []
    for code in dict.fromkeys(problem.code for problem in problems):
        alike = [problem for problem in problems if problem.code == code]
        kept += alike[:_ALIKE]
        if len(alike) > _ALIKE:
            kept.append(
                Problem(
                    code,
                    f"The same holds for {len(alike) - _ALIKE:,} more columns.",
                    treatment=alike[0].treatment,
                )
            )
    return tuple(kept)
