"""Other rows than training's, with their targets: from a file, or from Python."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem
from automl_core.core.recipe import Recipe
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset, Layout
from automl_core.io.columns.roles import RowNames
from automl_core.io.files import read_rows
from automl_core.io.sources import digest_of, file_digest, lasting


@dataclass(frozen=True, eq=False)
class Cohort:
    dataset: Dataset  # in the layout of training
    names: RowNames
    digest: str
    path: str | None = None
    problems: tuple[Problem, ...] = ()


def read_cohort(
    path: Path, recipe: Recipe, layout: Layout, needed: Collection[str], options: ReadOptions
) -> Cohort:
    rows = read_rows(path, recipe, needed, options, with_target=True)
    assert rows.y is not None
    table, target = rows.table.align(layout, ()), recipe.target or ""
    dataset = Dataset(table, RowInfo(rows.y, rows.names.group_codes), recipe.classes, target)
    source = lasting(path)
    digest = file_digest(path) or digest_of(dataset)
    return Cohort(dataset, rows.names, digest, source, rows.problems)
