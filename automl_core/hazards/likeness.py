"""Rows as points, in their features and in their target, and how alike pairs of them are."""

import re
from typing import TypeAlias

import numpy as np
from scipy import sparse as sp
from scipy.sparse.csgraph import connected_components

from automl_core.core.arrays import Floats, Ints
from automl_core.core.table import Dataset, Table

RowPairs: TypeAlias = tuple[Ints, Ints]

MOST_COLUMNS = 200  # a sample of a wider table's columns tells its rows apart as well
_KNOTS = np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])


def target_points(data: Dataset) -> Floats:
    """(rows, n) a class's indicators, a value's rank, or the events beyond those expected."""
    if data.classes:
        commonest = np.argsort(-np.bincount(data.y), kind="stable")[:MOST_COLUMNS]
        return np.asarray(data.y[:, None] == commonest, float)
    if not data.y.dtype.names:
        return ranks(data.y)[:, None]
    _, at, counts = np.unique(data.y["time"], return_inverse=True, return_counts=True)
    hazards = np.bincount(at, data.y["event"]) / np.cumsum(counts[::-1])[::-1]
    return np.asarray(data.y["event"] - np.cumsum(hazards)[at])[:, None]


def feature_points(table: Table) -> tuple[Ints, Floats]:
    """Positions of dense columns, evenly spread, and their values on a scale from 0 to 1.

    That is the rank at a few quantiles, so that no outlier decides, and straight in between, so
    that close values stay close.
    """
    width = table.dense.shape[1]
    at = np.unique(np.linspace(0, width - 1, min(width, MOST_COLUMNS)).astype(np.intp))
    points = table.dense[:, at]
    for values in points.T:
        if len(rising := np.flatnonzero(values == values)):
            rising = rising[np.argsort(values[rising])]
            knots = rising[np.round(_KNOTS * (len(rising) - 1)).astype(np.intp)]
            values[rising] = np.interp(values[rising], values[knots], ranks(values)[knots])
    return at, points


def pairs_within(units: Ints) -> RowPairs:
    """Each row of a unit, paired with its next in a shuffled order. Code -1 is no unit."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(units >= 0))
    rows = rows[np.argsort(units[rows], kind="stable")]
    same = units[rows[:-1]] == units[rows[1:]]
    return rows[:-1][same], rows[1:][same]


def target_likeness(target: Floats, units: Ints) -> float:
    """The standard errors by which rows of one unit have more of their target in common than
    other rows do. Without that, a model gains nothing from recognising a unit.
    """
    first, second = pairs_within(units)
    centred = target - target.mean(axis=0)
    spread = np.sqrt(((centred.T @ centred / len(target)) ** 2).sum() * len(first))
    return float((centred[first] * centred[second]).sum() / spread) if spread else 0.0


def linked(rows: int, *links: RowPairs) -> Ints:
    """(rows,) a code for each set of rows that these pairs connect."""
    first, second = np.concatenate(links, axis=1)
    graph = sp.coo_array((np.ones(len(first)), (first, second)), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def words(name: str) -> str:
    """A column's name in lower case, with spaces between its words."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def ranks(values: Floats) -> Floats:
    """From 0 to 1, with ties at their mean. A missing value stays missing."""
    _, at, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = ((np.cumsum(counts) - counts / 2) / len(values))[at]
    return np.where(np.isnan(values), np.nan, shares)
