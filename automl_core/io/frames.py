"""From NumPy arrays, data frames and SciPy sparse matrices to tables."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse as sp

from automl_core.core.arrays import Matrix, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, lasting_problems, unknown
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.hazards.new_rows import AS_IS, shift_note
from automl_core.io.columns.cells import Cells
from automl_core.io.columns.events import read_outcome
from automl_core.io.columns.rereading import apply_recipe, name_by_position, new_rows_reader
from automl_core.io.columns.target import Target, read_target
from automl_core.io.grid import Grid, join, spell, widen
from automl_core.io.sources import digest_of
from automl_core.io.training import Reading, read_training


def read_frame(
    X: Any, roles: Mapping[str, Any], options: ReadOptions, target: Target | None = None
) -> Reading:
    """Training rows, by the rules for a file. `roles` holds the columns that `options` give one.

    An array's columns are named x0, x1 and so on, and none is taken for an identifier.
    """
    reading = read_training(_grid(X), options, roles_grid(roles), target)[0]
    recipe = replace(reading.recipe, numbers=_numbers(X))
    return replace(reading, recipe=recipe, digest=digest_of(reading.dataset))


def new_table(X: Any, recipe: Recipe, needed: Collection[str], as_is: bool = False) -> Table:
    """The `needed` columns of rows to predict. Where they differ from training, that is logged."""
    grid = new_grid(X, recipe, as_is)
    table, found = apply_recipe(grid, recipe, needed, ReadOptions(as_is=as_is))
    log_problems([*found, *shift_note(table, recipe, found)])
    return table


def new_target(y: pd.DataFrame, recipe: Recipe, classes: tuple[str, ...]) -> Target:
    """New rows' target, and then any event, coded as in training."""
    reader = new_rows_reader(roles_grid(dict(y.items())), recipe, ReadOptions())
    if recipe.events:
        return read_outcome(Cells(reader, 0), Cells(reader, 1), recipe.events, None)
    return read_target(Cells(reader, 0), classes, None)


def role_columns(X: Any, rows: int, given: Any, argument: str) -> dict[str, Any]:
    """By name, the columns for a role: values for each row, a data frame, or names in X."""
    known = list(X.columns) if isinstance(X, pd.DataFrame) else []
    if isinstance(given, str):
        if given not in known:
            raise unknown("column of X named", given, list(map(str, known)))
        given = [given]
    if isinstance(given, list | tuple) and 0 < len(given) < rows and set(given) <= set(known):
        given = X[list(given)]
    if given is None:
        return {}
    if not isinstance(given := as_pandas(given), pd.DataFrame):
        name = getattr(given, "name", None) or argument
        column = given if isinstance(given, pd.Series) else np.ravel(given)
        given = pd.DataFrame({name: column}).infer_objects()
    if len(given) != rows:
        raise AutoMLError(f"{argument} needs a value for each of {rows:,} rows: {len(given):,}.")
    return {str(name): column for name, column in given.items()}


def roles_grid(columns: Mapping[str, Any]) -> Grid:
    """The columns side by side, whatever their indexes."""
    series = {name: pd.Series(each).reset_index(drop=True) for name, each in columns.items()}
    return frame_grid(pd.DataFrame(series).infer_objects())


def _grid(X: Any) -> Grid:
    X = as_pandas(X)
    named = isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)
    grid = frame_grid(X) if named else replace(_array_grid(X), headed=False, plain=True)
    if not grid.names:
        raise AutoMLError("X has no columns. Give it at least one feature.")
    return grid


def _numbers(X: Any) -> tuple[str, ...]:
    """What a frame has in place of names, such as 0, 1, 2."""
    unnamed = isinstance(X, pd.DataFrame) and not any(isinstance(name, str) for name in X.columns)
    return tuple(map(str, X.columns)) if unnamed else ()


def as_pandas(X: Any) -> Any:
    """Another library's data frame as a pandas one. Anything else is returned as it is."""
    frame = None if isinstance(X, pd.DataFrame) else nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return X
    # Column by column, because `to_pandas` needs pyarrow and rounds long integers beside a gap.
    return pd.DataFrame({column.name: _pandas_column(column) for column in frame.iter_columns()})


def _pandas_column(column: nw.Series[Any]) -> Any:
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count()):
        return column.to_numpy()
    if column.dtype.is_integer():
        return pd.array(column.to_list())
    declared = column.dtype in (nw.Categorical, nw.Enum)
    return pd.Series(column.to_list(), dtype="category" if declared else None)


