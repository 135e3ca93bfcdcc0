"""From a grid to training rows. Files and data frames both pass through here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, as_notes, lasting_problems
from automl_core.core.recipe import Recipe
from automl_core.core.table import Dataset
from automl_core.hazards.new_rows import ranges_of
from automl_core.hazards.review import review
from automl_core.hazards.units import UnitColumn
from automl_core.io.columns.cells import Cells, Reader
from automl_core.io.columns.events import learn_outcome
from automl_core.io.columns.features import Features, learn_features
from automl_core.io.columns.identifiers import named_identifier
from automl_core.io.columns.kinds import Column
from automl_core.io.columns.levels import read_names
from automl_core.io.columns.roles import RowNames, read_cases, read_groups
from automl_core.io.columns.target import Target, learn_target
from automl_core.io.grid import Grid


@dataclass(frozen=True, eq=False)
class Reading:
    dataset: Dataset
    recipe: Recipe
    names: RowNames
    problems: tuple[Problem, ...]  # those that stop are questions about the estimate alone
    digest: str  # the grid's or, for rows from Python, the dataset's

    def answered(self, outer: str) -> "Reading":
        """Raises the open questions. Without outer folds, and so an estimate, they are notes."""
        if outer.strip().casefold() != "none":
            Problems(self.problems).check()
        return replace(self, problems=as_notes(self.problems))


def read_training(
    grid: Grid, options: ReadOptions, roles: Grid | None = None, target: Target | None = None
) -> tuple[Reading, Features]:
    """The rows after their checks, and how each column was read.

    Python gives the target, groups and order apart from the features, as `roles`. It may also give
    a `target` that is read already, since its labels are objects of any type.
    """
    problems, name = Problems(grid.problems), options.target or ""
    reader = Reader(roles or grid, options)
    cases = read_cases(problems, reader, target or problems.attempt(name, _learn_target, reader))
    target, names = cases.target, cases.names
    grid = grid.take(target.rows) if roles else cases.grid
    of_grid = _among(grid, cases.grid, options) if roles else options
    features = problems.attempt(None, learn_features, grid, of_grid)
    problems.check()
    assert features
    if not len(features.table.layout.features):
        reasons = "".join(f"{p.message} " for p in lasting_problems(features.problems)[:3])
        raise AutoMLError(f"No column is left to predict {name!r} from. {reasons}Add a feature.")

    data = Dataset(features.table, cases.info, target.classes, name)
    dates = features.recipe.named("date")
    found = review(data, _as_spelt(grid, options), dates, list(_identifiers(features)))
    if found.label:
        features, names = _with_group(features, names, found.label)
    codes, units = dict(features.recipe.codes), dict(features.recipe.units)
    codes |= {column: (*codes.get(column, ()), *more) for column, more in found.codes.items()}
    if target.unit:
        units[name] = target.unit
    recipe = replace(
        features.recipe,
        classes=target.classes,
        units=units,
        events=target.events,
        codes=codes,
        ranges=ranges_of(found.dataset.table),
    )
    said = (*grid.problems, *target.problems, *features.problems, *found.problems)
    return Reading(found.dataset, recipe, names, said, grid.digest), features


def _learn_target(reader: Reader) -> Target:
    """An event column that is absent, or is the target itself, is reported with the features."""
    cells, event = reader.named(reader.options.target or ""), reader.find(reader.options.event)
    return learn_outcome(cells, event) if event and event.j != cells.j else learn_target(cells)


def _among(grid: Grid, roles: Grid, options: ReadOptions) -> ReadOptions:
    """The options without those for columns that only `roles` has."""
    apart: dict[str, Any] = {}
    for role, name in options.roles.items():
        j = None if role in ("target", "event") else grid.find(name)
        if j is None or grid.cells(j) != roles.cells(roles.position(name)):
            apart[ROLES[role]] = None
    numeric = (n for n in options.numeric if n != options.target or grid.find(n) is not None)
    return replace(options, numeric=tuple(numeric), **apart)


def _as_spelt(grid: Grid, options: ReadOptions) -> ReadOptions:
    """The options that overrule a check, with their columns spelt as the grid has them."""
    feature, numeric, keep = (
        tuple(name if (j := grid.find(name)) is None else grid.names[j] for name in names)
        for names in (options.feature, options.numeric, options.keep)
    )
    return replace(options, feature=feature, numeric=numeric, keep=keep)


def _identifiers(features: Features) -> Iterator[UnitColumn]:
    """The columns that are no features, because the user left them out too, and may name units."""
    for cells in map(features.reader.named, features.recipe.named("identifier", "dropped")):
        if len(set(cells.present)) == len(cells.present):
            continue
        is_named = bool(named_identifier(cells.name, cells.present))
        if is_named or _has_words(cells):
            words = read_names(cells.typed, cells.reader.markers)
            codes = {word: code for code, word in enumerate(sorted({"", *words}), -1)}
            yield UnitColumn(cells.name, np.array([codes[w] for w in words]), is_named=is_named)


def _has_words(cells: Cells) -> bool:
    try:
        return bool(cells.plain.strays)
    except AutoMLError:  # a doubtful decimal mark is no matter in a column that is left out
        return False


def _with_group(features: Features, names: RowNames, name: str) -> tuple[Features, RowNames]:
    """As if the user had named this column as the group. One with gaps is only left out."""
    recipe, cells = features.recipe, features.reader.named(name)
    groups = Problems().attempt(name, read_groups, cells)
    column = Column("group" if groups else "identifier", "rows with one value belong together")
    levels = {other: known for other, known in recipe.levels.items() if other != name}
    features = replace(
        features,
        recipe=replace(recipe, kinds={**recipe.kinds, name: column.kind}, levels=levels),
        columns={**features.columns, name: column},
        problems=tuple(p for p in features.problems if p.column != name),
    )
    return features, replace(names, groups={name: groups} if groups else {})
