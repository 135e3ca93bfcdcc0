"""Everything that is decided before a run starts. Planning again from its settings repeats it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from joblib import effective_n_jobs

from automl_core.core.problems import Problem, remedy
from automl_core.core.records import Workers
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.plugin import Metric, Shape, Splitter
from automl_core.plugin.registry import Registry, key_of
from automl_core.search import checks
from automl_core.search.outer import FINAL, Fold, Outer, OuterSplits, check_splits
from automl_core.search.picking import pick, pick_space, probe
from automl_core.search.space import Space, rows_of, shape_of, work
from automl_core.search.study import tune, usual_trials
from automl_core.search.threads import single_threaded
from automl_core.search.trials import Search
from automl_core.stats.scoring import Scoring
from automl_core.tasks import TASKS, task_of
from automl_core.tasks.classification import check_prevalence

MOST_TIMED_TRIALS = 200  # beyond this, the sampler's time outgrows what a pilot measured
PILOT_PROPOSALS = 2


@dataclass(frozen=True, eq=False)
class Plan:
    space: Space
    splitter: Splitter | None  # of the outer folds
    splits: OuterSplits
    versions: Mapping[str, str]  # of the libraries, and the origin of each plugin
    worker_versions: Mapping[str, str]  # those that a worker must have; other plugins are sent
    problems: tuple[Problem, ...]
    stored: bool  # whether the run goes into a database

    @property
    def settings(self) -> Settings:
        """With every default filled in."""
        return self.space.settings

    @property
    def folds(self) -> list[Fold]:
        """The (repeat, fold) of every search."""
        return [*self.splits.held_out, FINAL]

    def seed(self, fold: Fold) -> int:
        """One search's seed, which does not depend on when or where it runs."""
        entropy = [self.settings.seed, *(part or 0 for part in fold)]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)

    def search(self, train: Dataset, fold: Fold, threads: int = 1) -> Search:
        """A search of these rows, with the fold's seed and no trials yet."""
        return Search(train, self.space, self.seed(fold), threads)


def make_plan(
    dataset: Dataset,
    asked: Settings,
    registry: Registry,
    workers: Workers | None = None,
    stored: bool = True,
) -> Plan:
    checks.check_data(dataset)
    checks.check_settings(asked, dataset)
    settings = TASKS[dataset.task].resolve(asked, dataset.y, dataset.classes)
    settings = checks.with_known_names(settings, dataset, registry)
    task, weighting = task_of(dataset.task, dataset.classes, settings), []
    if (share := settings.prevalence) is not None:
        weighting.append(check_prevalence(share, dataset.classes, task.positive))
        dataset = replace(dataset, info=dataset.info.at_prevalence(task.positive, share))
    shape, task = shape_of(dataset), task.for_target(dataset.y, dataset.info.weights)
    scoring = Scoring.choose(task, settings, registry.of_kind(Metric), shape.weighted)
    checks.check_metric(scoring, dataset)

    scheme, inner = usual_folds(shape)
    usual, *_ = pick(Splitter, (), shape, registry).values()
    outer = Outer.parse(scheme if asked.outer == "auto" else asked.outer)
    outer, splitter = outer.resolve(registry.of_kind(Splitter), usual)
    splits = OuterSplits.make(splitter, outer, rows_of(dataset, task), settings.seed)
    problems = [*registry.problems, *check_splits(outer, splits, dataset)]
    inner_splitter = splitter if splitter and splitter.makes_folds else usual
    if splitter is inner_splitter and (fits := len(splits.held_out) // outer.repeats) != outer.size:
        if asked.outer != "auto":
            message = f"Small classes or few groups allow {fits} outer folds, not {outer.size}."
            problems.append(Problem.settled("fewer_folds", message))
        outer = replace(outer, size=fits)
    settings = replace(settings, outer=str(outer), inner=settings.inner or inner)

    space = pick_space(settings, shape, scoring, inner_splitter, registry)
    for name, record in space.learners.items():
        if record.validate:
            record.validate(space.options(name), dataset.table.layout.columns, dataset.classes)
    space, left_out = probe(dataset, space, registry, stored)
    problems += [*weighting, *left_out, *checks.positive_problems(asked, settings, dataset)]
    space = _with_trials(_with_names(space))
    if asked.time_limit is not None:
        jobs = effective_n_jobs(workers.jobs if workers else 1)
        rounds = math.ceil((len(splits.held_out) + 1) / jobs)
        trials, problem = _affordable_trials(dataset, space, asked.time_limit, rounds, asked.trials)
        space, problems = _with_trials(space, trials), [*problems, problem]

    keys = [*space.learners, *space.strategies, *map(key_of, scoring.metrics.values())]
    versions, needed = registry.versions([key_of(space.sampler), *keys, key_of(splitter or usual)])
    return Plan(space, splitter, splits, versions, needed, tuple(problems), stored)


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


def _with_names(space: Space) -> Space:
    """The space with settings that name the plugins which were picked."""
    one_trial = len(space.contenders) <= 1 or space.settings.select == "simplest"
    settings = replace(
        space.settings,
        models=tuple(space.models),
        preprocess=space.preprocess,
        sampler=space.sampler.name,
        scorers=tuple(space.scorers),
        strategies=tuple(space.strategies),
        blend=space.settings.blend or (1 if one_trial else None),
        time_limit=None,
    )
    return replace(space, settings=settings)


def _with_trials(space: Space, trials: int | None = None) -> Space:
    """The space with this many trials, or its own, or the usual; at least one for each model."""
    trials = max(trials or space.settings.trials or usual_trials(space), len(space.contenders))
    return replace(space, settings=replace(space.settings, trials=trials))


def _affordable_trials(
    data: Dataset, space: Space, limit: float, rounds: int, most: int | None
) -> tuple[int, Problem]:
    """The trials that `rounds` searches in turn can each have, by the time of a short search.

    It is the one place where a clock decides anything. Further trials go mostly to the leading
    models, so they are priced as the pilot's best two.
    """
    fewest = max(len(space.contenders), 1)
    tried, start = fewest + PILOT_PROPOSALS, perf_counter()
    with single_threaded():
        search = Search(data, _with_trials(space, tried), space.settings.seed)
        tune(search)
    pilot = perf_counter() - start
    each = max(pilot / tried, *(trial.seconds for trial in search.best_of_each_model()[:2]))
    seconds = (limit - pilot) / rounds  # for each search
    affordable = tried + (seconds - pilot) / each if seconds > pilot else tried * seconds / pilot
    trials = max(min(int(affordable), most or MOST_TIMED_TRIALS), fewest)
    message = f"The time limit of {limit:g} s became {trials} trials."
    if affordable < fewest:
        message += " Even that will take longer: use fewer outer folds or models."
    repeat = remedy("To repeat this run", trials=trials)
    return trials, Problem.settled("time_limit", message, repeat)
