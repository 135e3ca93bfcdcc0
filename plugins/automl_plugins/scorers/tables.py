"""Scores from count tables. A regression's target is cut at its quartiles."""

from functools import partial

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, TrainingRows
from automl_plugins.counting import Counts, information
from automl_plugins.numerics import dense, or_ones, quartiles

TINY = 1e-300  # stands in for an empty total
FEW_CELLS = 1_000_000  # up to here, counting all pairs at once is cheaper than a call for each


class MutualInformation:
    """Given some features, a candidate is worth the least that it adds to any one of them.

    That is Fleuret's CMIM. Conditioning on all of them at once would leave a row to each cell.
    """

    def __init__(self, rows: TrainingRows) -> None:
        self._X, self._levels, self._labels = rows.X, rows.columns.levels, _labels(rows)
        self._information = partial(information, labels=self._labels, weights=rows.weights)
        self._alone = self._information(self._X, self._levels)
        self._slots = np.full(len(self._levels), -1)

    def __call__(self, candidates: Ints, given: Ints | tuple[()] = ()) -> Floats:
        if not len(given):
            return self._alone[candidates]
        if min(self._slots[candidates].min(), self._slots[given].min()) < 0:
            self._focus(np.union1d(candidates, given))
        slots = self._slots[given]
        for slot in slots[self._places[slots] < 0]:
            self._count_given(slot)
        least = self._beside[self._places[slots]].min(axis=0)[self._slots[candidates]]
        return np.where(least == np.inf, self._alone[candidates], least)

    def _focus(self, pool: Ints) -> None:
        """Start a new pool of features. A greedy search keeps to one, so pairs are counted once.

        `_beside` has a row for each feature given so far, at its `_places`, and a column for each
        feature of the pool. Where they are the same feature, it is infinite.
        """
        self._slots[:] = -1
        self._slots[pool] = np.arange(len(pool))
        levels = self._levels[pool]
        self._codes, self._pool_levels = self._X[:, pool], levels
        self._beside, self._places = np.empty((0, len(pool))), np.full(len(pool), -1)
        if len(pool) > 1 and len(pool) ** 2 * len(self._labels) + levels.sum() ** 2 < FEW_CELLS:
            # What a feature adds to another is their joint information, less the other's.
            first, second = np.triu_indices(len(pool), 1)
            codes = dense(self._codes).astype(np.intp)
            pairs = codes[:, first] * levels[second] + codes[:, second]
            joint = np.full((len(pool), len(pool)), np.inf)
            joint[first, second] = self._information(pairs, levels[first] * levels[second])
            joint[second, first] = joint[first, second]
            self._beside = (joint - self._alone[pool, None]).round(10)
            self._places = np.arange(len(pool))

    def _count_given(self, slot: int) -> None:
        column = dense(self._codes[:, [slot]]).ravel().astype(np.intp)
        added = self._information(self._codes, self._pool_levels, given=column).round(10)
        added[slot], self._places[slot] = np.inf, len(self._beside)
        self._beside = np.vstack([self._beside, added])


def chi2(rows: TrainingRows) -> Floats:
    """Return Pearson's χ² as the normal deviate of equal p-value, by Wilson and Hilferty's rule.

    Columns with different numbers of levels can then be compared, and no p-value underflows.
    """
    counts = _counts(rows)
    level_totals = counts.table.sum(axis=1)
    scaled = (counts.table**2 / np.maximum(counts.label_totals, TINY)).sum(axis=1)
    statistic = counts.rows * (counts.by_column(scaled / np.maximum(level_totals, TINY)) - 1)
    levels = counts.by_column((level_totals > 0).astype(int))
    df = (levels - 1) * (np.count_nonzero(counts.label_totals) - 1)
    spread = 2 / (9 * np.maximum(df, 1))
    deviate = (np.cbrt(statistic / np.maximum(df, 1)) - 1 + spread) / np.sqrt(spread)
    return np.where(df > 0, deviate, -np.inf)


def reverse_error(rows: TrainingRows) -> Floats:
    """Return how far knowing the target lowers the error of guessing the feature's level or bin."""
    counts = _counts(rows)
    informed = np.maximum.reduceat(counts.table, counts.starts, axis=0).sum(axis=1)
    blind = np.maximum.reduceat(counts.table.sum(axis=1), counts.starts)
    return np.asarray((informed - blind) / counts.rows)


def document_frequency(rows: TrainingRows) -> Floats:
    """Return the number of rows in which each feature is present and not zero."""
    X, weights = sp.csr_array(rows.X), or_ones(rows.weights, len(rows.y))
    each = np.repeat(weights, np.diff(X.indptr))
    above = np.bincount(X.indices, each * (np.abs(X.data) > 0), X.shape[1])
    missing = np.bincount(X.indices, each * np.isnan(X.data), X.shape[1])
    return np.where(rows.columns.levels > 0, weights.sum() - missing, above)


def _labels(rows: TrainingRows) -> Ints:
    return rows.y if rows.classes else quartiles(rows.y)


def _counts(rows: TrainingRows) -> Counts:
    labels = _labels(rows)
    return Counts(rows.X, rows.columns.levels, labels, int(labels.max()) + 1, rows.weights)
