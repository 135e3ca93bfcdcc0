"""Rows that belong together. With one of them on each side of a split, noise looks like signal."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import Problem, remedy
from automl_core.core.table import Dataset
from automl_core.hazards.copies import find_copies
from automl_core.hazards.likeness import linked, pairs_within
from automl_core.hazards.neighbours import find_neighbours, only_nearest_agree
from automl_core.hazards.unit_columns import UnitColumn, find_unit_column

FEWEST_GROUPS = 4  # that nested folds need
INDEPENDENT = remedy("If the rows are independent, however alike they look", independent=True)
_ALIKE = Problem.stop(
    "rows_alike",
    "Many rows seem to repeat one another, as visits of one patient do, but the data does not "
    "show which belong together. Random folds would score the model on what it has seen.",
    remedy("If a column says whose each row is", group=None),
    remedy("If they follow each other in time", order_by=None),
    INDEPENDENT,
)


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
    column = find_unit_column(data, identifiers, named, ordinary) if given is None else None
    if given is None and data.info.order is not None:  # the estimate is for later rows, of any unit
        return Grouping(None, (_in_time(column.name),) if column else ())

    for codes, code, subject, name in _evidence(data, column):
        joined = linked(len(data), pairs_within(units), pairs_within(codes))
        if joined.max() < units.max():
            units = joined
            message = (
                f"{subject} stay on one side of every split, so the estimate is for new ones: the "
                f"{len(units):,} rows are {units.max() + 1:,} groups."
            )
            found.append(Problem.settled(code, message, INDEPENDENT, column=name))
    label = column.name if column and column.is_label else None
    sizes = np.bincount(units)
    lumped = found and (len(sizes) < FEWEST_GROUPS or sizes.max() > len(data) / 2)
    firsts = np.sort(np.unique(units, return_index=True)[1])
    if given is None and (lumped or (not label and only_nearest_agree(data.take(firsts)))):
        return Grouping(None, (_ALIKE,))
    return Grouping(units if found else given, tuple(found), label)


def _evidence(
    data: Dataset, column: UnitColumn | None
) -> Iterator[tuple[Ints, str, str, str | None]]:
    """Codes that join rows, surest first, each with its problem's code, subject and column."""
    subject = f"Rows with one value of {column.name!r}" if column else ""
    if column and column.is_label:
        yield column.codes, "grouped", subject, column.name
    if (copies := find_copies(data.table)) is not None:
        yield copies, "duplicate_rows", "Copies of one row", None
    if data.info.groups is not None or (column and column.is_label):
        return
    copies = np.arange(len(data)) if copies is None else copies
    _, originals, at = np.unique(copies, return_index=True, return_inverse=True)
    in_order = np.sort(originals)
    if (near := find_neighbours(data.take(in_order))) is not None:
        codes = near[np.searchsorted(in_order, originals)][at]
        yield codes, "grouped", "Rows that are as alike as one individual's", None
    if column:
        yield column.codes, "grouped", subject, column.name


def _in_time(name: str) -> Problem:
    message = (
        f"Values of {name!r} repeat. The estimate is for later rows, including those of a value "
        "that has been seen before."
    )
    only_new = remedy("For new values alone", group=name)
    return Problem.note("repeated_identifier", message, only_new, column=name)
