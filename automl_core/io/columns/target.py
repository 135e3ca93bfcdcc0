"""The target: which task it poses, its classes, and the rows that lack it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError, Problem, Problems, listed, remedy
from automl_core.io import limits
from automl_core.io.columns.cells import MISSING_WORDS, NO_ANSWER, Cells
from automl_core.io.columns.kinds import labelled_codes, meant_as_numbers, unit_remarks
from automl_core.io.columns.levels import find_lookalikes, match_levels, tidy
from automl_core.io.columns.numbers import bound_in, find_unit, is_numeral, require_scale
from automl_core.io.grid import shown

_AS_CLASSES = remedy("To read it as a class", task="classification")


@dataclass(frozen=True, eq=False)
class Target:
    rows: Ints  # those that have a target
    y: Targets  # (len(rows),)
    classes: tuple[str, ...]
    problems: tuple[Problem, ...]
    unit: str | None = None
    events: tuple[str, ...] = ()  # how the event is spelt, then how censoring is

    def noting(self, *problems: Problem) -> "Target":
        """With these problems before its own."""
        return replace(self, problems=(*problems, *self.problems))


def learn_target(cells: Cells) -> Target:
    """Training's target, for the task that was asked for or else the one that its cells pose."""
    task, strays = cells.options.task, cells.plain.strays
    if task == "survival":
        message = "A survival run needs the time as its target, and an event column."
        raise AutoMLError(message, remedy("To name that", event=None))
    declared = task != "regression" and (cells.is_nominal or cells.is_padded)
    may_be_amounts = bool(strays) and task != "classification" and not declared
    # A few values with a unit, such as the doses 5mg and 10mg, are classes.
    may_have_unit = may_be_amounts and (task or len(set(cells.present)) > 10)
    unit, ways = find_unit(cells.present) if may_have_unit else None, []
    if may_be_amounts and (task or unit or _meant_as_amounts(cells)):
        target, reason = _amounts(cells, unit), "holds amounts"
    elif strays or declared:
        target, reason = _classes(cells, _word_labels(cells)), "holds labels"
    else:
        values = cells.amounts()
        few, reason = _are_classes(cells.plain.finite)
        if task == "classification" or (few and not task):
            target = _classes(cells, _number_labels(cells.typed, values))
        else:
            target = _amounts(cells, None)
        ways = [remedy("If not", task="regression" if target.classes else "classification")]
    found = "classification" if target.classes else "regression"
    inferred = Problem.remark(f"The task is {found}, because {cells.name!r} {reason}.", *ways)
    return target if task else target.noting(inferred)


def read_target(cells: Cells, classes: tuple[str, ...], unit: str | None) -> Target:
    """New rows' target, coded by the classes of training. Without classes it is amounts."""
    if not classes:
        return _measured(cells, cells.amounts(unit), unit)
    typed = _word_labels(cells)
    known = match_levels((label for label in dict.fromkeys(typed) if label is not None), classes)
    for label, match in known.items():
        if match is None and label not in cells.reader.markers:
            message = f"{shown(label)} is none of the classes ({listed([*map(shown, classes)])})."
            gap = remedy("To leave such rows out", missing=label)
            raise cells.error(typed.index(label), f"{message} Correct it.", gap)
    return _labelled(cells, [None if label is None else known[label] for label in typed], classes)


def present_rows(cells: Cells, mask: ArrayLike) -> tuple[Ints, tuple[Problem, ...]]:
    """The rows in `mask`, and a problem that counts the others as left out."""
    rows, name, size = np.flatnonzero(mask), cells.name, len(cells.grid)
    if not len(rows):
        raise AutoMLError(f"The target {name!r} is empty in every row. Fill it in.")
    if len(rows) == size:
        return rows, ()
    first = int(np.argmin(mask))
    message = (
        f"Rows without a value of {name!r} are left out: {size - len(rows):,} of {size:,}. The "
        f"first is {cells.grid.place(first, cells.j)}, with {shown(cells.typed[first])}."
    )
    return rows, (Problem.settled("missing_target", message, column=name),)


def _measured(cells: Cells, values: Floats, unit: str | None) -> Target:
    rows, missing = present_rows(cells, ~np.isnan(values))
    return Target(rows, values[rows], (), missing, unit)


def _labelled(cells: Cells, labels: Sequence[str | None], classes: tuple[str, ...]) -> Target:
    rows, missing = present_rows(cells, [label is not None for label in labels])
    codes = {label: code for code, label in enumerate(classes)}
    y = np.array([codes[label] for label in labels if label is not None], np.intp)
    return Target(rows, y, classes, missing)


