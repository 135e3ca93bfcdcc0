"""The target: which task it poses, its classes, and the rows that lack it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.arrays import Floats, Ints, Targets
from automl_core.data.reading import limits
from automl_core.data.reading.columns.kinds import meant_as_numbers, stray
from automl_core.data.reading.columns.levels import find_lookalike, match_levels, tidy
from automl_core.data.reading.columns.numbers import MISSING_WORDS, NumberReader
from automl_core.data.reading.grid import Grid, shown
from automl_core.errors import AutoMLError
from automl_core.records import Notice, Task


@dataclass(frozen=True, eq=False)
class Target:
    rows: Ints  # those that have a target
    y: Targets  # (len(rows),)
    classes: tuple[str, ...]
    notices: tuple[Notice, ...]
    notes: tuple[str, ...] = ()


def learn_target(reader: NumberReader, j: int) -> Target:
    grid, name, task = reader.grid, reader.grid.names[j], reader.options.task
    parsed = reader.read(j)
    declared = j in grid.nominal
    if parsed.strays and (
        task == "regression" or (not (task or declared) and meant_as_numbers(grid, j, parsed))
    ):
        raise stray(grid, j, parsed, "a number", "read classes with --task classification")

    notes = []
    if parsed.strays or (declared and task != "regression"):
        labels = _word_labels(reader, j)
        inferred = f"The task is classification, because {name!r} holds labels."
    else:
        values = reader.finite(j, parsed)
        guess, reason = _infer_task(values[~np.isnan(values)])
        other = "regression" if guess == "classification" else "classification"
        inferred = f"The task is {guess}, because {name!r} {reason}. Otherwise pass --task {other}."
        labels = _number_labels(grid.cells(j), values) if (task or guess) != "regression" else []
    if task is None:
        notes.append(inferred)

    if not labels:
        rows, notices = _present(grid, j, ~np.isnan(values))
        _require_variety(name, grid.cells(j)[rows[0]], len(np.unique(values[rows])), "value")
        return Target(rows, values[rows], (), notices, tuple(notes))

    rows, notices = _present(grid, j, [label is not None for label in labels])
    classes = tuple(sorted({label for label in labels if label is not None}))
    _require_variety(name, classes[0], len(classes), "class")
    if len(classes) > limits.CLASSES or len(classes) > max(20, len(rows) / 2):
        raise AutoMLError(
            f"The target {name!r} has {len(classes):,} classes in {len(rows):,} rows. The limit is "
            f"{limits.CLASSES:,}, and half the rows. Choose another --target, merge classes, or "
            "pass --task regression if it holds amounts."
        )
    if lookalike := find_lookalike(grid, j, labels):
        raise AutoMLError(f"{lookalike} Spell them alike, or rename one if they are two classes.")
    notes += [
        f"The label {word!r} is a class. If it means missing, pass --missing {word}."
        for word in MISSING_WORDS
        if word in classes
    ]
    return Target(rows, _codes(labels, classes), classes, notices, tuple(notes))


def read_target(reader: NumberReader, j: int, classes: tuple[str, ...]) -> Target:
    """New rows' target, coded by the classes of training."""
    grid = reader.grid
    if not classes:
        parsed = reader.read(j)
        if parsed.strays:
            raise stray(grid, j, parsed, "a number")
        rows, notices = _present(grid, j, ~np.isnan(reader.finite(j, parsed)))
        return Target(rows, parsed.values[rows], (), notices)

    typed = _word_labels(reader, j)
    known = match_levels((label for label in dict.fromkeys(typed) if label is not None), classes)
    for label, match in known.items():
        if match is None and label not in reader.markers:
            raise AutoMLError(
                f"{grid.where(typed.index(label), j)}: {shown(label)} is none of the model's "
                f"classes ({', '.join(map(shown, classes[:10]))}). Correct it, or leave such rows "
                f"out with --missing {shown(label)}."
            )
    labels = [None if label is None else known[label] for label in typed]
    rows, notices = _present(grid, j, [label is not None for label in labels])
    return Target(rows, _codes(labels, classes), classes, notices)


def _infer_task(values: Floats) -> tuple[Task, str]:
    distinct = np.unique(values)
    count = len(distinct)
    if count <= 2:
        return "classification", "has two values"
    if (distinct % 1).any():
        return "regression", "holds numbers with fractions"
    span = f"holds {count:,} whole numbers from {distinct[0]:.0f} to {distinct[-1]:.0f}"
    codes = count <= 20 and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == count - 1
    few = (codes or count <= 5) and len(values) >= 2 * count
    return "classification" if few else "regression", span


def _word_labels(reader: NumberReader, j: int) -> list[str | None]:
    cells = reader.grid.cells(j)
    labels = {cell: None if cell in reader.blanks else tidy(cell) for cell in set(cells)}
    return [labels[cell] for cell in cells]


def _number_labels(cells: list[str], values: Floats) -> list[str | None]:
    """Each number in its commonest spelling, so that 1 and 1.0 are one class."""
    listed = values.tolist()
    pairs = Counter(pair for pair in zip(listed, cells, strict=True) if pair[0] == pair[0])
    spellings = dict(pair for pair, _ in reversed(pairs.most_common()))
    return [spellings.get(value) for value in listed]


def _codes(labels: Sequence[str | None], classes: tuple[str, ...]) -> Ints:
    codes = {label: code for code, label in enumerate(classes)}
    return np.array([codes[label] for label in labels if label is not None], np.intp)


def _present(grid: Grid, j: int, mask: Sequence[bool] | Targets) -> tuple[Ints, tuple[Notice, ...]]:
    rows, name = np.flatnonzero(mask), grid.names[j]
    if not len(rows):
        raise AutoMLError(f"The target {name!r} is empty in every row. Fill it in.")
    if len(rows) == len(grid):
        return rows, ()
    first = int(np.argmin(mask))
    message = (
        f"Rows without a value of {name!r} are left out: {len(grid) - len(rows):,} of "
        f"{len(grid):,}. The first is {grid.unit} {grid.lines[first]}, with "
        f"{shown(grid.cells(j)[first])}."
    )
    return rows, (Notice("missing_target", message),)


def _require_variety(name: str, example: str, count: int, noun: str) -> None:
    if count < 2:
        raise AutoMLError(
            f"The target {name!r} has only one {noun}, {shown(example)}, so there is nothing to "
            f"learn. Add rows with another {noun}, or choose another --target."
        )
