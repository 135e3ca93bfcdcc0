"""The column that says whose each row is, found by the data and not by its name.

It has many levels, and rows of one level are far more alike than other rows are. Numbers can be
such levels too. Since close numbers make close rows anyway, a number's rows are set against those
of the next number.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.table import Dataset, Table
from automl_core.hazards.copies import FEWEST_SHARE
from automl_core.hazards.likeness import (
    SIGNIFICANT,
    pairs_within,
    ranks,
    sampled_columns,
    squared_gaps,
    target_likeness,
    target_points,
)

FEWEST_UNITS = 8
FEW_ROWS = 12  # in a level, on average. A level of more is usually a category, such as a region
MOST_PAIRS = 3000

# How far apart rows of one level may be, in squared distance, as a share of the usual.
ALIKE = 0.7  # where the column is shaped like an identifier: small levels, of names or a numbering
VERY_ALIKE = 0.4  # in the features, for large levels
NEAR_EQUAL = 0.15  # for a measurement, which many ordinary columns follow closely


@dataclass(frozen=True, eq=False)
class UnitColumn:
    name: str
    codes: Ints  # (rows,) -1 where the cell is missing
    is_label: bool  # whether it only names units, and measures nothing
    distance: float


def find_unit_column(
    data: Dataset, identifiers: Mapping[str, Ints], ordinary: Collection[str]
) -> UnitColumn | None:
    """The column whose levels' rows are most alike, if any marks units.

    `identifiers` are the codes of columns that are no features. Those in `ordinary` never count.
    """
    layout, target = data.table.layout, target_points(data)
    candidates = [(name, codes, None) for name, codes in identifiers.items()]
    candidates += _repeating_features(data.table, ordinary)
    bar = np.sqrt(SIGNIFICANT**2 + 2 * np.log(max(len(candidates), 1)))
    sampled, found, points = sampled_columns(data.table), [], None
    for name, codes, values in candidates:
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        if len(sizes) < FEWEST_UNITS or sizes.max() > len(data) / 4:
            continue
        if (sizes - 1).sum() < FEWEST_SHARE * len(data) or target_likeness(target, codes) < bar:
            continue
        points = _feature_points(data.table, sampled) if points is None else points
        others = np.array([layout.columns[j] != name for j in sampled], bool)
        nominal = sampled[others] >= len(layout.numeric)
        within = pairs_within(codes)
        apart = _pairs_apart(codes, within, adjacent=values is not None)
        features = _distance(points[:, others], nominal, within, apart)
        outcome = squared_gaps(target, within).mean() / (squared_gaps(target, apart).mean() or 1e-9)
        outcome = (
            outcome
            if squared_gaps(target, apart).sum() >= FEWEST_UNITS * target.var(0).sum()
            else 1
        )
        is_label = values is None or _is_numbering(values)
        small = sizes.mean() <= FEW_ROWS
        if not is_label:
            marks = min(features, outcome) < NEAR_EQUAL and len(within[0]) >= len(data) / 4
        else:
            marks = min(features, outcome) < ALIKE if small else features < VERY_ALIKE
        if marks:
            found.append(UnitColumn(name, codes, is_label, features + outcome))
    return min(found, key=lambda column: (not column.is_label, column.distance), default=None)


def _repeating_features(table: Table, ordinary: Collection[str]) -> Iterator[tuple[str, Any, Any]]:
    """Each with its codes and, for a number, its distinct values."""
    layout, ordered = table.layout, np.sort(table.dense, axis=0)
    repeats = (ordered[1:] == ordered[:-1]).sum(axis=0)
    distinct = (ordered[1:] > ordered[:-1]).sum(axis=0) + 1
    for j in np.flatnonzero((repeats >= len(table) / 10) & (distinct >= FEWEST_UNITS)):
        name = layout.numeric[j] if j < len(layout.numeric) else layout.columns[j]
        if name not in ordinary:
            present, codes = ~np.isnan(table.dense[:, j]), np.full(len(table), -1)
            values, codes[present] = np.unique(table.dense[present, j], return_inverse=True)
            yield name, codes, values if j < len(layout.numeric) else None


def _is_numbering(values: Floats) -> bool:
    """Whether distinct values are whole numbers with few gaps, as 1, 2, 3 and 101, 102, 104."""
    return not (values % 1).any() and bool((np.diff(values) == 1).mean() >= 0.8)


def _feature_points(table: Table, columns: Ints) -> Floats:
    """(rows, columns) ranks, so that no outlier decides. Levels stay distinct."""
    return np.array([ranks(table.dense[:, j]) for j in columns]).reshape(-1, len(table)).T


def _pairs_apart(codes: Ints, within: tuple[Ints, Ints], adjacent: bool) -> tuple[Ints, Ints]:
    """The first row of each pair, with one of the next level or of any other."""
    rng, own = np.random.default_rng(0), codes[within[0]]
    sizes = np.bincount(codes[codes >= 0])
    if adjacent:
        other = np.where(own + 1 < len(sizes), own + 1, own - 1)
    else:
        other = (own + rng.integers(1, len(sizes), len(own))) % len(sizes)
    by_level = np.argsort(codes, kind="stable")[(codes < 0).sum() :]
    return within[0], by_level[(np.cumsum(sizes) - sizes)[other] + rng.integers(sizes[other])]


def _distance(
    points: Floats, nominal: np.ndarray, within: tuple[Ints, Ints], apart: tuple[Ints, Ints]
) -> float:
    """The median column's squared distance within a level, as a share of that across levels."""
    step = -(-len(within[0]) // MOST_PAIRS)

    def mean_gaps(first: Ints, second: Ints) -> Floats:
        gaps = np.nan_to_num(points[first[::step]] - points[second[::step]])
        return np.asarray(np.where(nominal, gaps != 0, gaps**2).mean(axis=0))

    inside, across = mean_gaps(*within), mean_gaps(*apart)
    shares = inside[across > 0] / across[across > 0]
    return float(np.median(shares)) if len(shares) else 1.0
