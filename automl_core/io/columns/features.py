"""From a grid to a table: learning the kinds of column, or applying those of a recipe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, lasting_problems, remedy
from automl_core.core.recipe import FEATURE_KINDS, Recipe
from automl_core.core.table import Table, missing_columns
from automl_core.io import limits
from automl_core.io.columns.dates import read_dates
from automl_core.io.columns.identifiers import group_hint, identifier_problems, is_marked
from automl_core.io.columns.kinds import (
    Column,
    categorical_column,
    infer_column,
    numeric_column,
    stray,
    text_column,
)
from automl_core.io.columns.levels import TRUTHS, match_levels
from automl_core.io.columns.numbers import NumberReader, Parsed, infinity, too_large
from automl_core.io.columns.units import find_unit, read_in, wanted_in
from automl_core.io.grid import Grid, shown
from automl_core.io.ranges import far_values, ranges_of

_SPARSE = Column("numeric", "stored as sparse numbers")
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
    keep = set(map(grid.find, (*options.keep, *options.feature)))
    read = (
        problems.attempt(name, _read, reader, j, uses.get(j), j in keep)
        for j, name in enumerate(grid.names)
    )
    columns = [column for column in read if column]
    problems.check()
    table = _build(reader, dict(zip(grid.names, enumerate(columns), strict=True)))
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
        ranges=ranges_of(table),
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
    identifiers = {
        name: (column.reason, _sharing(reader, j))
        for j, (name, column) in enumerate(named)
        if column.kind == "identifier"
    }
    own = lasting_problems(p for column in columns for p in column.problems)
    found = briefly([*identifier_problems(identifiers, options.group is not None, grid.key), *own])
    return Features(table, recipe, tuple(columns), (*_number_notes(reader), *remarks, *found))


def apply_recipe(
    grid: Grid, recipe: Recipe, needed: Collection[str], options: ReadOptions
) -> tuple[Table, tuple[Problem, ...]]:
    """The `needed` columns, read as in training. No other column is looked at."""
    reader = new_rows_reader(grid, recipe, options)
    wanted = set(needed)
    found = {name: grid.find(name) for name in recipe.features if name in wanted}
    absent = [name for name, j in found.items() if j is None]
    problems = Problems()
    if absent and grid.label is None:
        problems.found += missing_columns(absent).problems
    columns = {
        name: (j, column)
        for name, j in found.items()
        if j is not None and (column := problems.attempt(name, _reread, reader, j, name, recipe))
    }
    problems.check()
    table = _build(reader, columns)
    if absent:  # an svmlight file ends at its last index that is not zero
        layout = replace(table.layout, sparse=(*table.layout.sparse, *absent))
        table = table.align(layout, ())
    noted = [problem for _, column in columns.values() for problem in column.problems]
    noted += (
        Problem.note(
            "empty_column", f"Column {name!r}, which the model uses, is empty in every row."
        )
        for name, (j, _) in columns.items()
        if len(grid) > 1 and not grid.stored[j] and not grid.joined(j).strip("\0")
    )
    return table, briefly([*noted, *far_values(grid, table, recipe, wanted)])


def new_rows_reader(grid: Grid, recipe: Recipe, options: ReadOptions) -> NumberReader:
    options = replace(options, missing=(*recipe.missing, *options.missing))
    return NumberReader(grid, options, recipe.decimal)


def name_by_position(grid: Grid, recipe: Recipe) -> Grid:
    """Gives nameless columns the names of training, with or without those that are not features."""
    outcome = recipe.named("target", "event")
    layouts = [tuple(recipe.kinds), tuple(n for n in recipe.kinds if n not in outcome)]
    width = len(grid.names)
    if width == len(recipe.kinds) + 1 and not any(grid.cells(width - 1)):  # a trailing separator
        layouts.append((*recipe.kinds, ""))
    roles = recipe.roles  # they may have come from a --labels file
    for names in (*layouts, recipe.features, tuple(n for n in recipe.kinds if n not in roles)):
        if len(names) == width:
            return replace(grid, names=names)
    raise AutoMLError(
        f"These rows have {width:,} columns and no names. Give the {len(layouts[1]):,} columns of "
        "training in their order, with or without the target."
    )


def _uses(grid: Grid, options: ReadOptions, problems: Problems) -> dict[int, str]:
    """The option that settles each column's kind."""
    given = {
        **{ROLES[role]: (name,) for role, name in options.roles.items()},
        **{option: getattr(options, option) for option in ("drop", *_AS_FEATURE)},
    }
    agreeing = [pair for pair in combinations(_AS_FEATURE, 2) if pair[1] in ("feature", "keep")]
    agreeing += [("group", "drop"), ("order_by", "drop"), ("group", "order_by")]
    uses: dict[int, str] = {}
    for use, names in given.items():
        for name in names:
            j = problems.attempt(None, grid.position, name)
            earlier = use if j is None else uses.setdefault(j, use)
            if earlier != use and (earlier, use) not in agreeing:
                message = f"Column {name!r} is given two uses, {earlier} and {use}. Remove one."
                problems.found.append(Problem.stop("two_uses", message, column=name))
    return uses


