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


def outcomes(event: Any, time: Any) -> Targets:
    """(rows,) records of `event` and `time`: a survival target, as scikit-survival has it."""
    y = np.empty(len(time), dtype=[("event", "?"), ("time", "f8")])
    y["event"], y["time"] = event, time
    return y