def in_days(values: Targets) -> Targets:
    """Durations in days and dates in days since 1970, whatever their unit. Others are unchanged."""
    kind = pd.api.types.infer_dtype(values)
    if kind.startswith("date"):
        spans = pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    elif kind.startswith("timedelta"):
        spans = pd.to_timedelta(values)
    else:
        return values
    return np.asarray(spans.total_seconds() / 86_400)


def new_grid(X: Any, recipe: Recipe, as_is: bool) -> Grid:
    """New rows under training's names. Nameless columns that seem to have moved are refused."""
    grid, numbers = _grid(X), _numbers(X)
    if not grid.headed or not (recipe.header or any(name in recipe.kinds for name in grid.names)):
        grid = name_by_position(grid, recipe)
    counted = tuple(map(str, range(len(numbers))))
    for trained in (recipe.numbers or counted, recipe.features):
        if not as_is and numbers != trained and sorted(numbers) == sorted(trained):
            message = (
                "The frame's columns are in another order than in training. Their names are not "
                "strings, so they are matched by position: restore the order, or name them."
            )
            raise AutoMLError(message, AS_IS, code="column_order")
    return grid


def log_problems(problems: Iterable[Problem]) -> None:
    for problem in lasting_problems(problems):
        logging.getLogger("automl_core").warning(problem.told())


def frame_grid(frame: pd.DataFrame) -> Grid:
    """A DataFrame's columns. Its index is not one of them."""
    names = tuple(str(name).strip() for name in frame.columns)
    dtypes = frame.dtypes.tolist()
    if any(dtype.kind == "c" for dtype in dtypes):
        raise AutoMLError("Complex data not supported. Split it into real columns.")
    stored = np.array([dtype.kind in "iuf" for dtype in dtypes], bool)
    numeric = frame.iloc[:, stored]
    if stored.any() and all(_is_sparse(dtype) for dtype in numeric.dtypes):
        numbers = sp.csc_array(numeric.sparse.to_coo(), dtype=np.float64)
    else:
        numbers = numeric.to_numpy(np.float64, na_value=np.nan, copy=True)
        for size in (2, 4):
            narrow = [dtype.kind == "f" and dtype.itemsize == size for dtype in numeric.dtypes]
            numbers[:, narrow] = widen(numbers[:, narrow].astype(f"f{size}"))
        # Long identifiers would lose their last digits as floats.
        integer = np.array([dtype.kind != "f" for dtype in numeric.dtypes], bool)
        exact = ~(integer & (np.abs(numbers) >= 2**53).any(axis=0))
        numbers = numbers[:, exact]
        stored[np.flatnonzero(stored)[~exact]] = False
    strings = tuple(join(_cells(frame.iloc[:, j])) for j in np.flatnonzero(~stored))
    return Grid(
        names,
        np.arange(1, len(frame) + 1),
        strings,
        numbers,
        stored,
        unit="row",
        unnamed=frozenset(j for j, name in enumerate(names) if name.startswith("Unnamed: ")),
        nominal=frozenset(j for j, dtype in enumerate(dtypes) if dtype.name == "category"),
    )


def _is_sparse(dtype: Any) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0


def _cells(column: pd.Series) -> list[str]:
    if pd.api.types.infer_dtype(column).startswith("timedelta"):
        column = pd.Series(in_days(column.to_numpy()))
    gaps = column.isna().tolist()
    return ["" if gap else spell(cell) for cell, gap in zip(column.tolist(), gaps, strict=True)]


def _array_grid(X: Any) -> Grid:
    values: Matrix = X if sp.issparse(X) or isinstance(X, pd.DataFrame) else np.asarray(X)
    if values.ndim != 2:
        raise AutoMLError(
            f"X must have rows and columns, but its shape is {values.shape}. Reshape your data: "
            "X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one row."
        )
    rows, width = values.shape
    names = tuple(f"x{j}" for j in range(width))
    if isinstance(values, pd.DataFrame) or values.dtype.kind not in "biuf":
        return frame_grid(pd.DataFrame(values).infer_objects().set_axis(names, axis=1))
    numbers = sp.csc_array(values, dtype=np.float64) if sp.issparse(values) else widen(values)
    return Grid(names, np.arange(1, rows + 1), (), numbers, np.ones(width, bool), unit="row")
