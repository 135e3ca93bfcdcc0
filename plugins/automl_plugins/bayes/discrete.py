"""Likelihoods from counts. Smoothing is added to each count; zero gives the plain estimates."""

from typing import ClassVar

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, Matrix
from automl_plugins.bayes.classifier import ClassLikelihood
from automl_plugins.counting import Counts
from automl_plugins.numerics import dense, membership


def log_share(counts: np.ndarray, totals: np.ndarray) -> Floats:
    """Return log(counts / totals), floored so that rows impossible in every class still rank."""
    return np.asarray(np.log(np.maximum(counts / np.where(totals, totals, 1), 1e-300)))


class Categorical(ClassLikelihood):
    """A likelihood of codes from 0. NaN, and a code that training never showed, are skipped."""

    STATE: ClassVar[tuple[str, ...]] = ("levels", "table")

    def learn(self, X: Matrix, y: Ints, weights: Floats | None) -> None:
        # Each column's last level is a spare one, for all that is skipped.
        self.levels = np.fmax(np.fmax.reduce(X, axis=0), 0).astype(np.intp) + 2
        counts = Counts(self._codes(X), self.levels, y, int(y.max()) + 1, weights)
        counts.table[counts.starts + self.levels - 1] = 0
        seen = counts.table.any(axis=1, keepdims=True)
        smoothed = (counts.table + self.smoothing) * seen
        totals = np.repeat(counts.by_column(smoothed), self.levels, axis=0)
        self.table = log_share(smoothed, totals) * seen

    def evidence(self, X: Matrix) -> Floats:
        cells = self._cells(X)
        return np.column_stack([logs[cells].sum(axis=1) for logs in self.table.T])

    def terms(self, X: Matrix) -> Floats:
        return self.table[self._cells(X)]

    def _codes(self, X: Matrix) -> Ints:
        return np.asarray(np.fmin(X, self.levels - 1), dtype=np.intp)

    def _cells(self, X: Matrix) -> Ints:
        return np.asarray(self._codes(X) + np.cumsum(self.levels) - self.levels)


class Bernoulli(ClassLikelihood):
    """A likelihood of passing `threshold`, a share of the column's range, or 0 in sparse input."""

    STATE = ("cuts", "on", "off")
    presence = False  # whether each column is a term of a text

    def learn(self, X: Matrix, y: Ints, weights: Floats | None) -> None:
        if sp.issparse(X):
            self.cuts, self.presence = np.zeros(X.shape[1]), X.min() >= 0
        else:
            self.cuts = X.min(axis=0) + self.params["threshold"] * np.ptp(X, axis=0)
        sizes = np.bincount(y, weights)[:, None]
        counts = membership(y, weights) @ self._binary(X)
        self.on = log_share(counts + self.smoothing, sizes + 2 * self.smoothing)
        self.off = log_share(sizes - counts + self.smoothing, sizes + 2 * self.smoothing)

    def evidence(self, X: Matrix) -> Floats:
        return np.asarray(self._binary(X) @ (self.on - self.off).T + self.off.sum(axis=1))

    def terms(self, X: Matrix) -> Floats:
        return np.where(dense(self._binary(X))[:, :, None], self.on.T, self.off.T)

    def slopes(self) -> Floats:
        """Return the evidence of being present."""
        return self.on - self.off if self.presence else super().slopes()

    def _binary(self, X: Matrix) -> Matrix:
        cuts = 0 if sp.issparse(X) else self.cuts
        return (cuts < X).astype(float)


class TermCounts(ClassLikelihood):
    """A likelihood of counts."""

    STATE = ("weights",)

    def learn(self, X: Matrix, y: Ints, weights: Floats | None) -> None:
        self.weights = self._log_shares(membership(y, weights) @ X)

    def evidence(self, X: Matrix) -> Floats:
        return np.asarray(X @ self.weights.T)

    def slopes(self) -> Floats:
        return self.weights

    def _log_shares(self, counts: Floats) -> Floats:
        smoothed = counts + self.smoothing
        return log_share(smoothed, smoothed.sum(axis=1, keepdims=True))


class Complement(TermCounts):
    """Scores a class by how badly the other classes' counts explain a row."""

    def learn(self, X: Matrix, y: Ints, weights: Floats | None) -> None:
        members = membership(y, weights)
        self.weights = -self._log_shares((members.sum(axis=0) - members) @ X)
