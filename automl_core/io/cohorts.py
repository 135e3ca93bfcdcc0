"""Other rows than training's, with their targets: from a file, or from Python."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.recipe import Recipe
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset, Layout
from automl_core.io.columns.roles import RowNames
from automl_core.io.files import read_rows
from automl_core.io.sources import digest_of, file_digest, lasting
from automl_core.tasks.classification import check_prevalence


@dataclass(frozen=True, eq=False)
class Cohort:
    dataset: Dataset  # in the layout of training
    names: RowNames
    digest: str
    path: str | None = None
    problems: tuple[Problem, ...] = ()

    def __post_init__(self) -> None:
        """One group says nothing of other groups, so the intervals are then for its rows."""
        if (groups := self.dataset.info.groups) is not None and not np.ptp(groups):
            object.__setattr__(self, "dataset", self.dataset.having(groups=None))

    def at_prevalence(self, positive: int, share: float | None) -> "Cohort":
        """These rows, weighted so that the positive class has any given share."""
        if share is None:
            return self
        data = self.dataset
        note = check_prevalence(share, data.classes, positive)
        if not np.ptp(data.y):
            raise AutoMLError("It needs rows of both classes.", option="prevalence")
        data = replace(data, info=data.info.at_prevalence(positive, share))
        return replace(self, dataset=data, problems=(*self.problems, note))


def read_cohort(
    path: Path, recipe: Recipe, layout: Layout, needed: Collection[str], options: ReadOptions
) -> Cohort:
    rows = read_rows(path, recipe, needed, options, with_target=True)
    assert rows.y is not None
    table, target = rows.table.align(layout, ()), recipe.target or ""
    dataset = Dataset(
        table, RowInfo(rows.y, rows.names.group_codes, weights=rows.weights), recipe.classes, target
    )
    source = lasting(path)
    digest = file_digest(path) or digest_of(dataset)
    return Cohort(dataset, rows.names, digest, source, rows.problems)