def _read(reader: NumberReader, j: int, use: str | None, keep: bool) -> Column:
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
        return _SPARSE
    column, name = infer_column(reader, j, keep), grid.names[j]
    ungrouped = reader.options.group is None and column.kind in FEATURE_KINDS
    if ungrouped and is_marked(name) and (hint := group_hint(name, reader.present(j))):
        message, likely = hint
        if likely:
            return replace(
                column,
                problems=(
                    *column.problems,
                    Problem.note(
                        "repeated_identifier",
                        message,
                        remedy("If new rows will have others", group=name),
                    ),
                ),
            )
        return replace(
            column,
            problems=(
                *column.problems,
                Problem.remark(message, remedy("If new rows will have others", group=name)),
            ),
        )
    return column


def _reread(reader: NumberReader, j: int, name: str, recipe: Recipe) -> Column:
    grid, kind, reason = reader.grid, recipe.kinds[name], "as in training"
    if kind == "text":
        return text_column(reader, j, reason)
    if kind == "categorical":
        words = [None if cell in reader.blanks else cell for cell in reader.words(j)]
        known = match_levels(filter(None, dict.fromkeys(words)), recipe.levels[name])
        unseen = [w for w, level in known.items() if level is None and w not in reader.markers]
        messages = [
            f"{grid.where(words.index(word), j)}: {shown(word)} did not occur in training, so it "
            f"counts as missing. New levels in this column: {len(unseen):,}."
            for word in unseen[:1]
        ]
        return Column(
            kind,
            reason,
            words=[known.get(word or "") for word in words],
            problems=tuple(Problem.note("unseen_level", message) for message in messages),
        )
    if kind == "date":
        usual = recipe.date_orders.get(name)
        parsed, _ = read_dates(grid, j, reader.markers, reader.options.dates, usual)
    elif grid.is_sparse and grid.stored[j]:
        return _SPARSE
    else:
        parsed = read_in(reader, j, recipe.units.get(name))
        if parsed.strays and recipe.ranges.get(name, (0, 1)) == (0, 1):
            parsed = _with_truths(grid.cells(j), parsed)
    if parsed.strays:
        wanted = "a date" if kind == "date" else wanted_in(recipe.units.get(name))
        raise stray(grid, j, parsed, wanted)
    values = reader.finite(j, parsed)
    then, now = recipe.signs.get(name, ""), reader.sign(j)
    # An amount means the same without its currency, but a spreadsheet saves 12% as 0.12.
    if then != now and ("%" in then + now or (then and now)) and np.nan_to_num(values).any():
        message = (
            f"Column {name!r} had {then or 'no sign'} in training and has {now or 'none'} here. "
            "Signs are ignored, so 12% is read as 12: check that the scale is the same."
        )
        return Column(kind, reason, values, problems=(Problem.note("changed_sign", message),))
    return Column(kind, reason, values)


def _with_truths(cells: list[str], parsed: Parsed) -> Parsed:
    """A column of 1 and 0 may come again as True and False."""
    digits = {row: TRUTHS.get(cells[row].lower()) for row in parsed.strays}
    parsed.values[list(digits)] = [float(digit or "nan") for digit in digits.values()]
    return Parsed(parsed.values, [row for row, digit in digits.items() if digit is None])


def _sharing(reader: NumberReader, j: int) -> int:
    """How many rows have the value of another row."""
    counts = Counter(reader.present(j))
    return sum(count for count in counts.values() if count > 1)


def _build(reader: NumberReader, columns: Mapping[str, tuple[int, Column]]) -> Table:
    grid = reader.grid
    features = {name: c for name, (_, c) in columns.items() if c.kind in FEATURE_KINDS}
    dense = {name: c.values for name, c in features.items() if c.values is not None}
    sparse = None
    if positions := {name: j for name, (j, column) in columns.items() if column is _SPARSE}:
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
