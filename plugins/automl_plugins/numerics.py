"""Arithmetic on classes that models and scorers share."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse as sp
from scipy.special import expit

from automl_core.plugin import Floats, Ints, Matrix

Singles: TypeAlias = NDArray[np.float32]


def softmax(scores: Floats) -> Floats:
    """Over the last axis. NumPy reduces a short last axis slowly, so it goes first meanwhile."""
    shares = np.array(scores.T, order="C")
    shares -= shares.max(axis=0)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares.T


def membership(labels: Ints) -> Floats:
    """(labels, rows) ones and zeros."""
    return np.asarray(labels == np.arange(labels.max() + 1)[:, None], dtype=float)


def quartiles(y: Floats) -> Ints:
    """A regression's target as labels from 0, without gaps, for methods that need classes."""
    return np.unique(np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y), return_inverse=True)[1]


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sp.issparse(X) else X)


def probabilities(scores: Floats) -> Floats:
    """From (rows, classes) scores, or for two classes the (rows, 1) log odds of the second."""
    return np.asarray(expit(scores * (-1.0, 1.0))) if scores.shape[1] == 1 else softmax(scores)
