"""Minimises mean loss + λ(‖w‖₁ + l2_ratio·‖w‖²/2), with a free intercept, for falling λ."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Matrix
from automl_plugins.linear.losses import Loss
from automl_plugins.linear.newton import MAX_STEPS, SLACK, Trend, design_of
from automl_plugins.linear.small import direct_solver

POOL = 200  # unused columns of a wide table that are solved for at once: those pulled hardest


def l1_path(
    X: Matrix, loss: Loss, lambdas: Iterable[float], l2_ratio: float = 0.0
) -> Iterator[Floats]:
    """Yield (1 + columns, outputs) weights, intercept first. Each λ starts from the last."""
    wide = X.shape[1] > POOL and not sp.issparse(X)
    minimise = _Pooled(X, loss).minimise if wide else direct_solver(design_of(X), loss)
    trend = Trend(X.shape[1], loss)
    for strength in lambdas:
        weights = minimise(trend.at(strength), strength, l2_ratio * strength)
        trend.add(strength, weights)
        yield weights


class _Pooled:
    """Solves on a pool of the columns, and again on a new one until no other is pulled past λ."""

    def __init__(self, X: Matrix, loss: Loss) -> None:
        self.X, self.loss = X, loss
        self.pull = self._pull(np.repeat(loss.intercept[:, None], X.shape[0], axis=1))

    def minimise(self, weights: Floats, lasso: float, ridge: float) -> Floats:
        for _ in range(MAX_STEPS):
            used = np.flatnonzero(weights[1:].any(axis=1))
            self.pull[used] = np.inf
            size = min(1 + len(used) + max(POOL, len(used)), len(self.pull))
            pool = np.sort(np.argpartition(self.pull, -size)[-size:])
            free, design = np.append(0, 1 + pool), design_of(self.X[:, pool])
            weights[free] = direct_solver(design, self.loss)(weights[free], lasso, ridge)
            self.pull = self._pull(weights[free].T @ design)
            if not (np.delete(self.pull, pool) > lasso * (1 + SLACK)).any():
                break
        return weights

    def _pull(self, scores: Floats) -> Floats:
        """Return the size of each column's steepest gradient."""
        return np.asarray(np.abs(self.loss.at(scores).slope @ self.X).max(axis=0))
