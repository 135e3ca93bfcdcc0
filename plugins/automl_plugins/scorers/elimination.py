"""Recursive feature elimination by the coefficients of ridge regression (Guyon et al. 2002)."""

import numpy as np

from automl_core.plugin import Floats, TrainingRows
from automl_plugins.numerics import membership

PENALTY = 0.1  # for each row
DROPPED = 0.15  # of the remaining columns, in each round


def recursive_elimination(rows: TrainingRows) -> Floats:
    """Each column's place in the order of removal, so `top_k` takes the last k to go.

    Classes are fitted as indicators. A column's coefficients count by their sum of squares.
    """
    X = np.asarray(rows.X)
    X = X - X.mean(axis=0)
    Y = membership(rows.y).T if rows.classes else rows.y[:, None]
    Y, penalty = Y - Y.mean(axis=0), PENALTY * len(X)
    remaining, order = np.arange(X.shape[1]), []
    while len(remaining) > len(X):  # in the space of the rows
        own = X[:, remaining]
        coefficients = own.T @ _solve(own @ own.T, penalty, Y)
        weakest, remaining = (remaining[part] for part in _split(coefficients))
        order += weakest.tolist()
    own = X[:, remaining]
    gram, products, left = own.T @ own, own.T @ Y, np.arange(len(remaining))
    while len(left):
        coefficients = _solve(gram[np.ix_(left, left)], penalty, products[left])
        weakest, left = (left[part] for part in _split(coefficients))
        order += remaining[weakest].tolist()
    return np.argsort(order).astype(float)


def _solve(gram: Floats, penalty: float, right: Floats) -> Floats:
    return np.asarray(np.linalg.solve(gram + penalty * np.eye(len(gram)), right))


def _split(coefficients: Floats) -> list[np.ndarray]:
    """The positions to drop, the weakest first, and those to keep."""
    ranked = np.argsort((coefficients**2).sum(axis=1), kind="stable")
    return np.split(ranked, [max(int(DROPPED * len(ranked)), 1)])
