"""Other rows than training's, with their targets. Files and data frames both pass through here."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems
from automl_core.core.recipe import Recipe
from automl_core.core.table import Dataset, Layout
from automl_core.io.columns.cells import Cells, Reader
from automl_core.io.columns.events import read_outcome
from automl_core.io.columns.rereading import apply_recipe, new_rows_reader
from automl_core.io.columns.roles import RowNames, read_cases
from automl_core.io.columns.target import Target, read_target
from automl_core.io.files import load_new_rows
from automl_core.io.grid import Grid
from automl_core.io.labels import with_labels
from automl_core.io.sources import digest_of, file_digest, lasting
from automl_core.tasks.classification import check_prevalence


@dataclass(frozen=True, eq=False)
class Cohort:
    dataset: Dataset  # in the layout of training
    names: RowNames
    digest: str
    path: str | None = None
    problems: tuple[Problem, ...] = ()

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
    """A file's rows, whose columns have the roles that they had in training."""
    grid = load_new_rows(path, recipe, options)
    group, weight = (next(iter(recipe.named(role)), None) for role in ("group", "weight"))
    weight = options.weight or weight
    if grid.find(recipe.target or "") is None:
        wanted = [*options.by, *recipe.named("target", "event"), *filter(None, [group, weight])]
        grid = with_labels(grid, options, wanted, every_row=False)
    if options.weight:  # unlike training's weight, it cannot be absent
        grid.position(options.weight)
    options = replace(options, target=recipe.target, group=group, weight=weight, order_by=None)
    cohort = cohort_of(grid, recipe, layout, needed, options)
    return replace(cohort, digest=file_digest(path) or cohort.digest, path=lasting(path))


def cohort_of(
    grid: Grid,
    recipe: Recipe,
    layout: Layout,
    needed: Collection[str],
    options: ReadOptions,
    roles: Grid | None = None,
    target: Target | None = None,
) -> Cohort:
    """The grid's rows. Python gives `roles` and the `target` apart, as it does in training."""
    problems, reader = Problems(grid.problems), new_rows_reader(roles or grid, recipe, options)
    target = target or problems.attempt(options.target, _new_target, reader, recipe)
    cases = read_cases(problems, reader, target)
    grid = grid.take(cases.target.rows) if roles else cases.grid
    read = problems.attempt(None, apply_recipe, grid, recipe, needed, options)
    problems.check()
    assert read
    (table, found), info = read, cases.info
    if info.groups is not None and not np.ptp(info.groups):
        # One group says nothing of other groups, so the intervals are then for its rows.
        info = replace(info, groups=None)
    data = Dataset(table.align(layout, ()), info, cases.target.classes, options.target or "")
    said = (*grid.problems, *cases.target.problems, *found)
    return Cohort(data, cases.names, digest_of(data), problems=said)


def _new_target(reader: Reader, recipe: Recipe) -> Target:
    def column(role: str) -> Cells:
        name = next(iter(recipe.named(role)), "")
        if cells := reader.find(name):
            return cells
        raise AutoMLError(f"Scoring these rows needs the {role}, {name!r}. Add it.")

    unit = recipe.units.get(recipe.target or "")
    if recipe.named("event"):
        return read_outcome(column("target"), column("event"), recipe.events, unit)
    return read_target(column("target"), recipe.classes, unit)
