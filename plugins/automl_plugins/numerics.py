"""Arithmetic on classes that models and scorers share."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse as sp
from scipy.special import expit

from automl_core.plugin import Floats, Ints, Matrix

Singles: TypeAlias = NDArray[np.float32]


def softmax(scores: Floats) -> Floats:
    """Return the softmax over the last axis, which is moved first since NumPy is quicker so."""
    shares = np.array(scores.T, order="C")
    shares -= shares.max(axis=0)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares.T


def membership(labels: Ints, weights: Floats | None = None) -> Floats:
    """Return (labels, rows) zeros, but for each row's weight, or 1, at its label."""
    marks = np.asarray(labels == np.arange(labels.max() + 1)[:, None], dtype=float)
    return marks if weights is None else marks * weights


def or_ones(weights: Floats | None, rows: int) -> Floats:
    return np.ones(rows) if weights is None else np.array(weights, dtype=float)


def mean_and_sd(y: Floats, weights: Floats | None) -> tuple[float, float]:
    """Return the weighted mean and standard deviation, with 1 in place of a deviation of 0."""
    mean = float(np.average(y, weights=weights))
    return mean, float(np.average((y - mean) ** 2, weights=weights) ** 0.5) or 1.0


def column_moments(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the columns' weighted means and standard deviations, skipping NaN."""
    missing = np.isnan(X)
    totals = np.maximum(weights @ ~missing, 1e-300)
    means = weights @ np.where(missing, 0, X) / totals
    sds = np.sqrt(weights @ np.where(missing, 0, X - means) ** 2 / totals)
    varies = sds > 1e-13 * np.abs(means)  # a constant can miss its mean by rounding
    return means, np.where(varies, sds, 0.0)


def quartiles(y: Floats) -> Ints:
    """Return a regression's quartiles as labels from 0, for methods that need classes."""
    return np.unique(np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y), return_inverse=True)[1]


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sp.issparse(X) else X)


def probabilities(scores: Floats) -> Floats:
    """Return probabilities from (rows, classes) scores, or the (rows, 1) log odds of class 1."""
    return np.asarray(expit(scores * (-1.0, 1.0))) if scores.shape[1] == 1 else softmax(scores)
