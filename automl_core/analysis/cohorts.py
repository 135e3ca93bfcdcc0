"""A model's cohort, from a file or from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problems
from automl_core.core.recipe import Kind
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset
from automl_core.io.cohorts import Cohort, read_cohort
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.roles import RowNames, row_names, weigh
from automl_core.io.columns.target import Target
from automl_core.io.sources import digest_of
from automl_core.model.fitted import FittedModel


def cohort_from_file(
    model: FittedModel, path: Path, options: ReadOptions, prevalence: float | None = None
) -> Cohort:
    predictor, recipe = model.predictor, model.recipe
    if recipe.target is None:  # in Python it was no column of X
        kinds: dict[str, Kind] = {**recipe.kinds, _target(model): "target"}
        recipe = replace(recipe, kinds=kinds, classes=predictor.classes)
    cohort = read_cohort(path, recipe, predictor.layout, predictor.needed, options)
    return cohort.at_prevalence(predictor.task.positive, prevalence)


def cohort_from_python(
    model: FittedModel,
    X: Any,
    actual: Targets,
    groups: Any,
    by: Any,
    as_is: bool = False,
    sample_weight: Any = None,
    prevalence: float | None = None,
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
    target, weights = Target(np.arange(len(table)), actual, predictor.classes, ()), None
    if weight := role_columns(X, len(table), sample_weight, "weight"):
        reader = NumberReader(roles_grid(weight), ReadOptions())
        target, weights = weigh(reader, target, next(iter(weight)))
        table, names = table.take(target.rows), names.take(target.rows)
    table = table.align(predictor.layout, predictor.needed)
    dataset = Dataset(
        table,
        RowInfo(target.y, names.group_codes, weights=weights),
        predictor.classes,
        _target(model),
    )
    cohort = Cohort(dataset, names, digest_of(dataset), problems=(*found, *target.problems))
    return cohort.at_prevalence(predictor.task.positive, prevalence)


def _target(model: FittedModel) -> str:
    return model.recipe.target or str(model.validation.get("target", "y"))
