"""Correlations between columns, dense or sparse."""

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Matrix


def variances(X: Matrix) -> Floats:
    """(columns,)"""
    if not sp.issparse(X):
        return np.asarray(X.var(axis=0))
    return np.asarray(np.maximum(X.multiply(X).mean(axis=0) - X.mean(axis=0) ** 2, 0))


def correlations(X: Matrix, Y: Floats) -> Floats:
    """(columns of X, columns of Y) Pearson's r. It is 0 for a constant column.

    A missing cell of a dense X counts as its column's mean.
    """
    if not sp.issparse(X) and (missing := np.isnan(X)).any():
        X = np.where(missing, np.nansum(X, axis=0) / np.maximum((~missing).sum(axis=0), 1), X)
    covariances = X.T @ (Y - Y.mean(axis=0)) / len(Y)
    scales = np.sqrt(np.outer(variances(X), variances(Y)))
    found = np.divide(covariances, scales, out=np.zeros_like(scales), where=scales > 1e-12)
    return np.asarray(np.clip(found, -1, 1))
