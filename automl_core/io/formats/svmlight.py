"""The sparse format of svmlight and LIBSVM.

scikit-learn's reader takes longer to import than most files take to read, and names no line.
"""

import re
from array import array
from contextlib import suppress

import numpy as np
from scipy import sparse as sp

from automl_core.core.problems import AutoMLError
from automl_core.io import limits
from automl_core.io.grid import Grid, join

START = (  # comments, or rows of a label alone, then a row with index:value pairs
    r"(?:\s*+(?:#.*+|[-+\d.e]++ *+\n))*+\s*+[-+\d.e]++(?:[ \t]++(?:qid|\d++):[-+\d.eE]++)++[ \t]*+"
    r"(?:#|\n|$)"
)
_ROW = re.compile(r"\s*+([^\s:]++)(?:\s++qid:(\S++))?((?:\s++\d{1,10}+:[^\s:]++)*+)\s*+")
_MOST_EMPTY = 20_000  # past this many indices with no value, only the others become columns


def read_svmlight(text: str, *_: object) -> Grid:
    """The label is column `1`, as in any headerless file. Index 7 is the column `f7`."""
    limits.check_shape(cells=text.count(":"))
    lines, labels, queries, starts = [], [], [], [0]
    indices, values = array("q"), array("d")
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.partition("#")[0]).strip():
            label, query, row_indices, row_values = _row(number, line)
            lines.append(number)
            labels.append(label)
            queries.append(query)
            indices.extend(row_indices)
            values.extend(row_values)
            starts.append(len(values))

    columns = np.unique(indices)
    width = int(columns.max(initial=0)) + 1
    limits.check_shape(columns=width)
    if width - len(columns) <= _MOST_EMPTY:
        columns = np.arange(0 if 0 in columns else 1, width)
    positions = np.searchsorted(columns, indices)
    features = sp.csr_array((values, positions, starts), shape=(len(lines), len(columns)))
    numbers = sp.hstack([sp.csc_array(np.array(labels)[:, None]), features], "csc")
    names = ("1", *(f"f{index}" for index in columns.tolist()))
    stored = np.ones(len(names), bool)
    if not any(queries):
        return Grid(names, np.array(lines), (), numbers, stored, label="1")
    strings, stored = (join(queries),), np.append(stored, False)
    return Grid((*names, "qid"), np.array(lines), strings, numbers, stored, label="1", group="qid")


def _row(number: int, line: str) -> tuple[float, str, list[int], list[float]]:
    """A line's label, qid, indices and values."""
    if match := _ROW.fullmatch(line):
        pairs = match[3].replace(":", " ").split()
        with suppress(ValueError):
            indices = list(map(int, pairs[::2]))
            if indices == sorted(set(indices)):
                return float(match[1]), match[2] or "", indices, list(map(float, pairs[1::2]))
    raise AutoMLError(
        f"Line {number} is not svmlight. Write a numeric label, then index:value pairs with "
        "rising indices."
    )
