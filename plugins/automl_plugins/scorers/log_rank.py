"""Scores for censored times: how far a column explains the events observed less those expected.

The statistic is (Σx(O − E))² / ΣEx², with x centred by the weights E. For two groups that is the
log-rank test in its simple form, Σ(O − E)²/E, and for a number its test for trend.
"""

import numpy as np

from automl_core.plugin import Floats, Ints, TrainingRows
from automl_plugins.linear.cox import expected_events
from automl_plugins.numerics import or_ones

RIDGE = 1e-6  # settles copies of a column; columns have length 1


def log_rank(rows: TrainingRows) -> Floats:
    expected, excess = _expected_and_excess(rows)
    squares = expected @ rows.X**2
    spread = squares - (expected @ rows.X) ** 2 / (expected.sum() or 1)
    return np.asarray((excess @ rows.X) ** 2 / np.maximum(spread, 1e-9 * squares + 1e-300))


def _expected_and_excess(rows: TrainingRows) -> tuple[Floats, Floats]:
    """Return each row's E and O − E, times its weight."""
    expected, weights = expected_events(rows.y, rows.weights), or_ones(rows.weights, len(rows.y))
    return weights * expected, weights * (rows.y["event"] - expected)


class AdjustedLogRank:
    """What a candidate adds to the joint statistic of the other given features.

    A level stands for its rows' O/E. That fits more than a number does, so a feature pays one
    for each level beyond the second.
    """

    def __init__(self, rows: TrainingRows) -> None:
        expected, excess = _expected_and_excess(rows)
        X, levels = rows.X.copy(), rows.columns.levels
        for at in np.flatnonzero(levels):
            codes = np.nan_to_num(X[:, at], nan=levels[at]).astype(np.intp)
            X[:, at] = (np.bincount(codes, excess) / (np.bincount(codes, expected) + 1e-300))[codes]
        missing = np.isnan(X)
        X[missing] = 0
        squares = expected @ X**2
        X -= expected @ X / (expected @ ~missing + 1e-300)
        X[missing] = 0
        spread = expected @ X**2
        X /= np.sqrt(np.where(spread > 1e-24 * squares, spread, np.inf))
        self._X, self._expected, self._scores = X, expected, excess @ X
        self._charges = np.maximum(levels - 2, 0)

    def __call__(self, candidates: Ints, given: Ints | tuple[()] = ()) -> Floats:
        if not len(given):
            return np.asarray(self._scores[candidates] ** 2 - self._charges[candidates])
        chosen = np.asarray(given, dtype=np.intp)
        weighted = self._X[:, chosen].T * self._expected
        inverse = np.linalg.inv(weighted @ self._X[:, chosen] + RIDGE * np.eye(len(chosen)))
        coef, overlap = inverse @ self._scores[chosen], weighted @ self._X[:, candidates]
        left = 1 + RIDGE - np.einsum("gc,gc->c", overlap, inverse @ overlap)
        gains = (self._scores[candidates] - coef @ overlap) ** 2 / np.maximum(left, RIDGE)
        members, places = np.nonzero(candidates[:, None] == chosen)
        gains[members] = (coef**2 / inverse.diagonal())[places]
        return np.asarray(gains - self._charges[candidates])
