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


def membership(labels: Ints) -> Floats:
    """Return (labels, rows) ones and zeros, which mark each row's label."""
    return np.asarray(labels == np.arange(labels.max() + 1)[:, None], dtype=float)


def quartiles(y: Floats) -> Ints:
    """Return a regression's quartiles as labels from 0, for methods that need classes."""
    return np.unique(np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y), return_inverse=True)[1]


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sp.issparse(X) else X)


def probabilities(scores: Floats) -> Floats:
    """Return probabilities from (rows, classes) scores, or the (rows, 1) log odds of class 1."""
    return np.asarray(expit(scores * (-1.0, 1.0))) if scores.shape[1] == 1 else softmax(scores)
