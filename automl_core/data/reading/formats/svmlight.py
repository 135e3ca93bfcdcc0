"""The sparse format of svmlight and LIBSVM."""

import re
from io import BytesIO

import numpy as np
from scipy import sparse as sp
from sklearn.datasets import load_svmlight_file

from automl_core.data.reading import limits
from automl_core.data.reading.grid import Grid, join
from automl_core.errors import AutoMLError

_QUERY = re.compile(r"\s*\S+\s+qid:([^\s#]+)")
_MOST_EMPTY = 50_000  # past this many indices with no value, only the others become columns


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
    indices = np.unique(features.indices)
    if features.shape[1] - len(indices) <= _MOST_EMPTY:
        indices = np.arange(0 if 0 in indices else 1, features.shape[1])
    names = ("1", *(f"f{index}" for index in indices.tolist()))
    numbers = sp.hstack([sp.csc_array(labels[:, None]), sp.csc_array(features)[:, indices]], "csc")
    stored, starts = np.ones(len(names), bool), np.array(list(lines))
    queries = [match[1] if (match := _QUERY.match(line)) else "" for line in lines.values()]
    if not any(queries):
        return Grid(names, starts, (), numbers, stored, label="1")
    strings, stored = (join(queries),), np.append(stored, False)
    return Grid((*names, "qid"), starts, strings, numbers, stored, label="1", group="qid")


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
