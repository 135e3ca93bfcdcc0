"""Rows that belong together. With one of them on each side of a split, noise looks like signal.

A column may say whose each row is: it has many levels, and rows of one level are far more alike
than other rows are. Numbers can be such levels too. Since close numbers make close rows anyway, a
number's rows are set against those of the next number.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import Problem, remedy
from automl_core.core.table import Dataset, Table
from automl_core.hazards.copies import FEWEST_SHARE, find_copies
from automl_core.hazards.likeness import (
    RowPairs,
    feature_points,
    linked,
    pairs_within,
    target_likeness,
    target_points,
    words,
)
from automl_core.hazards.neighbours import find_neighbours, only_nearest_agree

FEWEST_GROUPS = 4  # that nested folds need
_INDEPENDENT = remedy("If the rows are independent, however alike they look", independent=True)
_ALIKE = Problem.stop(
    "rows_alike",
    "Many rows seem to repeat one another, as visits of one patient do, but the data does not "
    "show which belong together. Random folds would score the model on what it has seen.",
    remedy("If a column says whose each row is", group=None),
    remedy("If they follow each other in time", order_by=None),
    _INDEPENDENT,
)

SIGNIFICANT = 3.0  # standard errors, for one column
FEWEST_UNITS = 8
MANY_UNITS = 15  # among fewer, an ordinary category can have as large an effect on the target
FEW_ROWS = 12  # in a level, on average. A level of more is usually a category, such as a region
MOST_PAIRS = 3000

# How far apart rows of one level may be, in squared distance, as a share of the usual.
ALIKE = 0.7  # for many small levels that look like identifiers
VERY_ALIKE = 0.3  # for others, such as neighbourhoods or makes of car
NEAR_EQUAL = 0.15  # for a measurement, which many ordinary columns follow closely


@dataclass(frozen=True, eq=False)
class UnitColumn:
    name: str
    codes: Ints  # (rows,) -1 where the cell is missing
    is_label: bool = True  # whether it only names units, and measures nothing
    is_number: bool = False
    is_coded: bool = True  # whether its levels are like m01, or of like size as in a design
    is_named: bool = False  # whether its name is an identifier's


def find_grouping(
    data: Dataset, identifiers: Sequence[UnitColumn], ordinary: Collection[str]
) -> tuple[Dataset, str | None, list[Problem]]:
    """The rows with the groups that their data shows, any column that only names those, and why.

    Groups that the rows have are kept, and joined with these. Grouping without need costs little:
    the estimate is then for new units, and says so.
    """
    given, units, found = data.info.groups, data.info.units, []
    column = _unit_column(data, identifiers, ordinary) if given is None else None
    if given is None and data.info.order is not None:  # the estimate is for later rows, of any unit
        return data, None, [_in_time(column.name)] if column else []

    for codes, code, subject, name in _evidence(data, column):
        joined = linked(len(data), pairs_within(units), pairs_within(codes))
        if joined.max() < units.max():
            units = joined
            message = (
                f"{subject} stay on one side of every split, so the estimate is for new ones: the "
                f"{len(units):,} rows are {units.max() + 1:,} groups."
            )
            found.append(Problem.settled(code, message, _INDEPENDENT, column=name))
    label = column.name if column and column.is_label else None
    sizes = np.bincount(units)
    lumped = found and (len(sizes) < FEWEST_GROUPS or sizes.max() > len(data) / 2)
    firsts = np.sort(np.unique(units, return_index=True)[1])
    if given is None and (lumped or (not label and only_nearest_agree(data.take(firsts)))):
        return data, None, [_ALIKE]
    return data.having(groups=units if found else given), label, found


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


def _unit_column(
    data: Dataset, identifiers: Sequence[UnitColumn], ordinary: Collection[str]
) -> UnitColumn | None:
    """An identifier by name that repeats, or else the column whose levels' rows are most alike.

    `identifiers` are columns that are no features. The features in `ordinary` never count.
    """
    if sure := [c for c in identifiers if c.is_named and len(pairs_within(c.codes)[0])]:
        return min(sure, key=lambda column: column.codes.max())  # the coarsest is safest
    columns = [
        *identifiers,
        *(c for c in _repeating_features(data.table) if c.name not in ordinary),
    ]
    bar = np.sqrt(SIGNIFICANT**2 + 2 * np.log(max(len(columns), 1)))
    target = target_points(data)
    columns = [c for c in columns if _has_units(c) and target_likeness(target, c.codes) >= bar]
    if not columns:
        return None
    layout, (at, points), found = data.table.layout, feature_points(data.table), []
    for column in columns:
        within, apart = _pairs(column)
        others = np.array([layout.columns[j] != column.name for j in at], bool)
        inside, across = (
            _gaps(points[:, others], pairs, at[others] >= len(layout.numeric))
            for pairs in (within, apart)
        )
        shares = inside[across > 0] / across[across > 0]
        features = np.median(shares) if len(shares) else 1
        inside, across = (_gaps(target, pairs).sum() for pairs in (within, apart))
        # Where next numbers hardly ever differ in the target, the column is a strong feature.
        differ = across * len(apart[0]) >= FEWEST_UNITS * target.var(axis=0).sum()
        outcome = inside / across if differ else 1
        if _marks_units(column, features, outcome):
            found.append((not column.is_label, features + outcome, column))
    return min(found, key=lambda each: each[:2])[2] if found else None


def _has_units(column: UnitColumn) -> bool:
    """Whether there are enough levels and repeats, and no level holds much of the table."""
    sizes, rows = np.bincount(column.codes[column.codes >= 0], minlength=1), len(column.codes)
    repeats, largest = (FEWEST_SHARE, 0.25) if column.is_label else (0.25, 0.15)
    enough = len(sizes) >= FEWEST_UNITS and (sizes - 1).sum() >= repeats * rows
    return bool(enough and sizes.max() <= largest * rows)


def _marks_units(column: UnitColumn, features: float, outcome: float) -> bool:
    """By how far apart a level's rows are, in the median feature and in the target."""
    levels = column.codes.max() + 1
    size = (column.codes >= 0).sum() / levels
    if not column.is_label:
        return features < NEAR_EQUAL or (outcome < NEAR_EQUAL and size >= 2)
    if size > FEW_ROWS:
        return features < VERY_ALIKE
    bar = ALIKE if column.is_coded and levels >= MANY_UNITS else VERY_ALIKE
    return min(features, outcome) < bar


