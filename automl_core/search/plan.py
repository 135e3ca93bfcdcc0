"""Everything that is decided before a run starts. Planning again from its settings repeats it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.core.records import Workers
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, name_key
from automl_core.plugin.contracts import Record, Sampler, Shape, Splitter
from automl_core.plugin.registry import DISTRIBUTION, Registry, key_of
from automl_core.plugin.splines import FEWEST_VALUES
from automl_core.plugin.versions import library_versions
from automl_core.search.budget import usual_trials
from automl_core.search.checks import (
    check_data,
    check_metric,
    check_settings,
    check_splits,
    check_threshold,
    positive_problems,
    split_problems,
)
from automl_core.search.outer import FINAL, Fold, Outer, OuterSplits
from automl_core.search.picking import pick_space
from automl_core.search.probe import probe
from automl_core.search.space import Space, shape_of, work
from automl_core.search.timing import affordable_trials
from automl_core.search.trials import Search
from automl_core.stats.metrics import Metric
from automl_core.tasks import TASKS, task_of
from automl_core.tasks.classification import check_prevalence


@dataclass(frozen=True, eq=False)
class Plan:
    settings: Settings  # with every default filled in
    space: Space
    splitter: Splitter | None  # of the outer folds
    splits: OuterSplits
    versions: Mapping[str, str]  # of the libraries, and the origin of each plugin
    worker_versions: Mapping[str, str]  # those that a worker must have; other plugins are sent
    problems: tuple[Problem, ...]
    stored: bool  # whether the run goes into a database

    @property
    def folds(self) -> list[Fold]:
        """The (repeat, fold) of every search."""
        return [*self.splits.held_out, FINAL]

    def seed(self, fold: Fold) -> int:
        """One search's seed, which does not depend on when or where it runs."""
        entropy = [self.settings.seed, *(part or 0 for part in fold)]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)

    def search(self, train: Dataset, fold: Fold) -> Search:
        """A search of these rows, with the fold's seed and no trials yet."""
        return Search(train, self.space, self.settings, self.seed(fold))


