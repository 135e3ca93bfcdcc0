"""The sparse format of svmlight and LIBSVM."""

from io import BytesIO

import numpy as np
from scipy import sparse as sp
from sklearn.datasets import load_svmlight_file

from automl_core.data.reading import limits
from automl_core.data.reading.grid import Grid
from automl_core.errors import AutoMLError


def read_svmlight(text: str) -> Grid:
    """The label is column `1`, as in any headerless file. Index 7 is the column `f7`."""
    limits.check_shape(cells=text.count(":"))
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.split("#")[0].strip()}
    try:
        # Guessing the first index would shift the columns of a file that happens to lack index 0.
        features, labels = load_svmlight_file(BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError):
        raise AutoMLError(
            f"Line {_first_bad(list(lines.items()))} is not svmlight. Write a numeric label, then "
            "index:value pairs with rising indices."
        ) from None
    limits.check_shape(columns=features.shape[1])
    first = 0 if (features.indices == 0).any() else 1
    names = ("1", *(f"f{index}" for index in range(first, features.shape[1])))
    numbers = sp.hstack([sp.csc_array(labels[:, None]), sp.csc_array(features)[:, first:]], "csc")
    stored = np.ones(len(names), bool)
    return Grid(names, np.array(list(lines)), (), numbers, stored, label="1")


def _first_bad(lines: list[tuple[int, str]]) -> int:
    """Found by bisection, since the loader does not say where it failed."""
    while len(lines) > 1:
        half = lines[: len(lines) // 2]
        try:
            load_svmlight_file(BytesIO("\n".join(line for _, line in half).encode()))
            lines = lines[len(half) :]
        except (ValueError, OverflowError):
            lines = half
    return lines[0][0]
