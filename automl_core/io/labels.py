"""A second file that holds the target and the groups, joined to the data by sample name."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, listed, remedy
from automl_core.core.table import name_key
from automl_core.io.columns.levels import read_levels
from automl_core.io.formats.source import load_grid
from automl_core.io.grid import Grid, join, shown


def with_labels(grid: Grid, options: ReadOptions, wanted: Collection[str], every_row: bool) -> Grid:
    """The grid with the `wanted` columns that it lacks. No other comes along: it could leak.

    A sample that the labels file lacks is left out or, with `every_row`, gets empty cells.
    """
    absent = [name for name in wanted if grid.find(name) is None]
    if not (absent and options.labels):
        return grid
    # The options of layout describe the data, not this file.
    shared, problems = ReadOptions(encoding=options.encoding, missing=options.missing), Problems()
    if labels := problems.attempt(None, load_grid, Path(options.labels), shared, absent):
        problems.found += labels.problems
        for name in absent:
            problems.attempt(None, labels.position, name)
    grid = grid.noting(*(problem.within("In the labels file") for problem in problems.found))
    if problems.stops or not labels:
        raise AutoMLError(Problems(grid.problems).stops)
    return _joined(grid, labels, list(dict.fromkeys(map(labels.position, absent))), every_row)


def _joined(grid: Grid, labels: Grid, taken: Sequence[int], every_row: bool) -> Grid:
    j, k = _name_columns(grid, labels, taken)
    samples, known = _names(grid, j), _names(labels, k)
    rows: dict[str | None, int] = {}
    twice = [row for row, name in enumerate(known) if name and rows.setdefault(name, row) != row]
    matches = [rows.get(sample) for sample in samples]
    unlabelled = [row for row, match in enumerate(matches) if match is None]
    if len(unlabelled) == len(grid):
        raise AutoMLError(
            f"No sample of the data ({_some(grid, j, unlabelled)}) is in the labels file "
            f"({_some(labels, k, range(len(labels)))}). Put the samples' names first in both.",
            remedy("If the data has a column for each sample", transpose=True),
        )
    present = set(samples)
    unused = [row for row, name in enumerate(known) if name not in present]
    message = f"The labels file is joined by its {labels.names[k]!r} to {grid.names[j]!r}."
    problems = [Problem.remark(message)]
    if unused:
        message = f"In the labels file but not in the data: {_some(labels, k, unused)}."
        problems.append(Problem.remark(message))
    if unlabelled:
        message = (
            f"Samples that the labels file lacks{'' if every_row else ' are left out'}: "
            f"{len(unlabelled):,} of {len(grid):,}, namely {_some(grid, j, unlabelled)}."
        )
        problems.append(Problem.settled("unmatched_samples", message))
    if twice:
        message = f"The labels file has more than one row for {_some(labels, k, twice)}. Keep one."
        problems.append(Problem.stop("repeated_sample", message, column=labels.names[k]))

    names = tuple(labels.names[at] for at in taken)
    columns = (labels.cells(at) for at in taken)
    strings = [join(["" if row is None else cells[row] for row in matches]) for cells in columns]
    places = {
        line: f"{labels.unit} {labels.lines[row]} of the labels file"
        for line, row in zip(grid.lines.tolist(), matches, strict=True)
        if row is not None
    }
    joined = replace(
        grid,
        names=(*grid.names, *names),
        strings=(*grid.strings, *strings),
        stored=np.append(grid.stored, np.zeros(len(names), bool)),
        nominal=grid.nominal
        | {new for new, at in enumerate(taken, len(grid.names)) if at in labels.nominal},
        value_labels={**labels.value_labels, **grid.value_labels},
        key=grid.names[j],
        digest=hashlib.sha256((grid.digest + labels.digest).encode()).hexdigest(),
        places=dict.fromkeys(names, places),
    ).noting(*problems)
    return joined if every_row else joined.take(np.setdiff1d(np.arange(len(grid)), unlabelled))


def _name_columns(grid: Grid, labels: Grid, taken: Collection[int]) -> tuple[int, int]:
    """Where each file names its samples: under one heading, or else in the data's first column."""
    others = [k for k in range(len(labels.names)) if k not in taken]
    if not others:
        raise AutoMLError("The labels file has no column of sample names. Add one.")
    for k in others:
        j = grid.find(labels.names[k])
        if j is not None and k not in labels.unnamed and len(set(labels.cells(k))) == len(labels):
            return j, k
    samples = set(_names(grid, 0)) - {None}
    return 0, max(others, key=lambda k: len(samples.intersection(_names(labels, k))))


def _names(grid: Grid, j: int) -> list[str | None]:
    return [name_key(name) if name else None for name in read_levels(grid.cells(j), [""])]


def _some(grid: Grid, j: int, rows: Sequence[int]) -> str:
    cells = grid.cells(j)
    return listed([shown(cells[row]) for row in rows])