def make_plan(
    dataset: Dataset,
    asked: Settings,
    registry: Registry,
    workers: Workers | None = None,
    stored: bool = True,
) -> Plan:
    check_data(dataset)
    check_settings(asked)
    check_threshold(asked, dataset)
    settings = TASKS[dataset.task].resolve(asked, dataset.y, dataset.classes)
    task = task_of(dataset.task, dataset.classes, settings)
    weighting = []
    if settings.prevalence is not None:
        weighting.append(check_prevalence(settings.prevalence, dataset.classes, task.positive))
        dataset = replace(
            dataset, info=dataset.info.at_prevalence(task.positive, settings.prevalence)
        )
    shape, splitters = shape_of(dataset), registry.of_kind(Splitter)
    task = task.for_target(dataset.y, dataset.info.weights)
    space = pick_space(settings, shape, task, registry)
    check_metric(space.scoring, dataset)
    for name, record in space.learners.items():
        if record.validate:
            record.validate(space.options(name), dataset.table.layout.columns, dataset.classes)
    usual_outer, usual_inner = usual_folds(shape)

    wanted = Outer.parse(usual_outer if settings.outer == "auto" else settings.outer)
    wanted, splitter = wanted.resolve(splitters, space.splitter)
    if splitter and splitter.makes_folds:
        space = replace(space, splitter=splitter)
    splits = OuterSplits.make(splitter, wanted, space.rows(dataset), settings.seed)
    check_splits(wanted, splits, dataset)
    outer, problems = wanted, [*registry.problems, *split_problems(splits, dataset)]
    if splitter is space.splitter and (fits := len(splits.held_out) // outer.repeats) != outer.size:
        outer = replace(outer, size=fits)
        if settings.outer != "auto":
            message = f"Small classes or few groups allow {fits} outer folds, not {wanted.size}."
            problems.append(Problem.settled("fewer_folds", message))

    keep, spline = (
        _kept(settings.keep + settings.spline, dataset),
        _curved(settings.spline, dataset),
    )
    settings = replace(settings, keep=keep, spline=spline, stop_words=_stop_words(settings))
    space, left_out = probe(dataset, space, settings, registry, stored)
    problems += [*weighting, *left_out, *positive_problems(asked, settings, dataset)]
    one_model = len(space.contenders) <= 1
    settings = replace(
        settings,
        models=tuple(space.models),
        preprocess=space.preprocess,
        sampler=space.sampler.name,
        scorers=tuple(space.scorers),
        strategies=tuple(space.strategies),
        trials=max(settings.trials or usual_trials(space), len(space.contenders)),
        time_limit=None,
        outer=str(outer),
        inner=settings.inner or usual_inner,
        blend=settings.blend or (1 if one_model or settings.select == "simplest" else None),
    )
    if asked.time_limit is not None:
        jobs = effective_n_jobs(workers.jobs if workers else 1)
        rounds = math.ceil((len(splits.held_out) + 1) / jobs)
        trials, problem = affordable_trials(
            dataset, space, settings, asked.time_limit, rounds, asked.trials
        )
        settings, problems = replace(settings, trials=trials), [*problems, problem]

    origins = _origins(registry, [*space.records, splitter or space.splitter])
    installed = {name: origin for name, origin in origins.items() if name in registry.installed}
    versions, needed = library_versions() | origins, library_versions() | installed
    return Plan(settings, space, splitter, splits, versions, needed, tuple(problems), stored)


def usual_folds(shape: Shape) -> tuple[str, int]:
    """The outer scheme and the inner folds. Large tables need fewer for a steady estimate."""
    inner = 3 if work(shape) > 5e6 or shape.rows >= 600 else 5
    if work(shape) > 5e6 or shape.ordered:  # periods come out the same in every repeat
        return "1x5", inner
    if work(shape) > 7e5:
        return "2x5", inner
    if shape.rows >= 1000 or shape.cells > 2e6:
        return "2x10", inner
    return "5x10" if shape.rows < 200 else "3x10", inner


def _origins(registry: Registry, records: list[Record]) -> dict[str, str]:
    """Where each plugin came from, but for the built-in samplers, metrics and splitters."""
    origins = {}
    for record in records:
        origin = registry.origins[key_of(record)]
        if not (
            isinstance(record, Sampler | Metric | Splitter) and origin.split()[0] == DISTRIBUTION
        ):
            origins[key_of(record)] = origin
    return origins


def _kept(names: tuple[str, ...], data: Dataset) -> tuple[str, ...]:
    layout = data.table.layout
    columns = {name_key(name): name for name in layout.columns} if names else {}
    for name in names:
        if name_key(name) not in columns:
            raise unknown("feature named", name, layout.columns)
        if columns[name_key(name)] in layout.text:
            raise AutoMLError(
                f"{name!r} is a text column, whose terms are the features.",
                remedy("To keep every term", strategies="all"),
                option="keep",
            )
    return tuple(sorted({columns[name_key(name)] for name in names}))


def _curved(names: tuple[str, ...], data: Dataset) -> tuple[str, ...]:
    numeric = data.table.layout.numeric
    for name in (names := _kept(names, data)):
        cells = data.table.dense[:, numeric.index(name)] if name in numeric else np.empty(0)
        if len(np.unique(cells[~np.isnan(cells)])) < FEWEST_VALUES:
            message = (
                f"A curve needs a number with {FEWEST_VALUES} values or more, unlike {name!r}."
            )
            raise AutoMLError(message, option="spline")
    return names


def _stop_words(settings: Settings) -> tuple[str, ...]:
    if settings.stop_words == ("english",):
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

        return tuple(sorted(ENGLISH_STOP_WORDS))
    return tuple(sorted({name_key(word) for word in settings.stop_words}))
