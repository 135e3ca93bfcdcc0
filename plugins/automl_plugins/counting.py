"""Count tables of coded columns against labels, and the information in them."""

import numpy as np
from scipy import sparse as sp
from scipy.special import xlogy

from automl_core.plugin import Floats, Ints, Matrix


class Counts:
    """A (levels, labels) table for each column, stacked: column j's begins at row `starts[j]`."""

    def __init__(self, codes: Matrix, levels: Ints, labels: Ints, n_labels: int) -> None:
        self.levels, self.starts, self.rows = levels, np.cumsum(levels) - levels, len(labels)
        self.label_totals = np.bincount(labels, minlength=n_labels)
        if sp.issparse(codes):
            cells = (self.starts[codes.indices] + codes.data.astype(np.intp)) * n_labels
            cells += np.repeat(labels, np.diff(codes.indptr))
        else:
            cells = (codes + self.starts) * n_labels
            cells += labels[:, None]
        flat = np.bincount(cells.ravel(), minlength=int(levels.sum()) * n_labels)
        self.table = flat.reshape(-1, n_labels)
        if sp.issparse(codes):  # the rows that a column does not store have code 0
            self.table[self.starts] += self.label_totals - self.by_column(self.table)

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """Return the sums over each column's levels."""
        return np.add.reduceat(values, self.starts, axis=0)


def information(codes: Matrix, levels: Ints, labels: Ints, given: Ints | None = None) -> Floats:
    """Return each column's mutual information with the labels, in nats, given other codes."""
    given = np.zeros_like(labels) if given is None else given
    n_labels, n_given = int(labels.max()) + 1, int(given.max()) + 1
    counts = Counts(codes, levels, labels * n_given + given, n_labels * n_given)
    n_log_n = xlogy(np.arange(len(labels) + 1), np.arange(len(labels) + 1))
    without_label = np.einsum("xlg->xg", counts.table.reshape(-1, n_labels, n_given))
    per_level = np.einsum("xc->x", n_log_n[counts.table]) - np.einsum(
        "xg->x", n_log_n[without_label]
    )
    shared = n_log_n[np.bincount(given)].sum() - n_log_n[counts.label_totals].sum()
    # Rounding lets equal tables tie, whatever the order in which their levels were summed.
    return np.asarray((counts.by_column(per_level) + shared) / len(labels)).round(12)
