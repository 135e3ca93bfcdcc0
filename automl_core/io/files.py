"""From a file to a dataset, or to new rows for a model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automl_core.core.arrays import Floats, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import (
    AutoMLError,
    Problem,
    Problems,
    remedy,
    unknown,
)
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table, name_key
from automl_core.hazards.new_rows import shift_note
from automl_core.io.columns.events import read_outcome
from automl_core.io.columns.features import (
    learn_features,
)
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.rereading import apply_recipe, name_by_position, new_rows_reader
from automl_core.io.columns.roles import (
    RowNames,
    weigh,
)
from automl_core.io.columns.target import Target, read_target
from automl_core.io.formats.header import is_number
from automl_core.io.grid import Grid
from automl_core.io.loading import load_cases, load_training, with_labels
from automl_core.io.reports import ColumnReport, column_reports
from automl_core.io.training import Reading, read_training, row_names

_NO_HEADER = remedy("If the file has no header, to name its columns 1, 2, and so on", header=False)


@dataclass(frozen=True, eq=False)
class Inspection:
    rows: int
    columns: tuple[ColumnReport, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True, eq=False)
class NewRows:
    table: Table
    carried: Mapping[str, tuple[str, ...]]  # as typed
    y: Targets | None
    names: RowNames  # empty, like y, without the target
    problems: tuple[Problem, ...]
    weights: Floats | None = None


def read_dataset(source: Path, options: ReadOptions) -> Reading:
    """Reads training rows. `Path("-")` is standard input."""
    return _learn(*load_training(source, options))


def inspect_file(source: Path, options: ReadOptions) -> Inspection:
    """How each column would be read. With a target, also what a search would settle or ask."""
    grid, options, digest = load_training(source, options)
    if options.target is not None:
        reading = _learn(grid, options, digest)
        return Inspection(len(reading.dataset), reading.columns, reading.problems)
    problems = Problems(grid.problems)
    features = problems.attempt(None, learn_features, grid, options)
    problems.check()
    assert features
    found = (*grid.problems, *features.problems)
    if _names_look_like_data(grid):
        found += (Problem.remark("The first row looks like data.", _NO_HEADER),)
    return Inspection(len(grid), column_reports(grid, options, features), found)


def read_rows(
    source: Path,
    recipe: Recipe,
    needed: Collection[str],
    options: ReadOptions,
    with_target: bool = False,
    carry: Collection[str] = (),
) -> NewRows:
    """Reads the `needed` columns of new rows. `with_target` leaves out rows that have none."""
    grid, options = load_new_rows(source, recipe, options)
    weight = options.weight or next(iter(recipe.named("weight")), None)
    wanted = (
        [
            *carry,
            *options.by,
            *filter(None, [weight]),
            *(n for n in recipe.roles if n not in recipe.named("order")),
        ]
        if with_target
        else carry
    )
    if options.labels and not (with_target and grid.find(recipe.target or "") is not None):
        grid, _ = with_labels(grid, options, wanted, every_row=not with_target)

    problems, target, weights, names = Problems(grid.problems), None, None, RowNames()
    if with_target:
        target = problems.attempt(recipe.target, _new_target, grid, recipe, options)
        if options.weight:
            problems.attempt(None, grid.position, options.weight)
        if target:
            weighed = problems.attempt(weight, weigh, NumberReader(grid, options), target, weight)
            target, weights = weighed or (target, None)
            grid = grid.take(target.rows)
        group = next(iter(recipe.named("group")), None)
        names = row_names(problems, NumberReader(grid, options), group)
    read = problems.attempt(None, apply_recipe, grid, recipe, needed, options)
    positions = [problems.attempt(None, grid.position, name) for name in carry]
    problems.check()
    assert read
    table, unseen = read
    if not with_target:  # an evaluation says more of shifts
        unseen += tuple(shift_note(table, recipe, set(needed) - {p.column for p in unseen}))
    carried = {grid.names[j]: tuple(grid.cells(j)) for j in positions if j is not None}
    found = (
        *grid.problems,
        *(target.problems if target else _matching_notes(grid, bool(carry))),
        *unseen,
    )
    return NewRows(table, carried, target.y if target else None, names, found, weights)


def load_new_rows(source: Path, recipe: Recipe, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """The cells as typed, and the options with what training adds to them."""
    options = replace(
        options,
        header=options.header and (recipe.header or bool(options.header_line)),
        transpose=options.transpose or recipe.transposed,
        missing=(*recipe.missing, *options.missing),
    )
    if not options.header and recipe.named("text"):  # prose alone would be split at its commas
        options = replace(options, separator=options.separator or recipe.separator)
    grid, _ = load_cases(source, options, recipe.kinds)
    if not grid.headed:
        grid = _name_columns(grid, recipe)
    return grid, options


def _new_target(grid: Grid, recipe: Recipe, options: ReadOptions) -> Target:
    name = recipe.target or ""
    j = grid.find(name)
    if j is None:
        raise AutoMLError(f"Scoring these rows needs the target, {name!r}. Add it.")
    reader = new_rows_reader(grid, recipe, options)
    for event in recipe.named("event"):
        if (at := grid.find(event)) is None:
            raise AutoMLError(f"Scoring these rows needs the event, {event!r}. Add it.")
        return read_outcome(reader, j, at, recipe.events, recipe.units.get(name))
    return read_target(reader, j, recipe.classes, recipe.units.get(name))


def _matching_notes(grid: Grid, carrying: bool) -> Iterator[Problem]:
    """Where the predictions do not stand line for line beside the file's rows."""
    if grid.gaps:
        yield Problem.remark(
            f"Blank rows are skipped: {len(grid.gaps):,}, from {grid.unit} {grid.gaps[0]} on.",
            remedy("To match predictions to rows", carry=None),
        )
    if grid.transposed and grid.headed and not carrying:
        yield Problem.remark(
            "Each column of the file gets a prediction.",
            remedy("To name them", carry=grid.names[0]),
        )


