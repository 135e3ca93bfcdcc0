"""A model's cohort, from a file or from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from automl_core.core.arrays import Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problems
from automl_core.core.recipe import Kind
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset
from automl_core.io.cohorts import Cohort, read_cohort
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.roles import RowNames
from automl_core.io.sources import digest_of
from automl_core.io.training import row_names
from automl_core.model.fitted import FittedModel


def cohort_from_file(model: FittedModel, path: Path, options: ReadOptions) -> Cohort:
    predictor, recipe = model.predictor, model.recipe
    if recipe.target is None:  # in Python it was no column of X
        kinds: dict[str, Kind] = {**recipe.kinds, _target(model): "target"}
        recipe = replace(recipe, kinds=kinds, classes=predictor.classes)
    return read_cohort(path, recipe, predictor.layout, predictor.needed, options)


def cohort_from_python(
    model: FittedModel, X: Any, actual: Targets, groups: Any, by: Any, as_is: bool = False
) -> Cohort:
    """`actual` is coded as the model's target is."""
    from automl_core.io.frames import as_pandas, read_new_frame, role_columns, roles_grid

    predictor, X = model.predictor, as_pandas(X)
    table, found = read_new_frame(X, model.recipe, predictor.needed, as_is)
    if len(actual) != len(table):
        raise AutoMLError(f"X has {len(table):,} rows, and y has {len(actual):,}.")
    group, levels = (
        role_columns(X, len(table), groups, "group"),
        role_columns(X, len(table), by, "by"),
    )
    names, problems = RowNames(), Problems()
    if group or levels:
        reader = NumberReader(roles_grid(group | levels), ReadOptions(by=tuple(levels)))
        names = row_names(problems, reader, next(iter(group), None))
    problems.check()
    table = table.align(predictor.layout, predictor.needed)
    dataset = Dataset(table, RowInfo(actual, names.group_codes), predictor.classes, _target(model))
    return Cohort(dataset, names, digest_of(dataset), problems=found)


def _target(model: FittedModel) -> str:
    return model.recipe.target or str(model.validation.get("target", "y"))
