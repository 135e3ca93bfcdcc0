"""From a grid to training rows. Files and data frames both pass through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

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
from automl_core.io.columns.levels import one_spelling, read_levels
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.roles import RowNames, read_groups, read_times, row_names, weigh
from automl_core.io.columns.target import Target, learn_target
from automl_core.io.grid import Grid
from automl_core.io.reports import ColumnReport, column_reports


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

    def answered(self, outer: str) -> "Reading":
        """Raises the open questions. Without outer folds, and so an estimate, they are notes."""
        if outer.strip().casefold() != "none":
            Problems(self.problems).check()
        return replace(self, problems=as_notes(self.problems))


def read_training(
    grid: Grid,
    options: ReadOptions,
    digest: str = "",
    roles: Grid | None = None,
    target: Target | None = None,
) -> Reading:
    """Python gives the target, groups and order apart from the features, as `roles`. It may also
    give a `target` that is read already, since its labels are objects of any type.
    """
    problems, name, weights = Problems(grid.problems), options.target or "", None
    reader = NumberReader(roles or grid, options)
    if target := target or problems.attempt(name, _learn_target, reader):
        weighed = problems.attempt(options.weight, weigh, reader, target, options.weight)
        target, weights = weighed or (target, None)
        grid, roles = grid.take(target.rows), roles and roles.take(target.rows)
    features = problems.attempt(None, learn_features, grid, _among(grid, roles, options))
    reader, times = NumberReader(roles or grid, options), None
    names = row_names(problems, reader, options.group)
    if options.order_by is not None and (j := reader.grid.find(options.order_by)) is not None:
        times = problems.attempt(options.order_by, read_times, reader, j)
        names = replace(names, times=reader.grid.cells(j))
    problems.check()
    assert target
    assert features
    if not len(features.table.layout.features):
        reasons = "".join(f"{p.message} " for p in lasting_problems(features.problems)[:3])
        raise AutoMLError(f"No column is left to predict {name!r} from. {reasons}Add a feature.")

    info, reader = RowInfo(target.y, names.group_codes, times, weights), NumberReader(grid, options)
    found = _review(Dataset(features.table, info, target.classes, name), reader, features.recipe)
    if found.label:
        features, names = _with_group(reader, features, names, found.label)
    codes = dict(features.recipe.codes)
    codes |= {column: (*codes.get(column, ()), *more) for column, more in found.codes.items()}
    recipe = replace(
        features.recipe,
        classes=target.classes,
        units={**features.recipe.units, **({name: target.unit} if target.unit else {})},
        events=target.events,
        codes=codes,
        ranges=ranges_of(found.dataset.table),
    )
    said = (*grid.problems, *target.problems, *features.problems, *found.problems)
    describe = partial(column_reports, grid, options, features)
    return Reading(found.dataset, recipe, names, said, digest, describe)


def _learn_target(reader: NumberReader) -> Target:
    """An event column that is absent, or is the target itself, is reported with the features."""
    j = reader.grid.position(reader.options.target or "")
    event = reader.grid.find(reader.options.event) if reader.options.event else None
    return learn_target(reader, j) if event in (None, j) else learn_outcome(reader, j, event)


def _among(grid: Grid, roles: Grid | None, options: ReadOptions) -> ReadOptions:
    """The options without those for columns that only `roles` has."""
    if roles is None:
        return options
    apart: dict[str, Any] = {}
    for role, name in options.roles.items():
        j = None if role in ("target", "event") else grid.find(name)
        if j is None or grid.cells(j) != roles.cells(roles.position(name)):
            apart[ROLES[role]] = None
    numeric = (n for n in options.numeric if n != options.target or grid.find(n) is not None)
    return replace(options, numeric=tuple(numeric), **apart)


def _review(dataset: Dataset, reader: NumberReader, recipe: Recipe) -> Review:
    """A column that is no feature, because the user left it out too, can still name units."""
    grid, options, identifiers, named = reader.grid, reader.options, {}, []
    for name in recipe.named("identifier", "dropped"):
        present = reader.present(j := grid.position(name))
        by_name = named_identifier(name, present)
        if len(set(present)) < len(present) and (by_name or reader.read(j).strays):
            words = one_spelling([w or "" for w in read_levels(grid.cells(j), reader.markers)])
            codes = {word: code for code, word in enumerate(sorted({"", *words}), -1)}
            identifiers[name] = np.array([codes[word] for word in words])
            named += [name] * bool(by_name)

    def spelt(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(n if (at := grid.find(n)) is None else grid.names[at] for n in names)

    feature, numeric, keep = map(spelt, (options.feature, options.numeric, options.keep))
    options = replace(options, feature=feature, numeric=numeric, keep=keep)
    return review(dataset, options, recipe.named("date"), identifiers, named)


def _with_group(
    reader: NumberReader, features: Features, names: RowNames, name: str
) -> tuple[Features, RowNames]:
    """As if the user had named this column as the group. One with gaps is only left out."""
    j, recipe = reader.grid.position(name), features.recipe
    groups = Problems().attempt(name, read_groups, reader, j)
    column = Column("group" if groups else "identifier", "rows with one value belong together")
    levels = {other: known for other, known in recipe.levels.items() if other != name}
    features = replace(
        features,
        recipe=replace(recipe, kinds={**recipe.kinds, name: column.kind}, levels=levels),
        columns=(*features.columns[:j], column, *features.columns[j + 1 :]),
        problems=tuple(p for p in features.problems if p.column != name),
    )
    return features, replace(names, groups={name: groups} if groups else {})
