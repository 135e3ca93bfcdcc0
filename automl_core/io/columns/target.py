"""The target: which task it poses, its classes, and the rows that lack it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError, Problem, Problems, listed, remedy
from automl_core.core.records import TaskName
from automl_core.io import limits
from automl_core.io.columns.kinds import are_padded_codes, labelled_codes
from automl_core.io.columns.levels import find_lookalikes, match_levels, tidy
from automl_core.io.columns.numbers import MISSING_WORDS, NumberReader, is_numeral, require_scale
from automl_core.io.columns.strays import meant_as_amounts, stray
from automl_core.io.columns.units import find_unit, read_in, unit_note, wanted_in
from automl_core.io.grid import Grid, shown

_AS_CLASSES = remedy("To read it as a class", task="classification")


@dataclass(frozen=True, eq=False)
class Target:
    rows: Ints  # those that have a target
    y: Targets  # (len(rows),)
    classes: tuple[str, ...]
    problems: tuple[Problem, ...]
    unit: str | None = None
    events: tuple[str, ...] = ()  # how the event is spelt, then how censoring is


def learn_target(reader: NumberReader, j: int) -> Target:
    """Training's target, for the task that was asked for or else the one that its cells pose."""
    grid, name, task = reader.grid, reader.grid.names[j], reader.options.task
    if task == "survival":
        message = "A survival run needs the time as its target, and an event column."
        raise AutoMLError(message, remedy("To name that", event=None))
    parsed, unit = reader.read(j), None
    declared = j in grid.nominal or are_padded_codes(reader, j)
    if parsed.strays and task != "classification":
        present = reader.present(j)
        # A few values with a unit, such as the doses 5mg and 10mg, are classes.
        if (task or (not declared and len(set(present)) > 10)) and (unit := find_unit(present)):
            parsed = read_in(reader, j, unit)
        if parsed.strays and (task or unit or (not declared and meant_as_amounts(grid, j, parsed))):
            raise stray(grid, j, parsed, wanted_in(unit), _AS_CLASSES)

    other = None
    if unit:
        target, reason = _amounts(reader, j, reader.finite(j, parsed), unit), "holds amounts"
    elif parsed.strays or (declared and task != "regression"):
        target, reason = _classes(reader, j, _word_labels(reader, j)), "holds labels"
    else:
        values = reader.finite(j, parsed)
        guess, reason = _infer_task(values[~np.isnan(values)])
        if (task or guess) == "regression":
            target, other = _amounts(reader, j, values), "classification"
        else:
            target, other = _classes(reader, j, _number_labels(grid.cells(j), values)), "regression"
    if task:
        return target
    found = "classification" if target.classes else "regression"
    ways = [remedy("If not", task=other)] if other else []
    inferred = Problem.remark(f"The task is {found}, because {name!r} {reason}.", *ways)
    return replace(target, problems=(inferred, *target.problems))


def _amounts(reader: NumberReader, j: int, values: Floats, unit: str | None = None) -> Target:
    grid, name = reader.grid, reader.grid.names[j]
    rows, problems = present_rows(grid, j, ~np.isnan(values))
    _require_variety(name, grid.cells(j)[rows[0]], len(np.unique(values[rows])), "value")
    require_scale(name, values)
    remarks = [Problem.remark(unit_note(name, unit))] if unit else []
    codes = labelled_codes(reader, j, values)
    return Target(rows, values[rows], (), (*remarks, *codes, *problems), unit)