def _amounts(cells: Cells, unit: str | None) -> Target:
    values = cells.amounts(unit, _AS_CLASSES)
    target = _measured(cells, values, unit)
    if not np.ptp(target.y):
        raise _only_one("value", cells.name, cells.typed[target.rows[0]])
    require_scale(cells.name, values)
    return target.noting(*unit_remarks(cells, unit), *labelled_codes(cells, values))


def _classes(cells: Cells, labels: list[str | None]) -> Target:
    name, classes = cells.name, tuple(sorted({label for label in labels if label is not None}))
    target = _labelled(cells, labels, classes)
    if len(classes) < 2:
        raise _only_one("class", name, classes[0])
    if len(classes) > min(limits.CLASSES, max(20, len(target.y) / 2)):
        raise AutoMLError(
            f"The target {name!r} has {len(classes):,} classes in {len(target.y):,} rows. The "
            f"limit is {limits.CLASSES:,}, and half the rows. Choose another target, or merge "
            "classes.",
            remedy("If it holds amounts", task="regression"),
        )
    found = list(target.problems)
    for label, sentence in islice(find_lookalikes(cells, labels), 10):
        if is_numeral(label):  # codes such as 250.1 and 250.10 do differ
            message = f"{sentence} They are two classes. If they mean the same, spell them alike."
            found.append(Problem.note("similar_levels", message, column=name))
        else:
            message = f"{sentence} Spell them alike, or rename one if they are two classes."
            found.append(Problem.stop("similar_levels", message, column=name))
    for word in (word for word in MISSING_WORDS if word in classes):
        gap = remedy("If it means missing", missing=word)
        if word == "None" or cells.options.task:
            found.append(Problem.remark(f"The label {word!r} is a class.", gap))
        else:
            row, message = (
                labels.index(word),
                f"{word!r} could be a class, or mark rows that have none.",
            )
            found += cells.error(row, message, gap, _AS_CLASSES, code="missing_class").problems
    Problems(found).check()
    return replace(target, problems=tuple(found))


def _meant_as_amounts(cells: Cells) -> bool:
    """Whether a target with words is a measurement even so, as with `<0.5` and `>4`."""
    numbers, words = cells.plain.finite, Counter(cells.typed[row] for row in cells.plain.strays)
    distinct, fractions = len(np.unique(numbers)), bool((numbers % 1).any())
    recurring = all(n >= 5 and w[0].isalpha() and not NO_ANSWER.match(w) for w, n in words.items())
    if recurring and distinct <= 10 and not fractions:
        return False  # classes such as 1, 2, 3 and U
    varied = distinct > max(10, len(numbers) / 2, len(words))
    return varied or (fractions and any(map(bound_in, words))) or meant_as_numbers(cells)


def _are_classes(values: Floats) -> tuple[bool, str]:
    """Whether numbers stand for classes, and what shows that or the reverse."""
    distinct = np.unique(values)
    count = len(distinct)
    if count <= 2:
        return True, "has two values"
    if (distinct % 1).any():
        return False, "holds numbers with fractions"
    span = f"holds {count:,} whole numbers from {distinct[0]:.0f} to {distinct[-1]:.0f}"
    codes = count <= 20 and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == count - 1
    return (codes or count <= 5) and len(values) >= 2 * count, span


def _word_labels(cells: Cells) -> list[str | None]:
    # Among digits, NA is no class.
    blanks = cells.reader.markers if cells.is_padded else cells.reader.blanks
    labels = {word: tidy(word) for word in set(cells.words) if word not in blanks}
    return [labels.get(word) for word in cells.words]


def _number_labels(typed: list[str], values: Floats) -> list[str | None]:
    """Whole numbers in their commonest spelling, so that 1 and 1.0 are one class.

    Numbers with fractions stay as typed: they may be codes, where 250.1 is not 250.10.
    """
    pairs = list(zip(values.tolist(), typed, strict=True))
    if (np.nan_to_num(values) % 1).any():
        return [cell if value == value else None for value, cell in pairs]
    counts = Counter((value, cell) for value, cell in pairs if value == value)
    spellings = dict(pair for pair, _ in reversed(counts.most_common()))
    return [spellings.get(value) for value, _ in pairs]


def _only_one(noun: str, name: str, example: str) -> AutoMLError:
    return AutoMLError(
        f"The target {name!r} has only one {noun}, {shown(example)}, so there is nothing to "
        f"learn. Add rows with another {noun}, or choose another target."
    )
