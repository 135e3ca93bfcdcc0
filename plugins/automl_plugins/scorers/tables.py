"""Scores from count tables. A regression's target is cut at its quartiles."""

from functools import partial

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, TrainingRows
from automl_plugins.counting import Counts, information
from automl_plugins.numerics import dense, or_ones, quartiles

TINY = 1e-300  # stands in for an empty total


class MutualInformation:
    """Given some features, a candidate is worth the least that it adds to any one of them.

    That is Fleuret's CMIM. Conditioning on all of them at once would leave a row to each cell.
    """

    def __init__(self, rows: TrainingRows) -> None:
        self._X, self._levels = rows.X, rows.columns.levels
        self._information = partial(information, labels=_labels(rows), weights=rows.weights)
        self._alone = self._information(self._X, self._levels)
        self._slots = np.full(len(self._levels), -1)  # each feature's place in the pool

    def __call__(self, candidates: Ints, given: Ints | tuple[()] = ()) -> Floats:
        if not len(given):
            return self._alone[candidates]
        if self._slots[candidates].min() < 0:
            # A greedy search keeps to one pool of candidates, so each pair is counted once.
            self._slots[:] = -1
            self._slots[candidates] = np.arange(len(candidates))
            self._pool, self._codes = candidates.copy(), self._X[:, candidates]
            self._added: dict[int, Floats] = {}
        least = np.min([self._added_to(feature) for feature in given], axis=0)
        least = least[self._slots[candidates]]
        return np.where(least == np.inf, self._alone[candidates], least)

    def _added_to(self, feature: int) -> Floats:
        """Return what each of the pool adds to the feature, or infinity for the feature itself."""
        if feature not in self._added:
            pool, column = self._pool, dense(self._X[:, [feature]]).ravel().astype(np.intp)
            added = self._information(self._codes, self._levels[pool], given=column)
            self._added[feature] = np.where(pool == feature, np.inf, added.round(10))
        return self._added[feature]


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
