"""From a file to a dataset, or to new rows for a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from automl_core.arrays import Targets
from automl_core.data.recipe import Recipe
from automl_core.data.table import Dataset, Table
from automl_core.records import Notice


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: str  # numeric, categorical, text, date, identifier, empty, dropped, target or group
    reason: str
    missing: int
    distinct: int
    examples: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Inspection:
    """What inspect_file(source, options) returns."""

    rows: int
    columns: tuple[ColumnReport, ...]
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class Reading:
    """What read_dataset(source, options) returns."""

    dataset: Dataset
    recipe: Recipe
    columns: tuple[ColumnReport, ...]
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]
    digest: str


@dataclass(frozen=True, eq=False)
class NewRows:
    """What read_rows(source, recipe, needed, options, with_target=False, carry=()) returns."""

    table: Table
    identifiers: Mapping[str, tuple[str, ...]]  # training's identifiers and `carry`, as typed
    y: Targets | None
    notices: tuple[Notice, ...]
