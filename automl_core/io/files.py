"""From a file to training rows, to what `inspect` says, or to new rows for a model."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, remedy, unknown
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table, name_key
from automl_core.hazards.new_rows import shift_note
from automl_core.io.columns.features import ColumnReport, Features, learn_features
from automl_core.io.columns.numbers import is_numeral
from automl_core.io.columns.rereading import apply_recipe, name_by_position
from automl_core.io.formats.records import look_like_data
from automl_core.io.formats.source import load_grid
from automl_core.io.grid import Grid
from automl_core.io.labels import with_labels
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
    problems: tuple[Problem, ...]
    grid: Grid


def read_dataset(source: Path, options: ReadOptions) -> Reading:
    """Training rows. `Path("-")` is standard input."""
    return _learn(*load_training(source, options))[0]


def inspect_file(source: Path, options: ReadOptions) -> Inspection:
    """How each column would be read. With a target, also what a search would settle or ask."""
    return inspect_grid(*load_training(source, options))


def inspect_grid(grid: Grid, options: ReadOptions) -> Inspection:
    """The same for what `load_training` gave."""
    if options.target is not None:
        reading, learned = _learn(grid, options)
        return Inspection(len(reading.dataset), learned.reports(reading.recipe), reading.problems)
    problems = Problems(grid.problems)
    features = problems.attempt(None, learn_features, grid, options)
    problems.check()
    assert features
    doubt = [Problem.remark(_LIKE_DATA, _NO_HEADER)] if _lacks_header(grid) else []
    return Inspection(len(grid), features.reports(), (*grid.problems, *features.problems, *doubt))


def read_rows(
    source: Path,
    recipe: Recipe,
    needed: Collection[str],
    options: ReadOptions,
    carry: Collection[str] = (),
) -> NewRows:
    """The `needed` columns of rows to predict, and the `carry` columns as typed."""
    grid = with_labels(load_new_rows(source, recipe, options), options, carry, every_row=True)
    problems = Problems(grid.problems)
    read = problems.attempt(None, apply_recipe, grid, recipe, needed, options)
    positions = [problems.attempt(None, grid.position, name) for name in carry]
    problems.check()
    assert read
    table, found = read
    carried = {grid.names[j]: tuple(grid.cells(j)) for j in positions if j is not None}
    notes = (*_matching_notes(grid, bool(carry)), *found, *shift_note(table, recipe, found))
    return NewRows(table, carried, (*grid.problems, *notes), grid)


def load_new_rows(source: Path, recipe: Recipe, options: ReadOptions) -> Grid:
    """The cells as typed, of a file that is laid out as training's was."""
    options = replace(
        options,
        header=options.header and (recipe.header or bool(options.header_line)),
        transpose=options.transpose or recipe.transposed,
        missing=(*recipe.missing, *options.missing),
    )
    if not options.header and recipe.named("text"):  # prose alone would be split at its commas
        options = replace(options, separator=options.separator or recipe.separator)
    grid = load_grid(source, options, recipe.kinds)
    if grid.headed:
        return grid
    first = tuple(grid.first_row())  # it may hold the names after all
    cells, by_chance = set(first), len(first) < 4 and all(map(is_numeral, first))
    if first == tuple(name for name in recipe.kinds if name in cells) and not by_chance:
        return replace(grid.take(np.arange(1, len(grid))), names=first)
    return name_by_position(grid, recipe)


def _matching_notes(grid: Grid, carrying: bool) -> Iterator[Problem]:
    """Where the predictions do not stand line for line beside the file's rows."""
    if grid.gaps:
        message = f"Blank rows are skipped: {len(grid.gaps):,}, from {grid.unit} {grid.gaps[0]} on."
        yield Problem.remark(message, remedy("To match predictions to rows", carry=None))
    if grid.transposed and grid.headed and not carrying:
        message = "Each column of the file gets a prediction."
        yield Problem.remark(message, remedy("To name them", carry=grid.names[0]))


def load_training(source: Path, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """The grid, and the options with the roles that the format itself gives."""
    target = options.target
    grid = load_grid(source, options, [target] if target and not options.labels else [])
    if not grid.headed:  # trailing separators add no columns
        width = len(grid.names)
        while width > 1 and not any(grid.cells(width - 1)):
            width -= 1
        names, strings, stored = grid.names[:width], grid.strings[:width], grid.stored[:width]
        grid = replace(grid, names=names, strings=strings, stored=stored)
    if options.labels and (target is None or grid.find(target) is not None):
        message = "The target must be a column of the labels file, and not of the data."
        raise AutoMLError(message, option="labels")
    grid = with_labels(grid, options, [*options.roles.values(), *options.by], every_row=False)
    if target is None:
        options = replace(options, target=grid.label)
    if (group := grid.group) and (j := grid.position(group)) not in map(grid.find, options.drop):
        if options.group is None and len(set(grid.cells(j))) > 1:
            message = f"Rows with one {group} stay in one fold."
            grid = grid.noting(Problem.remark(message, remedy("If they need not", drop=group)))
            options = replace(options, group=group)
        else:
            options = replace(options, drop=(*options.drop, group))
    return grid, options


def _learn(grid: Grid, options: ReadOptions) -> tuple[Reading, Features]:
    if options.target is None:
        raise AutoMLError("Nothing is named to predict.", remedy("To name it", target=None))
    problems = Problems(grid.problems)
    j = problems.attempt(None, _find_target, grid, options.target)
    if j is None:  # the names may be wrong altogether, so nothing more can be said
        raise AutoMLError(problems.stops[::-1])
    return read_training(grid, replace(options, target=grid.names[j]))


def _find_target(grid: Grid, name: str) -> int:
    j = grid.find(name)
    if _lacks_header(grid) and (j is None or is_numeral(name)):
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
