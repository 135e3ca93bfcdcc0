"""Rows that belong together. With one of them on each side of a split, noise looks like signal."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import Problem, remedy
from automl_core.core.table import Dataset
from automl_core.hazards.copies import find_copies
from automl_core.hazards.likeness import (
    SIGNIFICANT,
    linked,
    pairs_within,
    target_likeness,
    target_points,
)
from automl_core.hazards.neighbours import find_neighbours, only_nearest_agree
from automl_core.hazards.unit_columns import UnitColumn, find_unit_column

FEWEST_GROUPS = 4  # that nested folds need
INDEPENDENT = remedy("If the rows are independent, however alike they look", independent=True)


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints | None  # (rows,)
    problems: tuple[Problem, ...] = ()
    label: str | None = None  # the column that only names the units, and so is no feature


def find_grouping(
    data: Dataset,
    identifiers: Mapping[str, Ints],
    named: Collection[str],
    ordinary: Collection[str],
) -> Grouping:
    """The groups that the rows have, joined with any that their data shows.

    `identifiers` are the codes of columns that are no features, of which some are `named` as such.
    Grouping without need costs little: the estimate is then for new units, and says so.
    """
    given, units, found = data.info.groups, data.info.units, []
    column = None if given is not None else _column(data, identifiers, named, ordinary)
    if given is None and data.info.order is not None:  # the estimate is for later rows, of any unit
        return Grouping(None, (_in_time(column),) if column else ())

    def join(codes: Ints | None, subject: str, code: str, name: str | None = None) -> None:
        nonlocal units
        if codes is not None:
            joined = linked(len(data), pairs_within(units), pairs_within(codes))
            if joined.max() < units.max():
                found.append(_settled(units := joined, subject, code, name))

    unnamed = given is None and column is None
    copies = find_copies(data.table)
    if column and not column.is_label:  # any measurement has one value in a row's copies
        join(copies, "Copies of one row", "duplicate_rows")
    if column:
        join(column.codes, f"Rows with one value of {column.name!r}", "grouped", column.name)
    join(copies, "Copies of one row", "duplicate_rows")
    if unnamed and not found:
        join(_neighbours(data), "Rows that are as alike as one individual's", "grouped")
    sizes = np.bincount(units)
    lumped = found and given is None and (len(sizes) < FEWEST_GROUPS or sizes.max() > len(data) / 2)
    if lumped or (unnamed and only_nearest_agree(data, units)):
        return Grouping(None, (_alike(),))
    label = column.name if column and column.is_label else None
    return Grouping(units if found else given, tuple(found), label)


def _column(
    data: Dataset,
    identifiers: Mapping[str, Ints],
    named: Collection[str],
    ordinary: Collection[str],
) -> UnitColumn | None:
    """An identifier that repeats needs no other evidence. Of several, the coarsest is safest."""
    repeating = (name for name in named if len(pairs_within(identifiers[name])[0]))
    if name := min(repeating, key=lambda name: identifiers[name].max(), default=None):
        return UnitColumn(name, identifiers[name], True, 0.0)
    return find_unit_column(data, identifiers, ordinary)


def _neighbours(data: Dataset) -> Ints | None:
    near = find_neighbours(data.table)
    return (
        near
        if near is not None and target_likeness(target_points(data), near) > SIGNIFICANT
        else None
    )


def _settled(groups: Ints, subject: str, code: str, column: str | None = None) -> Problem:
    message = (
        f"{subject} stay on one side of every split, so the estimate is for new ones: the "
        f"{len(groups):,} rows are {groups.max() + 1:,} groups."
    )
    return Problem.settled(code, message, INDEPENDENT, column=column)


def _in_time(column: UnitColumn) -> Problem:
    message = (
        f"Values of {column.name!r} repeat. The estimate is for later rows, including those of a "
        "value that has been seen before."
    )
    only_new = remedy("For new values alone", group=column.name)
    return Problem.note("repeated_identifier", message, only_new, column=column.name)


def _alike() -> Problem:
    return Problem.stop(
        "rows_alike",
        "Many rows seem to repeat one another, as visits of one patient do, but the data does not "
        "show which belong together. Random folds would score the model on what it has seen.",
        remedy("If a column says whose each row is", group=None),
        remedy("If they follow each other in time", order_by=None),
        INDEPENDENT,
    )
