"""From a file to a dataset, or to new rows for a model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import numpy as np

from automl_core.arrays import Targets
from automl_core.data.reading.checks import check
from automl_core.data.reading.columns.features import (
    Features,
    apply_recipe,
    learn_features,
    name_by_position,
    new_rows_reader,
)
from automl_core.data.reading.columns.kinds import Column
from automl_core.data.reading.columns.levels import read_levels
from automl_core.data.reading.columns.numbers import NumberReader
from automl_core.data.reading.columns.target import learn_target, read_target
from automl_core.data.reading.formats.header import is_number
from automl_core.data.reading.formats.source import load_grid
from automl_core.data.reading.grid import Grid, spell
from automl_core.data.reading.options import ReadOptions
from automl_core.data.reading.recipe import Kind, Recipe
from automl_core.data.table import Dataset, Table
from automl_core.errors import AutoMLError
from automl_core.records import Notice

_NO_HEADER = "If the file has no header, pass --no-header: columns are then named 1, 2, and so on."


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    reason: str
    missing: int
    distinct: int
    examples: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Inspection:
    rows: int
    columns: tuple[ColumnReport, ...]
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class Reading:
    dataset: Dataset
    recipe: Recipe
    columns: tuple[ColumnReport, ...]
    notes: tuple[str, ...]  # choices to say aloud that are not warnings
    notices: tuple[Notice, ...]
    digest: str  # SHA-256 of the file's bytes
    group_names: frozenset[str]


@dataclass(frozen=True, eq=False)
class NewRows:
    table: Table
    carried: Mapping[str, tuple[str, ...]]  # as typed
    y: Targets | None
    group_names: list[str] | None  # for each row, if the target and the group are there
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]


def read_dataset(source: Path, options: ReadOptions) -> Reading:
    """Reads training rows. `Path("-")` is standard input."""
    grid, digest = _load_training(source, options)
    return _learn(grid, options, digest)


def inspect_file(source: Path, options: ReadOptions) -> Inspection:
    """How each column would be read. With a target, also the warnings that a search would give."""
    grid, digest = _load_training(source, options)
    if options.target is not None or grid.label:
        reading = _learn(grid, options, digest)
        return Inspection(len(reading.dataset), reading.columns, reading.notes, reading.notices)
    features = learn_features(grid, options)
    notes = (*grid.notes, *features.notes)
    if _names_look_like_data(grid):
        notes += (f"The first row looks like data. {_NO_HEADER}",)
    return Inspection(len(grid), _reports(grid, options, features), notes, features.notices)


def read_rows(
    source: Path,
    recipe: Recipe,
    needed: Collection[str],
    options: ReadOptions,
    with_target: bool = False,
    carry: Collection[str] = (),
) -> NewRows:
    """Reads the `needed` columns of new rows. `with_target` leaves out rows that have none."""
    options = replace(options, header=options.header and recipe.header)
    if not options.header and recipe.named("text"):  # prose alone would be split at its commas
        options = replace(options, separator=options.separator or recipe.separator)
    grid, _ = load_grid(source, options, recipe.kinds)
    if not grid.headed:
        grid = _name_columns(grid, recipe)
    y, groups, notices = None, None, tuple[Notice, ...]()
    if with_target:
        j = grid.find(recipe.target or "")
        if j is None:
            raise AutoMLError(f"Scoring these rows needs the target, {recipe.target!r}. Add it.")
        target = read_target(new_rows_reader(grid, recipe, options), j, recipe.classes)
        grid, y, notices = grid.take(target.rows), target.y, target.notices
        groups = _group_names(grid, next(map(grid.find, recipe.named("group")), None), options)
    table, unseen = apply_recipe(grid, recipe, needed, options)
    carried = {grid.names[j]: tuple(grid.cells(j)) for j in map(grid.position, carry)}
    notes = tuple(
        f"Blank rows are skipped: {len(grid.gaps):,}, from {grid.unit} {line} on. To match "
        "predictions to rows, pass --carry."
        for line in grid.gaps[:1]
        if not with_target
    )
    return NewRows(table, carried, y, groups, (*grid.notes, *notes), (*notices, *unseen))


def _name_columns(grid: Grid, recipe: Recipe) -> Grid:
    """Names by position, unless the first row holds the names after all."""
    first = tuple(grid.row(0))
    by_chance = len(first) < 4 and all(map(is_number, first))
    in_order = first == tuple(filter(set(first).__contains__, recipe.kinds))
    if in_order and not by_chance:
        return replace(grid.take(np.arange(1, len(grid))), names=first)
    return name_by_position(grid, recipe)


def _load_training(source: Path, options: ReadOptions) -> tuple[Grid, str]:
    grid, digest = load_grid(source, options, [options.target] if options.target else [])
    if not grid.headed:  # trailing separators add no columns
        width = len(grid.names)
        while width > 1 and not any(grid.cells(width - 1)):
            width -= 1
        names, strings, stored = grid.names[:width], grid.strings[:width], grid.stored[:width]
        grid = replace(grid, names=names, strings=strings, stored=stored)
    return grid, digest


def _learn(grid: Grid, options: ReadOptions, digest: str) -> Reading:
    name = grid.label if options.target is None else options.target
    if name is None:
        raise AutoMLError("Name the column to predict with --target.")
    j = _find_target(grid, name)
    options = replace(options, target=grid.names[j])
    target = learn_target(NumberReader(grid, options), j)
    grid = grid.take(target.rows)
    features = learn_features(grid, options)
    if not len(features.table.layout.features):
        reasons = "".join(f"{notice.message} " for notice in features.notices[:3])
        raise AutoMLError(f"No column is left to predict {name!r} from. {reasons}Add a feature.")
    names = _group_names(
        grid, None if options.group is None else grid.position(options.group), options
    )
    groups = np.unique(names, return_inverse=True)[1] if names else None
    dataset = Dataset(features.table, target.y, target.classes, groups, grid.names[j])
    return Reading(
        dataset,
        replace(features.recipe, classes=target.classes),
        _reports(grid, options, features),
        (*grid.notes, *target.notes, *features.notes),
        (*target.notices, *features.notices, *check(dataset)),
        digest,
        frozenset(names or ()),
    )


def _find_target(grid: Grid, name: str) -> int:
    if grid.label and grid.find(name) is None:
        raise AutoMLError(f"An svmlight file's label is column 1, not {name!r}. Pass --target 1.")
    absent = grid.find(name) is None
    if _names_look_like_data(grid) and (absent or is_number(name)):
        raise AutoMLError(f"The first row looks like data, not column names. {_NO_HEADER}")
    if absent and grid.headed and name.isdigit():
        raise AutoMLError(f"There is no column {name!r}. {_NO_HEADER}")
    return grid.position(name)


def _names_look_like_data(grid: Grid) -> bool:
    numbers = [float(name.replace(",", ".")) for name in grid.names if is_number(name)]
    # Positions and wavelengths, which do name columns, rise from left to right.
    typed = grid.headed and not grid.stored.any()
    return typed and 2 * len(numbers) > len(grid.names) and numbers != sorted(numbers)


def _group_names(grid: Grid, j: int | None, options: ReadOptions) -> list[str] | None:
    if j is None:
        return None
    names = read_levels(grid.cells(j), NumberReader(grid, options).blanks)
    if None in names:
        raise AutoMLError(
            f"{grid.where(names.index(None), j)} is empty, but --group needs a value in every "
            "row. Fill it in, with a value of its own if the row belongs with no other."
        )
    # Two spellings of one name must not put an individual on both sides of a split.
    return [str(name).casefold() for name in names]


def _reports(grid: Grid, options: ReadOptions, features: Features) -> tuple[ColumnReport, ...]:
    blanks = NumberReader(grid, options).blanks
    return tuple(_report(grid, j, column, blanks) for j, column in enumerate(features.columns))


def _report(grid: Grid, j: int, column: Column, blanks: Collection[str]) -> ColumnReport:
    values = column.values
    if grid.is_sparse and grid.stored[j] and not column.words:
        start, stop = grid.numbers.indptr[grid.slots[j] : grid.slots[j] + 2]
        values = np.append(grid.numbers.data[start:stop], [0.0] * int(stop - start < len(grid)))
    if values is None:
        cells = column.words or [None if cell in blanks else cell for cell in grid.cells(j)]
        distinct = dict.fromkeys(cell for cell in cells if cell is not None)
        missing, count, examples = cells.count(None), len(distinct), tuple(islice(distinct, 3))
    else:
        present = values[values == values]
        rising = np.sort(present)
        missing = len(values) - len(present)
        count = int(np.count_nonzero(rising[1:] != rising[:-1])) + bool(len(present))
        examples = tuple(map(spell, islice(dict.fromkeys(present[:20].tolist()), 3)))
        if column.kind == "date":
            examples = tuple(islice(compress(grid.cells(j), values == values), 3))
    return ColumnReport(grid.names[j], column.kind, column.reason, missing, count, examples)
