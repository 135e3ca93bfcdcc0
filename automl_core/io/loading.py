"""From one file, or a file and its labels, to a grid of cases."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, remedy
from automl_core.io.extra_rows import without_extra_rows
from automl_core.io.formats.source import load_grid
from automl_core.io.grid import Grid
from automl_core.io.labels import join_labels


def load_cases(source: Path, options: ReadOptions, names: Collection[str]) -> tuple[Grid, str]:
    """The file's cases and its digest. `names` help to find the header."""
    grid, digest = load_grid(source, options, names)
    return without_extra_rows(grid, options), digest


def load_training(source: Path, options: ReadOptions) -> tuple[Grid, ReadOptions, str]:
    """The grid, the options with the roles that the format itself gives, and the digest."""
    named = options.target and not options.labels
    grid, digest = load_cases(source, options, [options.target or ""] if named else [])
    if not grid.headed:  # trailing separators add no columns
        width = len(grid.names)
        while width > 1 and not any(grid.cells(width - 1)):
            width -= 1
        names, strings, stored = grid.names[:width], grid.strings[:width], grid.stored[:width]
        grid = replace(grid, names=names, strings=strings, stored=stored)
    if options.labels:
        if options.target is None or grid.find(options.target) is not None:
            message = "The target must be a column of the labels file, and not of the data."
            raise AutoMLError(message, option="labels")
        wanted = [*options.roles.values(), *options.by]
        grid, other = with_labels(grid, options, wanted, every_row=False)
        digest = hashlib.sha256((digest + other).encode()).hexdigest()
    if options.target is None:
        options = replace(options, target=grid.label)
    if (group := grid.group) and (j := grid.position(group)) not in map(grid.find, options.drop):
        if options.group is None and len(set(grid.cells(j))) > 1:
            message = f"Rows with one {group} stay in one fold."
            grid = grid.noting(Problem.remark(message, remedy("If they need not", drop=group)))
            options = replace(options, group=group)
        else:
            options = replace(options, drop=(*options.drop, group))
    return grid, options, digest


def with_labels(
    grid: Grid, options: ReadOptions, wanted: Collection[str], every_row: bool
) -> tuple[Grid, str]:
    """The grid with the `wanted` columns that it lacks, and the labels file's digest."""
    absent = [name for name in dict.fromkeys(wanted) if grid.find(name) is None]
    if not (absent and options.labels):
        return grid, ""
    # The options of layout describe the data, not this file.
    shared, problems = ReadOptions(encoding=options.encoding, missing=options.missing), Problems()
    loaded = problems.attempt(None, load_cases, Path(options.labels), shared, absent)
    if loaded:
        problems.found += loaded[0].problems
        for name in absent:
            problems.attempt(None, loaded[0].position, name)
    grid = grid.noting(*(problem.within("In the labels file") for problem in problems.found))
    if problems.stops or not loaded:
        raise AutoMLError(Problems(grid.problems).stops)
    return join_labels(grid, loaded[0], absent, every_row), loaded[1]
