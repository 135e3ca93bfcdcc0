"""Python's groups, times, subgroups and new targets, read by the rules for a file's columns."""

from typing import Any

import numpy as np
import pandas as pd

from automl_core.core.arrays import Floats, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, unknown
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.roles import RowNames, read_subgroups, read_times
from automl_core.io.columns.target import read_target
from automl_core.io.frames import as_pandas, frame_grid, in_days


def frame_roles(
    X: Any, rows: int, *, groups: Any = None, order_by: Any = None, by: Any = None
) -> tuple[RowNames, Floats | None]:
    """The rows' names and times. Each argument is a value for each row, or a column of X by name.

    `by` may be several: a data frame, or a list of names.
    """
    X, times, spelt = as_pandas(X), None, []
    if order_by is not None:
        reader = _reader(_columns(X, rows, order_by, "order_by"))
        times, spelt = read_times(reader, 0), reader.grid.cells(0)
    levels = {}
    if by is not None:
        reader = _reader(_columns(X, rows, by, "by"))
        levels = {name: read_subgroups(reader, j) for j, name in enumerate(reader.grid.names)}
    named = {}
    if groups is not None:
        [(name, column), *_] = _columns(X, rows, groups, "group").items()
        named[str(name)] = list(map(str, column))
    return RowNames(named, levels, spelt), times


def new_target(y: Targets, classes: tuple[str, ...]) -> Targets:
    """Labels as codes, or numbers. Records of an event and a time are ready as they are."""
    if y.dtype.names:
        return y
    column = pd.DataFrame({"y": y if classes else in_days(y)})
    target = read_target(_reader(column.infer_objects()), 0, classes, None)
    if len(target.rows) < len(y):
        raise AutoMLError("Input y contains NaN or None. Leave those rows out.")
    return target.y


def _columns(X: Any, rows: int, given: Any, argument: str) -> pd.DataFrame:
    known = list(X.columns) if isinstance(X, pd.DataFrame) else []
    if isinstance(given, str):
        if given not in known:
            raise unknown("column of X named", given, list(map(str, known)))
        given = [given]
    if isinstance(given, list | tuple) and 0 < len(given) < rows and set(given) <= set(known):
        return pd.DataFrame(X[list(given)])
    given = as_pandas(given)
    if not isinstance(given, pd.DataFrame):
        name = getattr(given, "name", None) or argument
        column = given if isinstance(given, pd.Series) else np.ravel(given)
        given = pd.DataFrame({name: column}).infer_objects()
    if len(given) != rows:
        raise AutoMLError(f"{argument} needs a value for each of {rows:,} rows: {len(given):,}.")
    return pd.DataFrame(given)


def _reader(frame: pd.DataFrame) -> NumberReader:
    return NumberReader(frame_grid(frame), ReadOptions())
