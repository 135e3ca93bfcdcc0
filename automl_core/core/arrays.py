"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

Targets: TypeAlias = NDArray[Any]
"""(rows,) class codes from 0, a regression's values, or `outcomes`."""

Matrix: TypeAlias = Any
"""(rows, columns) floats: a NumPy array or a SciPy CSR array."""


def as_array(values: object, kind: object) -> np.ndarray:
    """Lists as `Ints` or as `Floats`, in which None becomes NaN."""
    return np.array(values, np.intp if kind == Ints else float)


def outcomes(event: Any, time: Any) -> Targets:
    """(rows,) records of `event` and `time`: a survival target, as scikit-survival has it."""
    y = np.empty(len(time), dtype=[("event", "?"), ("time", "f8")])
    y["event"], y["time"] = event, time
    return y


def average(values: np.ndarray, weights: Floats | None) -> float:
    """The mean of (..., rows) values, under the rows' weights if they have any."""
    return float(values.mean() if weights is None else (values @ weights).mean() / weights.sum())


def quantiles(values: Floats, shares: Any, weights: Floats | None) -> Floats:
    """The quantiles of some rows' values.

    Parameters
    ----------
    values : array of shape (rows,)
    shares : float or array
    weights : array of shape (rows,) or None

    Returns
    -------
    array in the shape of `shares`
    """
    if weights is None:
        return np.asarray(np.quantile(values, shares))
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
