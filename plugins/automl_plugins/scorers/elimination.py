"""Recursive feature elimination by the coefficients of ridge regression (Guyon et al. 2002)."""

import numpy as np

from automl_core.plugin import Floats, Ints, TrainingRows
from automl_plugins.numerics import membership, or_ones

PENALTY = 0.1  # for each row
DROPPED = 0.15  # of the remaining columns, in each round


def recursive_elimination(rows: TrainingRows) -> Floats:
    """Return each column's place in the order of removal, so `top_k` takes the last k to go.

    Classes are fitted as indicators. A column's coefficients count by their sum of squares.
    """
    X = np.asarray(rows.X)
    Y = membership(rows.y).T if rows.classes else rows.y[:, None]
    weights = or_ones(rows.weights, len(X))
    roots, penalty = np.sqrt(weights)[:, None], PENALTY * weights.sum()
    X, Y = (A - weights @ A / weights.sum() for A in (X, Y))
    X *= roots
    Y *= roots
    names, order = np.arange(X.shape[1]), []
    while len(names) > len(X):
        # Solve in the space of the rows. Copying X is the cost, so it shrinks only now and then.
        gram, left = X @ X.T, np.arange(len(names))
        while len(left) > max(len(X), len(names) // 4):
            coefficients = (_solve(gram, penalty, Y).T @ X).T[left]
            weakest, left = (left[part] for part in _split(coefficients))
            dropped = X.take(np.sort(weakest), axis=1)
            gram -= dropped @ dropped.T
            order.append(names[weakest])
        X, names = X.take(left, axis=1), names[left]
    gram, products, left = X.T @ X, X.T @ Y, np.arange(len(names))
    while len(left):
        coefficients = _solve(gram[np.ix_(left, left)], penalty, products[left])
        weakest, left = (left[part] for part in _split(coefficients))
        order.append(names[weakest])
    return np.argsort(np.concatenate(order)).astype(float)


def _solve(gram: Floats, penalty: float, right: Floats) -> Floats:
    return np.asarray(np.linalg.solve(gram + penalty * np.eye(len(gram)), right))


def _split(coefficients: Floats) -> tuple[Ints, Ints]:
    """Return the positions to drop, the weakest first, and those to keep, in their order."""
    sizes = np.einsum("jk,jk->j", coefficients, coefficients)
    count = max(int(DROPPED * len(sizes)), 1)
    weak = np.flatnonzero(sizes <= np.partition(sizes, count - 1)[count - 1])
    weakest = weak[np.argsort(sizes[weak], kind="stable")[:count]]
    return weakest, np.delete(np.arange(len(sizes)), weakest)
