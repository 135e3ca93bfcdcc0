"""A model's cohort, from a file or from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from automl_core.core.arrays import Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Kind
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset
from automl_core.io.cohorts import Cohort, read_cohort
from automl_core.io.sources import digest_of
from automl_core.model.fitted import FittedModel


def cohort_from_file(model: FittedModel, path: Path, options: ReadOptions) -> Cohort:
    predictor, recipe = model.predictor, model.recipe
    if recipe.target is None:  # in Python it was no column of X
        kinds: dict[str, Kind] = {**recipe.kinds, _target(model): "target"}
        recipe = replace(recipe, kinds=kinds, classes=predictor.classes)
    return read_cohort(path, recipe, predictor.layout, predictor.needed, options)


def cohort_from_python(model: FittedModel, X: Any, y: Targets, groups: Any, by: Any) -> Cohort:
    from automl_core.io.frame_roles import frame_roles, new_target
    from automl_core.io.frames import from_python

    predictor = model.predictor
    table, _, problems = from_python(X, model.recipe, needed=predictor.needed)
    actual = new_target(y, predictor.classes)
    if len(actual) != len(table):
        raise AutoMLError(f"X has {len(table):,} rows, and y has {len(actual):,}.")
    names, _ = frame_roles(X, len(table), groups=groups, by=by)
    table = table.align(predictor.layout, predictor.needed)
    dataset = Dataset(table, RowInfo(actual, names.group_codes), predictor.classes, _target(model))
    return Cohort(dataset, names, digest_of(dataset), problems=problems)


def _target(model: FittedModel) -> str:
    return model.recipe.target or str(model.validation.get("target", "y"))
