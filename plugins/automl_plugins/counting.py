"""Count tables of coded columns against labels, and the information in them."""

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, Matrix


class Counts:
    """A (levels, labels) table for each column, stacked: column j's begins at row `starts[j]`."""

    def __init__(
        self, codes: Matrix, levels: Ints, labels: Ints, n_labels: int, weights: Floats | None
    ) -> None:
        self.starts = np.cumsum(levels) - levels
        self.label_totals = np.bincount(labels, weights, n_labels)
        self.rows = self.label_totals.sum()
        if sp.issparse(codes):
            cells = (self.starts[codes.indices] + codes.data.astype(np.intp)) * n_labels
            widths = np.diff(codes.indptr)
            cells += np.repeat(labels, widths)
        else:
            cells, widths = (codes + self.starts) * n_labels, codes.shape[1]
            cells += labels[:, None]
        weights = None if weights is None else np.repeat(weights, widths)
        flat = np.bincount(cells.ravel(), weights, int(levels.sum()) * n_labels)
        self.table = flat.reshape(-1, n_labels)
        if sp.issparse(codes):  # the rows that a column does not store have code 0
            unstored = self.label_totals - self.by_column(self.table)
            self.table[self.starts] += np.maximum(unstored, 0).round(9)

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """Return the sums over each column's levels."""
        return np.add.reduceat(values, self.starts, axis=0)


def information(
    codes: Matrix, levels: Ints, labels: Ints, weights: Floats | None, given: Ints | None = None
) -> Floats:
    """Return each column's mutual information with the labels, in nats, given other codes."""
    given = np.zeros_like(labels) if given is None else given
    n_labels, n_given = int(labels.max()) + 1, int(given.max()) + 1
    counts = Counts(codes, levels, labels * n_given + given, n_labels * n_given, weights)
    without_label = np.einsum("xlg->xg", counts.table.reshape(-1, n_labels, n_given))
    per_level = _sum_n_log_n(counts.table) - _sum_n_log_n(without_label)
    shared = _sum_n_log_n(np.bincount(given, weights)) - _sum_n_log_n(counts.label_totals)
    # Rounding lets equal tables tie, whatever the order in which their levels were summed.
    return np.asarray((counts.by_column(per_level) + shared) / counts.rows).round(12)


def _sum_n_log_n(counts: np.ndarray) -> Floats:
    """Return the sums of n·log(n) along the last axis."""
    return np.asarray(np.einsum("...c,...c->...", counts, np.log(np.maximum(counts, 1e-300))))
