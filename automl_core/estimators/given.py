"""What an estimator is given, in the plain forms that the engine takes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from automl_core.core.arrays import Ints, Targets
from automl_core.core.problems import AutoMLError

Names = str | Iterable[str] | None

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float")


def name_of(column: Any, unnamed: str) -> str:
    return str(getattr(column, "name", None) or unnamed)


def as_names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(names)))


def reusable(value: Any) -> Any:
    """A generator would be spent by the first fit, and cannot be cloned."""
    return list(value) if isinstance(value, Iterator) else value


def as_list(plugins: Any) -> list[object]:
    if isinstance(plugins, Iterable) and not isinstance(plugins, str):
        return list(plugins)
    return [] if plugins is None else [plugins]


def plain(value: Any) -> Any:
    """A grid search hands over NumPy's numbers, which JSON cannot hold."""
    return value.item() if isinstance(value, np.generic) else value


def complete(values: Any, name: str) -> Targets:
    # Left to itself, scikit-learn turns pandas' nullable integers and booleans into floats.
    array: Targets = column_or_1d(np.asarray(values), warn=name == "y")
    if array.dtype == object and pd.api.types.infer_dtype(array, skipna=False) in _NUMBERS:
        array = np.array(array.tolist())
    if pd.isna(array).any() or (array.dtype.kind == "f" and np.isinf(array).any()):
        raise AutoMLError(f"Input {name} contains NaN, None or infinity. Leave those rows out.")
    return array


def numbered(values: Targets) -> tuple[tuple[str, ...], Ints]:
    """Sorted as text, as a file's labels and groups are, so that both give the same folds."""
    labels, codes = np.unique(values.astype(str), return_inverse=True)
    return tuple(labels.tolist()), codes