def _repeating_features(table: Table) -> Iterator[UnitColumn]:
    ordered = np.sort(table.dense, axis=0)
    repeats = (ordered[1:] == ordered[:-1]).sum(axis=0)
    distinct = (ordered[1:] > ordered[:-1]).sum(axis=0) + 1
    for j in np.flatnonzero((repeats >= len(table) / 10) & (distinct >= FEWEST_UNITS)).tolist():
        present, codes = ~np.isnan(table.dense[:, j]), np.full(len(table), -1)
        values, codes[present] = np.unique(table.dense[present, j], return_inverse=True)
        name, sizes = table.layout.columns[j], np.bincount(codes[present])
        uneven = sizes.std() / sizes.mean()
        if levels := table.layout.categorical.get(name):
            digits = all(any(map(str.isdigit, level)) for level in levels)
            yield UnitColumn(name, codes, is_coded=digits or uneven < 0.5)
        else:  # a numbering has whole numbers with few gaps. An amount has favourites
            steps = not (values % 1).any() and bool((np.diff(values) == 1).mean() >= 0.8)
            numbering = steps and {"age", "year"}.isdisjoint(words(name).split())
            yield UnitColumn(name, codes, numbering, is_number=True, is_coded=uneven < 1.1)


def _pairs(column: UnitColumn) -> tuple[RowPairs, RowPairs]:
    """Pairs within a level, and their first rows with one of another level: a number's next."""
    codes, rng = column.codes, np.random.default_rng(0)
    first, second = pairs_within(codes)
    first, second = (rows[:: -(-len(rows) // MOST_PAIRS)] for rows in (first, second))
    level, sizes = codes[first], np.bincount(codes[codes >= 0])
    if column.is_number:
        other = np.where(level + 1 < len(sizes), level + 1, level - 1)
    else:
        other = (level + rng.integers(1, len(sizes), len(level))) % len(sizes)
    by_level = np.argsort(codes, kind="stable")[(codes < 0).sum() :]
    strangers = by_level[(np.cumsum(sizes) - sizes)[other] + rng.integers(sizes[other])]
    return (first, second), (first, strangers)


def _gaps(points: Floats, pairs: RowPairs, nominal: np.ndarray | bool = False) -> Floats:
    """(columns,) the pairs' mean squared difference. Two levels of a `nominal` one differ by 1."""
    gaps = np.nan_to_num(points[pairs[0]] - points[pairs[1]])
    return np.asarray(np.where(nominal, gaps != 0, gaps**2).mean(axis=0))
