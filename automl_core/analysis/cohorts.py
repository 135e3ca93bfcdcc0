"""A model's cohort, from a file or from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Kind
from automl_core.io.cohorts import Cohort, cohort_of, read_cohort
from automl_core.io.columns.target import Target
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
    from automl_core.io.frames import as_pandas, new_grid, role_columns, roles_grid

    predictor, X = model.predictor, as_pandas(X)
    grid = new_grid(X, model.recipe, as_is)
    if len(actual) != len(grid):
        raise AutoMLError(f"X has {len(grid):,} rows, and y has {len(actual):,}.")
    given = {"group": groups, "by": by, "weight": sample_weight}
    group, levels, weight = (role_columns(X, len(grid), given[role], role) for role in given)
    options = ReadOptions(
        _target(model),
        group=next(iter(group), None),
        by=tuple(levels),
        weight=next(iter(weight), None),
        as_is=as_is,
    )
    target = Target(np.arange(len(grid)), actual, predictor.classes, ())
    roles = roles_grid(group | levels | weight or {"row": target.rows})  # a grid needs rows
    layout, needed = predictor.layout, predictor.needed
    cohort = cohort_of(grid, model.recipe, layout, needed, options, roles, target)
    return cohort.at_prevalence(predictor.task.positive, prevalence)


def _target(model: FittedModel) -> str:
    return model.recipe.target or str(model.validation.get("target", "y"))
