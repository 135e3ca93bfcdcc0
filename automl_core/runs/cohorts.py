"""Other rows than training's, with their targets: from a file, or from Python."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from automl_core.arrays import Targets
from automl_core.data.reading.columns.roles import RowNames
from automl_core.data.reading.files import read_rows
from automl_core.data.reading.options import ReadOptions
from automl_core.data.reading.recipe import Kind, Recipe
from automl_core.data.table import Dataset, Layout
from automl_core.errors import AutoMLError
from automl_core.records import Notice
from automl_core.runs.model import FittedModel
from automl_core.runs.sources import digest_of, lasting


@dataclass(frozen=True, eq=False)
class Cohort:
    dataset: Dataset  # in the layout of training
    names: RowNames
    digest: str
    path: str | None = None
    notices: tuple[Notice, ...] = ()
    notes: tuple[str, ...] = ()


def read_cohort(
    path: Path, recipe: Recipe, layout: Layout, needed: Collection[str], options: ReadOptions
) -> Cohort:
    rows = read_rows(path, recipe, needed, options, with_target=True)
    assert rows.y is not None
    table, target = rows.table.align(layout, ()), recipe.target or ""
    dataset = Dataset(table, rows.y, recipe.classes, rows.names.group_codes, target)
    source = lasting(path)
    digest = hashlib.sha256(path.read_bytes()).hexdigest() if source else digest_of(dataset)
    return Cohort(dataset, rows.names, digest, source, rows.notices, rows.notes)


def cohort_from_file(model: FittedModel, path: Path, options: ReadOptions) -> Cohort:
    predictor, recipe = model.predictor, model.recipe
    if recipe.target is None:  # in Python it was no column of X
        kinds: dict[str, Kind] = {**recipe.kinds, _target(model): "target"}
        recipe = replace(recipe, kinds=kinds, classes=predictor.classes)
    return read_cohort(path, recipe, predictor.layout, predictor.needed, options)


def cohort_from_python(model: FittedModel, X: Any, y: Targets, groups: Any, by: Any) -> Cohort:
    from automl_core.data.reading.frame_roles import frame_roles, new_target
    from automl_core.data.reading.frames import from_python

    predictor = model.predictor
    table, _, notices = from_python(X, model.recipe, needed=predictor.needed)
    actual = new_target(y, predictor.classes)
    if len(actual) != len(table):
        raise AutoMLError(f"X has {len(table):,} rows, and y has {len(actual):,}.")
    names, _ = frame_roles(X, len(table), groups=groups, by=by)
    table = table.align(predictor.layout, predictor.needed)
    dataset = Dataset(table, actual, predictor.classes, names.group_codes, _target(model))
    return Cohort(dataset, names, digest_of(dataset), notices=notices)


def _target(model: FittedModel) -> str:
    return model.recipe.target or str(model.validation.get("target", "y"))
