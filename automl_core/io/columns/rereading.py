"""New rows' columns, read as those of training were, and checked against them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, as_notes, listed
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table, missing_columns
from automl_core.hazards.codes import codes_problem, without_codes
from automl_core.hazards.new_rows import (
    check_filled,
    check_numbers,
    has_other_levels,
    new_codes,
    unlike_training,
)
from automl_core.io.columns.cells import Cells, Reader
from automl_core.io.columns.dates import read_dates
from automl_core.io.columns.features import STORED, briefly, build_table
from automl_core.io.columns.kinds import Column
from automl_core.io.columns.levels import match_levels
from automl_core.io.grid import Grid, shown

_AS_BEFORE = "as in training"


def apply_recipe(
    grid: Grid, recipe: Recipe, needed: Collection[str], options: ReadOptions
) -> tuple[Table, tuple[Problem, ...]]:
    """The `needed` columns, unless one is plainly not what it was. No other is looked at."""
    reader, wanted, columns = new_rows_reader(grid, recipe, options), set(needed), {}
    names = [name for name in recipe.features if name in wanted]
    absent = [name for name in names if grid.find(name) is None]
    problems = Problems(missing_columns(absent).problems if absent and grid.label is None else ())
    for name in names:
        cells = reader.find(name)
        if cells and (column := problems.attempt(name, _reread, cells, name, recipe)):
            columns[name] = column
    problems.check()
    table = without_codes(build_table(reader, columns), recipe.codes)
    if absent:  # an svmlight file ends at its last index that is not zero
        table = table.align(replace(table.layout, sparse=(*table.layout.sparse, *absent)), ())
    found = [problem for column in columns.values() for problem in column.problems]
    if codes := new_codes(table, recipe):
        table = without_codes(table, codes)
        found.append(codes_problem(codes))
    found += check_numbers(table, recipe, lambda row, name: reader.named(name).where(row))
    if options.as_is:
        found = [replace(problem, remedies=()) for problem in as_notes(found)]
    Problems(found).check()
    return table, briefly(found)


def new_rows_reader(grid: Grid, recipe: Recipe, options: ReadOptions) -> Reader:
    """A reader that adds training's spellings to those of the options."""
    missing, recode = (*recipe.missing, *options.missing), (*recipe.recode, *options.recode)
    return Reader(grid, replace(options, missing=missing, recode=recode), recipe.decimal)


def name_by_position(grid: Grid, recipe: Recipe) -> Grid:
    """Gives nameless columns the names of training, with or without those that are not features."""
    every, width = tuple(recipe.kinds), len(grid.names)
    if width == len(every) + 1 and not any(grid.cells(width - 1)):  # a trailing separator
        return replace(grid, names=(*every, ""))
    outcome, roles = recipe.named("target", "event"), recipe.roles
    no_outcome = tuple(name for name in every if name not in outcome)
    no_roles = tuple(name for name in every if name not in roles)  # a labels file may have had them
    for names in (every, no_outcome, recipe.features, no_roles):
        if len(names) == width:
            return replace(grid, names=names)
    raise AutoMLError(
        f"These rows have {width:,} columns and no names. Give the {len(no_outcome):,} columns of "
        "training in their order, with or without the target."
    )


def _reread(cells: Cells, name: str, recipe: Recipe) -> Column:
    """`name` is the column's as training spelt it."""
    kind = recipe.kinds[name]
    if kind == "text":
        words = cells.filled
        empty = list(check_filled(name, words.count(None), len(words), recipe))
        return Column(kind, _AS_BEFORE, words=words, problems=empty)
    if kind == "categorical":
        return _levels(cells, name, recipe)
    if kind == "date":
        dates = read_dates(cells, recipe.date_orders.get(name), recipe.ranges.get(name))[0]
        values = cells.checked(dates, "a date")
    elif cells.is_in_block:
        return STORED
    elif name not in recipe.units and recipe.ranges.get(name, (0, 1)) == (0, 1):
        values = _with_truths(cells)
    else:
        values = cells.amounts(recipe.units.get(name))
    return Column(kind, _AS_BEFORE, values, problems=[*_other_sign(cells, name, values, recipe)])


def _levels(cells: Cells, name: str, recipe: Recipe) -> Column:
    words, trained, labels = cells.filled, recipe.levels[name], recipe.value_labels.get(name, {})
    typed = {w: w if w in trained else labels.get(w, w) for w in filter(None, set(words))}
    matches = match_levels(typed.values(), trained)
    levels = [matches[typed[word]] if word else None for word in words]
    known = list(filter(None, levels))
    unknown = [w for w in words if w and not matches[typed[w]] and w not in cells.reader.markers]
    found = list(check_filled(name, len(words) - len(known) - len(unknown), len(words), recipe))
    if has_other_levels(name, unknown, known, recipe):
        distinct = listed([*map(shown, dict.fromkeys(unknown))])
        cause = f"it held {listed([*map(shown, trained)])}, and here it has {distinct}"
        found.append(unlike_training(name, cause, "Spell the levels as in training."))
    elif unknown:
        row = words.index(unknown[0])
        message = (
            f"{cells.where(row)}: {shown(unknown[0])} was rare or absent in training, so it "
            f"counts as missing. New levels in this column: {len(set(unknown)):,}."
        )
        found.append(Problem.settled("unseen_level", message, **cells.facts(row)))
    return Column("categorical", _AS_BEFORE, words=levels, problems=found)


def _other_sign(cells: Cells, name: str, values: Floats, recipe: Recipe) -> Iterator[Problem]:
    """An amount means the same without its currency, but a spreadsheet saves 12% as 0.12."""
    then, now = recipe.signs.get(name, ""), cells.sign
    if then != now and (largest := np.abs(np.nan_to_num(values)).max()):
        were_shares = max(map(abs, recipe.ranges.get(name, (0, 100)))) <= 1
        if (then and now) or ("%" in then + now and were_shares != (largest <= 1)):
            cause = f"it had {then or 'no sign'}, and here it has {now or 'none'}"
            yield unlike_training(name, cause, "Give it on training's scale: 12% is read as 12.")


def _with_truths(cells: Cells) -> Floats:
    """The numbers of a column of 1 and 0, which may come again as True and False, or Yes and No."""
    words = {row: cells.typed[row] for row in cells.plain.strays}
    digits = match_levels(set(words.values()), ("0", "1"))
    truths = {row: float(digit) for row, word in words.items() if (digit := digits[word])}
    return cells.checked(cells.plain.giving(truths), "a number")
