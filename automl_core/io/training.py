"""From a grid to training rows. Files and data frames both pass through here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from automl_core.core.options import ROLES, ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems, as_notes, lasting_problems
from automl_core.core.recipe import Recipe
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset
from automl_core.hazards.new_rows import ranges_of
from automl_core.hazards.review import Review, review
from automl_core.io.columns.events import learn_outcome
from automl_core.io.columns.features import Features, learn_features
from automl_core.io.columns.identifiers import named_identifier
from automl_core.io.columns.kinds import Column
from automl_core.io.columns.levels import read_levels
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.roles import RowNames, read_groups, read_subgroups, read_times, weigh
from automl_core.io.columns.target import Target, learn_target
from automl_core.io.grid import Grid
from automl_core.io.reports import ColumnReport, column_reports

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Reading:
    dataset: Dataset
    recipe: Recipe
    names: RowNames
    problems: tuple[Problem, ...]  # those that stop are questions about the estimate alone
    digest: str  # SHA-256 of the file's bytes, or of both files' digests with a labels file
    _describe: Callable[[], tuple[ColumnReport, ...]] = tuple

    @cached_property
    def columns(self) -> tuple[ColumnReport, ...]:
        return self._describe()

    def answered(self, outer: str) -> Reading:
        """Raises the open questions. Without outer folds, and so an estimate, they are notes."""
        if outer.strip().casefold() != "none":
            Problems(self.problems).check()
        return replace(self, problems=as_notes(self.problems))


def read_training(
    grid: Grid,
    options: ReadOptions,
    digest: str = "",
    *,
    roles: Grid | None = None,
    target: Target | None = None,
    learn: Callable[[Grid, ReadOptions], Features] = learn_features,
) -> Reading:
    """Python gives the target, groups and order apart from the features, as `roles`. It may also
    give a `target` that is read already, since its labels are objects of any type.
    """
    problems, name = Problems(grid.problems), options.target or ""
    target = target or problems.attempt(name, _learn_target, NumberReader(roles or grid, options))
    weights = None
    if target:
        weighed = problems.attempt(
            options.weight, weigh, NumberReader(roles or grid, options), target, options.weight
        )
        target, weights = weighed or (target, None)
        grid, roles = grid.take(target.rows), roles and roles.take(target.rows)
    apart = _roles_apart(grid, roles, options) if roles else {}
    features = problems.attempt(None, learn, grid, replace(options, **apart))
    reader = NumberReader(roles or grid, options)
    names = row_names(problems, reader, options.group)
    times = _role(problems, read_times, reader, options.order_by)
    problems.check()
    assert target
    assert features
    if not len(features.table.layout.features):
        reasons = "".join(f"{p.message} " for p in lasting_problems(features.problems)[:3])
        raise AutoMLError(f"No column is left to predict {name!r} from. {reasons}Add a feature.")
    if options.order_by is not None:
        names = replace(names, times=reader.grid.cells(reader.grid.position(options.order_by)))

    dataset = Dataset(
        features.table, RowInfo(target.y, names.group_codes, times, weights), target.classes, name
    )
    found = _review(dataset, NumberReader(grid, options), features)
    if found.label:
        features, names = _with_group(grid, options, features, names, found.label)
    recipe = replace(
        features.recipe,
        classes=target.classes,
        units={**features.recipe.units, **({name: target.unit} if target.unit else {})},
        events=target.events,
        codes=found.codes,
        ranges=ranges_of(found.dataset.table),
    )
    said = (*grid.problems, *target.problems, *features.problems, *found.problems)
    return Reading(
        found.dataset, recipe, names, said, digest, partial(column_reports, grid, options, features)
    )


def _roles_apart(grid: Grid, roles: Grid, options: ReadOptions) -> dict[str, Any]:
    """None for each option whose column is not also among the features."""

    def is_among(role: str, name: str) -> bool:
        j = grid.find(name) if role in ("group", "order", "weight") else None
        return j is not None and grid.cells(j) == roles.cells(roles.position(name))

    apart = {ROLES[role]: None for role, name in options.roles.items() if not is_among(role, name)}
    return apart | {
        "numeric": tuple(
            n for n in options.numeric if n != options.target or grid.find(n) is not None
        )
    }


def _review(dataset: Dataset, reader: NumberReader, features: Features) -> Review:
    """A column that is no feature, because the user left it out too, can still name units."""
    grid, options, identifiers, named = reader.grid, reader.options, {}, []
    for name in features.recipe.named("identifier", "dropped"):
        j = grid.position(name)
        present = reader.present(j)
        by_name = named_identifier(name, present)
        if len(set(present)) < len(present) and (by_name or reader.read(j).strays):
            words = [w and w.casefold() for w in read_levels(grid.cells(j), reader.markers)]
            codes = {word: code for code, word in enumerate(sorted(filter(None, set(words))))}
            identifiers[name] = np.array([codes.get(word or "", -1) for word in words])
            named += [name] * bool(by_name)
    spelt: dict[str, Any] = {
        option: tuple(
            n if (at := grid.find(n)) is None else grid.names[at] for n in getattr(options, option)
        )
        for option in ("feature", "numeric", "keep")
    }
    return review(
        dataset, replace(options, **spelt), features.recipe.named("date"), identifiers, named
    )


def _with_group(
    grid: Grid, options: ReadOptions, features: Features, names: RowNames, name: str
) -> tuple[Features, RowNames]:
    """As if the user had named this column as the group. One with gaps is only left out."""
    j, recipe = grid.position(name), features.recipe
    groups = Problems().attempt(name, read_groups, NumberReader(grid, options), j)
    column = Column("group" if groups else "identifier", "rows with one value belong together")
    levels = {other: known for other, known in recipe.levels.items() if other != name}
    features = replace(
        features,
        recipe=replace(recipe, kinds={**recipe.kinds, name: column.kind}, levels=levels),
        columns=(*features.columns[:j], column, *features.columns[j + 1 :]),
        problems=tuple(p for p in features.problems if p.column != name),
    )
    return features, replace(names, groups={name: groups} if groups else {})


def _learn_target(reader: NumberReader) -> Target:
    """An event column that is absent, or is the target itself, is reported with the features."""
    j = reader.grid.position(reader.options.target or "")
    event = reader.grid.find(reader.options.event) if reader.options.event else None
    return learn_target(reader, j) if event in (None, j) else learn_outcome(reader, j, event)


def row_names(problems: Problems, reader: NumberReader, group: str | None) -> RowNames:
    grid, groups = reader.grid, _role(problems, read_groups, reader, group)
    found = (problems.attempt(None, grid.position, name) for name in reader.options.by)
    subgroups = {
        grid.names[j]: problems.attempt(grid.names[j], read_subgroups, reader, j) or []
        for j in found
        if j is not None
    }
    return RowNames(
        {grid.names[grid.position(group)]: groups} if group and groups else {}, subgroups
    )


def _role(
    problems: Problems,
    read: Callable[[NumberReader, int], T],
    reader: NumberReader,
    name: str | None,
) -> T | None:
    """A role's column, if these rows have it."""
    j = None if name is None else reader.grid.find(name)
    return None if j is None else problems.attempt(name, read, reader, j)
