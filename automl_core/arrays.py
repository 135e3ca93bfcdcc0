"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

Targets: TypeAlias = NDArray[Any]
"""(rows,) class codes from 0, or a regression's values."""

Matrix: TypeAlias = Any
"""(rows, columns) floats: a NumPy array or a SciPy CSR array."""
