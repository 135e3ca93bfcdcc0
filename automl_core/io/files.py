"""From a file to a dataset, or to new rows for a model."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automl_core.core.arrays import Floats, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, remedy, unknown
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table, name_key
from automl_core.hazards.new_rows import shift_note
from automl_core.io.columns.events import read_outcome
from automl_core.io.columns.features import learn_features
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.rereading import apply_recipe, name_by_position, new_rows_reader
from automl_core.io.columns.roles import RowNames, row_names, weigh
from automl_core.io.columns.target import Target, read_target
from automl_core.io.formats.header import is_number, look_like_data
from automl_core.io.grid import Grid
from automl_core.io.loading import load_cases, load_training, with_labels
from automl_core.io.reports import ColumnReport, column_reports
from automl_core.io.training import Reading, read_training

_NO_HEADER = remedy("If the file has no header, to name its columns 1, 2, and so on", header=False)
_LIKE_DATA = "The first row looks like data, not column names."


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
    doubt = [Problem.remark(_LIKE_DATA, _NO_HEADER)] * _lacks_header(grid)
    found = (*grid.problems, *features.problems, *doubt)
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
    if not with_target:
        grid = with_labels(grid, options, carry, every_row=True)[0]
    elif grid.find(recipe.target or "") is None:
        roles = (*recipe.named("target", "event", "group"), *filter(None, [weight]))
        grid = with_labels(grid, options, [*carry, *options.by, *roles], every_row=False)[0]

    problems, target, weights, names = Problems(grid.problems), None, None, RowNames()
    if with_target:
        reader = new_rows_reader(grid, recipe, options)
        target = problems.attempt(recipe.target, _new_target, reader, recipe)
        if options.weight:
            problems.attempt(None, grid.position, options.weight)
        if target:
            target, weights = problems.attempt(weight, weigh, reader, target, weight) or (
                target,
                None,
            )
            grid = grid.take(target.rows)
        group = next(iter(recipe.named("group")), None)
        names = row_names(problems, NumberReader(grid, options), group)
    read = problems.attempt(None, apply_recipe, grid, recipe, needed, options)
    positions = [problems.attempt(None, grid.position, name) for name in carry]
    problems.check()
    assert read
    table, found = read
    if target:  # an evaluation says more of shifts
        found = (*target.problems, *found)
    else:
        shifted = shift_note(table, recipe, set(needed) - {p.column for p in found})
        found = (*_matching_notes(grid, bool(carry)), *found, *shifted)
    carried = {grid.names[j]: tuple(grid.cells(j)) for j in positions if j is not None}
    y = target.y if target else None
    return NewRows(table, carried, y, names, (*grid.problems, *found), weights)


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
    if grid.headed:
        return grid, options
    first = tuple(grid.row(0))  # it may hold the names after all
    by_chance = len(first) < 4 and all(map(is_number, first))
    if first == tuple(filter(set(first).__contains__, recipe.kinds)) and not by_chance:
        return replace(grid.take(np.arange(1, len(grid))), names=first), options
    return name_by_position(grid, recipe), options


def _new_target(reader: NumberReader, recipe: Recipe) -> Target:
    def position(role: str) -> int:
        name = next(iter(recipe.named(role)), "")
        if (j := reader.grid.find(name)) is None:
            raise AutoMLError(f"Scoring these rows needs the {role}, {name!r}. Add it.")
        return j

    j, unit = position("target"), recipe.units.get(recipe.target or "")
    if recipe.named("event"):
        return read_outcome(reader, j, position("event"), recipe.events, unit)
    return read_target(reader, j, recipe.classes, unit)


def _matching_notes(grid: Grid, carrying: bool) -> Iterator[Problem]:
    """Where the predictions do not stand line for line beside the file's rows."""
    if grid.gaps:
        message = f"Blank rows are skipped: {len(grid.gaps):,}, from {grid.unit} {grid.gaps[0]} on."
        yield Problem.remark(message, remedy("To match predictions to rows", carry=None))
    if grid.transposed and grid.headed and not carrying:
        message = "Each column of the file gets a prediction."
        yield Problem.remark(message, remedy("To name them", carry=grid.names[0]))


def _learn(grid: Grid, options: ReadOptions, digest: str) -> Reading:
    if options.target is None:
        raise AutoMLError("Nothing is named to predict.", remedy("To name it", target=None))
    problems = Problems(grid.problems)
    j = problems.attempt(None, _find_target, grid, options.target)
    if j is None:  # the names may be wrong altogether, so nothing more can be said
        raise AutoMLError(problems.stops[::-1])
    return read_training(grid, replace(options, target=grid.names[j]), digest)


def _find_target(grid: Grid, name: str) -> int:
    j = grid.find(name)
    if _lacks_header(grid) and (j is None or is_number(name)):
        raise AutoMLError(_LIKE_DATA, _NO_HEADER)
    if j is not None:
        return j
    elsewhere = f"If the names are not on {grid.unit} {grid.header_line}"
    in_first_column = grid.header_line and name_key(name) in map(name_key, grid.cells(0))
    ways = {
        remedy("For an svmlight file's label", target=grid.label): grid.label,
        _NO_HEADER: grid.headed and name.isdigit(),
        remedy("If the target is in another file", labels=None): grid.transposed,
        remedy(elsewhere, header_line=None): grid.header_line,
        remedy("If they run down the first column", transpose=True): in_first_column,
    }
    raise unknown("column", name, grid.names, *(way for way, fits in ways.items() if fits))


def _lacks_header(grid: Grid) -> bool:
    return grid.headed and not grid.stored.any() and look_like_data(grid.names)
