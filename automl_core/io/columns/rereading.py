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
from automl_core.io.columns.dates import read_dates
from automl_core.io.columns.features import STORED, briefly, build_table
from automl_core.io.columns.kinds import Column, text_column
from automl_core.io.columns.levels import match_levels
from automl_core.io.columns.numbers import NumberReader, Parsed
from automl_core.io.columns.strays import stray
from automl_core.io.columns.units import read_in, wanted_in
from automl_core.io.grid import Grid, shown


def apply_recipe(
    grid: Grid, recipe: Recipe, needed: Collection[str], options: ReadOptions
) -> tuple[Table, tuple[Problem, ...]]:
    """The `needed` columns, unless one is plainly not what it was. No other is looked at."""
    reader, wanted = new_rows_reader(grid, recipe, options), set(needed)
    positions = {name: grid.find(name) for name in recipe.features if name in wanted}
    absent = [name for name, j in positions.items() if j is None]
    problems = Problems(missing_columns(absent).problems if absent and grid.label is None else ())
    columns = {
        name: column
        for name, j in positions.items()
        if j is not None and (column := problems.attempt(name, _reread, reader, j, name, recipe))
    }
    problems.check()
    table = without_codes(build_table(reader, columns), recipe.codes)
    if absent:  # an svmlight file ends at its last index that is not zero
        table = table.align(replace(table.layout, sparse=(*table.layout.sparse, *absent)), ())
    found = [problem for column in columns.values() for problem in column.problems]
    if codes := new_codes(table, recipe):
        table = without_codes(table, codes)
        found.append(codes_problem(codes))
    found += check_numbers(table, recipe, lambda row, name: grid.where(row, grid.position(name)))
    if options.as_is:
        found = [replace(problem, remedies=()) for problem in as_notes(found)]
    Problems(found).check()
    return table, briefly(found)


def new_rows_reader(grid: Grid, recipe: Recipe, options: ReadOptions) -> NumberReader:
    missing, recode = (*recipe.missing, *options.missing), (*recipe.recode, *options.recode)
    return NumberReader(grid, replace(options, missing=missing, recode=recode), recipe.decimal)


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


def _reread(reader: NumberReader, j: int, name: str, recipe: Recipe) -> Column:
    grid, kind, reason = reader.grid, recipe.kinds[name], "as in training"
    if kind == "text":
        column = text_column(reader, j, reason)
        empty = check_filled(name, list(column.words).count(None), len(grid), recipe)
        return replace(column, problems=tuple(empty))
    if kind == "categorical":
        return _levels(reader, j, name, recipe)
    if kind == "date":
        usual, trained = recipe.date_orders.get(name), recipe.ranges.get(name)
        parsed, _ = read_dates(grid, j, reader.markers, reader.options.dates, usual, trained)
    elif reader.is_in_block(j):
        return STORED
    else:
        parsed = read_in(reader, j, recipe.units.get(name))
        if parsed.strays and recipe.ranges.get(name, (0, 1)) == (0, 1):
            parsed = _with_truths(grid.cells(j), parsed)
    if parsed.strays:
        wanted = "a date" if kind == "date" else wanted_in(recipe.units.get(name))
        raise stray(grid, j, parsed, wanted)
    values = reader.finite(j, parsed)
    return Column(kind, reason, values, problems=(*_other_sign(reader, j, name, values, recipe),))


def _levels(reader: NumberReader, j: int, name: str, recipe: Recipe) -> Column:
    grid, labels = reader.grid, recipe.value_labels.get(name, {})
    words, trained = reader.filled(j), recipe.levels[name]
    typed = {w: w if w in trained else labels.get(w, w) for w in filter(None, set(words))}
    matches = match_levels(typed.values(), trained)
    levels = [word and matches[typed[word]] for word in words]
    pairs = zip(words, levels, strict=True)
    unknown = [word for word, level in pairs if word and not level and word not in reader.markers]
    known = [*filter(None, levels)]
    found = list(check_filled(name, len(grid) - len(known) - len(unknown), len(grid), recipe))
    distinct = listed([*map(shown, dict.fromkeys(unknown))])
    if has_other_levels(name, unknown, known, recipe):
        cause = f"it held {listed([*map(shown, trained)])}, and here it has {distinct}"
        found.append(unlike_training(name, cause, "Spell the levels as in training."))
    elif unknown:
        row = words.index(unknown[0])
        message = (
            f"{grid.where(row, j)}: {shown(unknown[0])} was rare or absent in training, so it "
            f"counts as missing. New levels in this column: {len(set(unknown)):,}."
        )
        found.append(Problem.settled("unseen_level", message, **grid.facts(row, j)))
    return Column("categorical", "as in training", words=levels, problems=tuple(found))


def _other_sign(
    reader: NumberReader, j: int, name: str, values: Floats, recipe: Recipe
) -> Iterator[Problem]:
    """An amount means the same without its currency, but a spreadsheet saves 12% as 0.12."""
    then, now = recipe.signs.get(name, ""), reader.sign(j)
    if then != now and (largest := np.abs(np.nan_to_num(values)).max()):
        were_shares = max(map(abs, recipe.ranges.get(name, (0, 100)))) <= 1
        if (then and now) or ("%" in then + now and were_shares != (largest <= 1)):
            cause = f"it had {then or 'no sign'}, and here it has {now or 'none'}"
            yield unlike_training(name, cause, "Give it on training's scale: 12% is read as 12.")


def _with_truths(cells: list[str], parsed: Parsed) -> Parsed:
    """A column of 1 and 0 may come again as True and False, or Yes and No."""
    digits = match_levels({cells[row] for row in parsed.strays}, ("0", "1"))
    for row in parsed.strays:
        parsed.values[row] = float(digits[cells[row]] or "nan")
    return Parsed(parsed.values, [row for row in parsed.strays if digits[cells[row]] is None])