def _name_columns(grid: Grid, recipe: Recipe) -> Grid:
    """Names by position, unless the first row holds the names after all."""
    first = tuple(grid.row(0))
    by_chance = len(first) < 4 and all(map(is_number, first))
    in_order = first == tuple(filter(set(first).__contains__, recipe.kinds))
    if in_order and not by_chance:
        return replace(grid.take(np.arange(1, len(grid))), names=first)
    return name_by_position(grid, recipe)


def _learn(grid: Grid, options: ReadOptions, digest: str) -> Reading:
    if options.target is None:
        raise AutoMLError(
            "Nothing is named to predict.", remedy("To name that column", target=None)
        )
    problems = Problems(grid.problems)
    j = problems.attempt(None, _find_target, grid, options.target)
    if j is None:  # the names may be wrong altogether, so nothing more can be said
        raise AutoMLError(problems.stops[::-1])
    return read_training(grid, replace(options, target=grid.names[j]), digest)


def _find_target(grid: Grid, name: str) -> int:
    j = grid.find(name)
    if grid.label and j is None:
        raise AutoMLError(
            f"An svmlight file's label is column 1, not {name!r}.",
            remedy("To predict it", target="1"),
        )
    if _names_look_like_data(grid) and (j is None or is_number(name)):
        raise AutoMLError("The first row looks like data, not column names.", _NO_HEADER)
    if j is None and grid.headed and name.isdigit():
        raise AutoMLError(f"There is no column {name!r}.", _NO_HEADER)
    if j is not None:
        return j
    remedies = []
    if grid.transposed:
        remedies.append(remedy("If the target is in another file", labels=None))
    elif grid.header_line:
        remedies.append(
            remedy(f"If the names are not on {grid.unit} {grid.header_line}", header_line=None)
        )
        if name_key(name) in map(name_key, grid.cells(0)):
            remedies.append(remedy("If they run down the first column", transpose=True))
    raise unknown("column", name, grid.names, *remedies)


def _names_look_like_data(grid: Grid) -> bool:
    numbers = [float(name.replace(",", ".")) for name in grid.names if is_number(name)]
    # Positions and wavelengths, which do name columns, rise from left to right.
    typed = grid.headed and not grid.stored.any()
    return typed and 2 * len(numbers) > len(grid.names) and numbers != sorted(numbers)
