"""From NumPy arrays, data frames and SciPy sparse matrices to tables."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse as sp

from automl_core.core.arrays import Matrix, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, lasting_problems
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.io.columns.features import (
    apply_recipe,
    briefly,
    learn_features,
    name_by_position,
)
from automl_core.io.columns.numbers import infinity, too_large
from automl_core.io.grid import Grid, join, spell
from automl_core.io.ranges import far_values, ranges_of


def from_python(
    X: Any,
    recipe: Recipe | None = None,
    *,
    needed: Collection[str] | None = None,
    text: Collection[str] = (),
    categorical: Collection[str] = (),
    keep: Collection[str] = (),
    order_by: str | None = None,
) -> tuple[Table, Recipe, tuple[Problem, ...]]:
    """A table of X's features, by the rules for files or, given a recipe, as in training.

    An array's columns are named x0, x1 and so on, and none is taken for an identifier. With a
    recipe only the `needed` columns are read; by default, all its features.
    """
    X = as_pandas(X)
    named = isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)
    grid = frame_grid(X) if named else _array_grid(X)
    if not grid.names:
        raise AutoMLError("X has no columns. Give it at least one feature.")
    plain = grid.stored.all() and not (named or grid.is_sparse or text or categorical)
    numbers = tuple(map(str, X.columns)) if isinstance(X, pd.DataFrame) and not named else ()
    if recipe is None:
        if plain:
            table = _plain_table(grid)
            recipe = Recipe(dict.fromkeys(grid.names, "numeric"), header=False, numbers=numbers)
            return table, replace(recipe, ranges=ranges_of(table)), ()
        options = ReadOptions(
            text=tuple(text),
            categorical=tuple(categorical),
            feature=tuple(keep if named else grid.names),
            order_by=order_by,
        )
        features = learn_features(grid, options)
        recipe = replace(features.recipe, header=named, numbers=numbers)
        return features.table, recipe, features.problems

    if not named or not (recipe.header or any(name in recipe.kinds for name in grid.names)):
        grid = name_by_position(grid, recipe)
    order = _reordered(numbers, recipe)
    wanted = recipe.features if needed is None else needed
    if plain and not recipe.missing and grid.names == recipe.named("numeric") == recipe.features:
        table = _plain_table(grid)
        return table, recipe, briefly([*order, *far_values(grid, table, recipe, wanted)])
    table, problems = apply_recipe(grid, recipe, wanted, ReadOptions())
    return table, recipe, (*order, *problems)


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


def _reordered(numbers: tuple[str, ...], recipe: Recipe) -> tuple[Problem, ...]:
    """A warning if a frame's columns, which are matched by position, seem to have moved."""
    counted = tuple(map(str, range(len(numbers))))
    for trained in (recipe.numbers or counted, recipe.features):
        if numbers != trained and sorted(numbers) == sorted(trained):
            message = (
                "The frame's columns are in another order than in training. Their names are not "
                "strings, so they are matched by position: restore the order, or name them."
            )
            return (Problem.note("column_order", message),)
    return ()


def new_table(X: Any, recipe: Recipe, needed: Collection[str]) -> Table:
    """Rows to predict, with a warning logged wherever they differ from training."""
    table, _, problems = from_python(X, recipe, needed=needed)
    log_problems(problems)
    return table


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
        numbers = numeric.to_numpy(np.float64, na_value=np.nan)
        # Long identifiers would lose their last digits as floats.
        integer = np.array([dtype.kind != "f" for dtype in numeric.dtypes], bool)
        exact = ~(integer & (np.abs(numbers) >= 2**53).any(axis=0))
        numbers, stored[stored.copy()] = numbers[:, exact], exact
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
    convert = sp.csc_array if sp.issparse(values) else np.asarray
    numbers = convert(values, dtype=np.float64)
    return Grid(names, np.arange(1, rows + 1), (), numbers, np.ones(width, bool), unit="row")


def _plain_table(grid: Grid) -> Table:
    """All the columns as numbers, with no look at each."""
    if too_large(grid.numbers).any():
        raise infinity(grid, *np.argwhere(too_large(grid.numbers))[0])
    return Table.build(len(grid), numeric=(grid.names, grid.numbers))