def _classes(reader: NumberReader, j: int, labels: list[str | None]) -> Target:
    grid, name = reader.grid, reader.grid.names[j]
    rows, missing = present_rows(grid, j, [label is not None for label in labels])
    classes = tuple(sorted({label for label in labels if label is not None}))
    _require_variety(name, classes[0], len(classes), "class")
    if len(classes) > limits.CLASSES or len(classes) > max(20, len(rows) / 2):
        raise AutoMLError(
            f"The target {name!r} has {len(classes):,} classes in {len(rows):,} rows. The limit is "
            f"{limits.CLASSES:,}, and half the rows. Choose another target, or merge classes.",
            remedy("If it holds amounts", task="regression"),
        )
    problems = Problems(missing)
    for label, sentence in islice(find_lookalikes(grid, j, labels), 10):
        if is_numeral(label):  # codes such as 250.1 and 250.10 do differ
            message = f"{sentence} They are two classes. If they mean the same, spell them alike."
            problems.found.append(Problem.note("similar_levels", message, column=name))
        else:
            message = f"{sentence} Spell them alike, or rename one if they are two classes."
            problems.found.append(Problem.stop("similar_levels", message, column=name))
    for word in (word for word in MISSING_WORDS if word in classes):
        gap = remedy("If it means missing", missing=word)
        if word == "None" or reader.options.task:
            problems.found.append(Problem.remark(f"The label {word!r} is a class.", gap))
        else:
            message = f"{word!r} could be a class, or mark rows that have none."
            error = grid.error(
                labels.index(word), j, message, gap, _AS_CLASSES, code="missing_class"
            )
            problems.found += error.problems
    problems.check()
    return Target(rows, _codes(labels, classes), classes, tuple(problems.found))


def read_target(reader: NumberReader, j: int, classes: tuple[str, ...], unit: str | None) -> Target:
    """New rows' target, coded by the classes of training."""
    grid = reader.grid
    if not classes:
        parsed = read_in(reader, j, unit)
        if parsed.strays:
            raise stray(grid, j, parsed, wanted_in(unit))
        rows, problems = present_rows(grid, j, ~np.isnan(reader.finite(j, parsed)))
        return Target(rows, parsed.values[rows], (), problems)

    typed = _word_labels(reader, j)
    known = match_levels((label for label in dict.fromkeys(typed) if label is not None), classes)
    for label, match in known.items():
        if match is None and label not in reader.markers:
            message = f"{shown(label)} is none of the classes ({listed([*map(shown, classes)])})."
            gap = remedy("To leave such rows out", missing=label)
            raise grid.error(typed.index(label), j, f"{message} Correct it.", gap)
    labels = [None if label is None else known[label] for label in typed]
    rows, problems = present_rows(grid, j, [label is not None for label in labels])
    return Target(rows, _codes(labels, classes), classes, problems)


def _infer_task(values: Floats) -> tuple[TaskName, str]:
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
    cells, blanks = reader.words(j), reader.blanks
    if are_padded_codes(reader, j):  # among digits, NA is no class
        blanks = frozenset(reader.markers)
    labels = {cell: None if cell in blanks else tidy(cell) for cell in set(cells)}
    return [labels[cell] for cell in cells]


def _number_labels(cells: list[str], values: Floats) -> list[str | None]:
    """Whole numbers in their commonest spelling, so that 1 and 1.0 are one class.

    Numbers with fractions stay as typed: they may be codes, where 250.1 is not 250.10.
    """
    numbers = values.tolist()
    if (np.nan_to_num(values) % 1).any():
        return [
            cell if value == value else None for value, cell in zip(numbers, cells, strict=True)
        ]
    pairs = Counter(pair for pair in zip(numbers, cells, strict=True) if pair[0] == pair[0])
    spellings = dict(pair for pair, _ in reversed(pairs.most_common()))
    return [spellings.get(value) for value in numbers]


def _codes(labels: Sequence[str | None], classes: tuple[str, ...]) -> Ints:
    codes = {label: code for code, label in enumerate(classes)}
    return np.array([codes[label] for label in labels if label is not None], np.intp)


def present_rows(
    grid: Grid, j: int, mask: Sequence[bool] | Targets
) -> tuple[Ints, tuple[Problem, ...]]:
    """The rows in `mask`, and a problem that counts the others as left out."""
    rows, name = np.flatnonzero(mask), grid.names[j]
    if not len(rows):
        raise AutoMLError(f"The target {name!r} is empty in every row. Fill it in.")
    if len(rows) == len(grid):
        return rows, ()
    first = int(np.argmin(mask))
    message = (
        f"Rows without a value of {name!r} are left out: {len(grid) - len(rows):,} of "
        f"{len(grid):,}. The first is {grid.place(first, j)}, with "
        f"{shown(grid.cells(j)[first])}."
    )
    return rows, (Problem.settled("missing_target", message, column=name),)


def _require_variety(name: str, example: str, count: int, noun: str) -> None:
    if count < 2:
        raise AutoMLError(
            f"The target {name!r} has only one {noun}, {shown(example)}, so there is nothing to "
            f"learn. Add rows with another {noun}, or choose another target."
        )
