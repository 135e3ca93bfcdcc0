"""Everything that is decided before a run starts. Planning again from its settings repeats it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TypeAlias

import numpy as np
from joblib import effective_n_jobs

from automl_core.arrays import Ints
from automl_core.data.table import Dataset, name_key
from automl_core.errors import AutoMLError, listed, unknown
from automl_core.plugin.registry import Registry
from automl_core.records import Notice, Settings, Workers
from automl_core.search.planning.defaults import budget, shape_of
from automl_core.search.running.parallel import single_threaded
from automl_core.search.space import Space
from automl_core.search.splits import Outer, feasible_folds, units
from automl_core.search.tuning.tune import tune
from automl_core.search.versions import library_versions
from automl_core.stats.metrics import METRICS

Fold: TypeAlias = tuple[int | None, int | None]
FINAL: Fold = (None, None)

FEWEST_ROWS = 10
FEWEST_GROUPS = 4
MOST_TRIALS = 10_000
MOST_TIMED_TRIALS = 200  # beyond this, the sampler's own time outgrows what a pilot measured


@dataclass(frozen=True, eq=False)
class Plan:
    settings: Settings  # with every default filled in
    space: Space
    assignments: Ints  # (repeats, rows) the outer fold, from 1, that holds each row out, or 0
    versions: Mapping[str, str]  # of the libraries, and the origin of each plugin
    installed: frozenset[str]  # the plugins that a worker must have; the others travel with tasks
    notices: tuple[Notice, ...]
    curves: bool = True  # whether to fit the extra models that only a stored run's report shows

    @property
    def folds(self) -> list[Fold]:
        """The (repeat, fold) of every search."""
        counts = self.assignments.max(axis=1, initial=0).tolist()
        return [*((r + 1, f + 1) for r, count in enumerate(counts) for f in range(count)), FINAL]

    @property
    def worker_versions(self) -> dict[str, str]:
        """The versions of the libraries, and of the plugins that do not travel with a task."""
        space = self.space
        travelling = {*space.models, *space.scorers, *space.strategies} - self.installed
        return {name: version for name, version in self.versions.items() if name not in travelling}

    def split(self, fold: Fold) -> tuple[Ints, Ints]:
        """A search's training and held-out rows."""
        repeat, number = fold
        held_out = np.zeros(self.assignments.shape[1], dtype=bool)
        if repeat is not None:
            held_out = self.assignments[repeat - 1] == number
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def seed(self, fold: Fold) -> int:
        """Each search has its own, so it does not matter when or where it runs."""
        entropy = [self.settings.seed, *(part or 0 for part in fold)]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


def make_plan(
    dataset: Dataset, settings: Settings, registry: Registry, workers: Workers | None = None
) -> Plan:
    _check_data(dataset)
    _check_settings(settings, dataset)
    shape = shape_of(dataset)
    space = Space.choose(settings, shape, registry)
    for name, record in {**space.models, **space.scorers}.items():
        if record.validate:
            record.validate(space.options(name), dataset.table.layout.columns, dataset.classes)
    usual = budget(shape, len(space.contenders))
    outer = Outer.parse(usual.outer if settings.outer == "auto" else settings.outer)
    notices = [*registry.problems, *_caveats(outer, dataset, asked=settings.outer != "auto")]
    if outer.kind == "folds":
        outer = replace(outer, folds=feasible_folds(dataset, outer.folds))
    assignments = outer.assign(dataset, settings.seed)
    notices += _unscored_classes(assignments, dataset)
    resolved = replace(
        settings,
        models=tuple(space.models),
        scorers=tuple(space.scorers),
        strategies=tuple(space.strategies),
        keep=_kept(settings, dataset),
        stop_words=_stop_words(settings),
        positive=_positive(settings, dataset),
        trials=max(settings.trials or usual.trials, len(space.contenders)),
        time_limit=None,
        outer=str(outer),
        inner=settings.inner or usual.inner,
        search_rows=settings.search_rows or usual.search_rows,
        blend=settings.blend or 1,
    )
    names = [*space.models, *space.scorers, *space.strategies]
    plan = Plan(
        resolved,
        space,
        assignments,
        library_versions() | {name: registry.origins[name] for name in names},
        frozenset(names) & registry.installed,
        tuple(notices),
    )
    if outer.kind == "holdout":
        _check_holdout(plan, dataset)
    if dataset.groups is not None:
        _check_training_groups(plan, dataset.groups)
    if settings.time_limit is not None:
        plan = _timed(plan, dataset, settings, effective_n_jobs(workers.jobs if workers else 1))
    return plan


def _check_data(data: Dataset) -> None:
    if len(data) < FEWEST_ROWS:
        raise AutoMLError(
            f"Too few rows: a search needs {FEWEST_ROWS}, and there are {len(data)} (n_samples = "
            f"{len(data)}). Add rows."
        )
    if len(np.unique(data.y)) < 2:
        only = f"one class, {data.classes[data.y[0]]!r}" if data.classes else "one value"
        raise AutoMLError(
            f"The target {data.target!r} has only {only}, so there is nothing to predict. Check "
            "--target, or add other rows."
        )
    if not len(data.table.layout.features):
        raise AutoMLError("No feature is left. Add columns beside the target, or drop fewer.")
    if data.groups is not None and units(data) < FEWEST_GROUPS:
        raise AutoMLError(
            f"Too few groups: nested folds need {FEWEST_GROUPS}, and there are {units(data)}. "
            "Check --group."
        )


def _check_settings(settings: Settings, data: Dataset) -> None:
    whole = {
        "trials": (settings.trials, 1, MOST_TRIALS),
        "inner": (settings.inner, 2, 100),
        "search-rows": (settings.search_rows, FEWEST_ROWS, 2**31),
        "blend": (settings.blend, 1, 100),
        "seed": (settings.seed, 0, 2**32 - 1),
    }
    for flag, (value, low, high) in whole.items():
        if value is not None and not (isinstance(value, int) and low <= value <= high):
            raise AutoMLError(f"--{flag} must be a whole number from {low} to {high:,}: {value}.")
    if not 0 < settings.confidence < 1:
        raise AutoMLError(f"--confidence must lie between 0 and 1, as 0.95: {settings.confidence}.")
    if settings.time_limit is not None and not 0 < settings.time_limit < math.inf:
        raise AutoMLError(
            f"--time-limit must be a positive time in seconds: {settings.time_limit}."
        )
    if settings.select not in ("best", "simplest"):
        raise unknown("--select rule", settings.select, ["best", "simplest"])
    if settings.select == "simplest" and (settings.blend or 1) > 1:
        raise AutoMLError(
            "--select simplest picks one model, and --blend several. Use one of them."
        )
    usable = [name for name, m in METRICS.items() if m.selectable and m.task == data.task]
    if settings.metric in METRICS and settings.metric not in usable:
        selectable = METRICS[settings.metric].selectable
        why = f"this is {data.task}" if selectable else "a model could win by ignoring one class"
        raise AutoMLError(
            f"A search cannot optimise {settings.metric}: {why}. Choose from: {', '.join(usable)}."
        )
    if settings.metric is not None and settings.metric not in usable:
        raise AutoMLError(
            f"There is no metric {settings.metric!r}. Choose from: {', '.join(usable)}."
        )


def _check_holdout(plan: Plan, data: Dataset) -> None:
    train, held_out = plan.split((1, 1))
    if len(held_out) < 2 or units(data.take(train)) < FEWEST_GROUPS - 1:
        raise AutoMLError(
            f"--outer {plan.settings.outer} leaves {len(train)} rows to train on and "
            f"{len(held_out)} to hold out. Choose a share nearer to 0.3."
        )


def _check_training_groups(plan: Plan, groups: Ints) -> None:
    if any(np.ptp(groups[plan.split(fold)[0]]) == 0 for fold in plan.folds):
        raise AutoMLError(
            f"--outer {plan.settings.outer} leaves one group to train on, and inner folds need "
            "two. Use more folds, or --outer loo to hold out one group at a time."
        )


def _caveats(outer: Outer, data: Dataset, asked: bool) -> list[Notice]:
    if outer.kind == "loo":
        message = (
            "Leave-one-out can mislead when the signal is weak: removing a row tips the class "
            "shares against it, so error reads high and AUC low. Prefer repeated folds."
        )
        return [Notice("leave_one_out", message)]
    if (
        asked
        and outer.kind == "folds"
        and (fits := feasible_folds(data, outer.folds)) < outer.folds
    ):
        message = f"Small classes or few groups allow {fits} outer folds, not {outer.folds}."
        return [Notice("fewer_folds", message)]
    return []


def _unscored_classes(assignments: Ints, data: Dataset) -> list[Notice]:
    scored = data.y[assignments.any(axis=0)]
    absent = [repr(label) for code, label in enumerate(data.classes) if code not in scored]
    if not (absent and len(scored)):
        return []
    message = (
        f"No held-out row is of class {listed(absent)}, so the estimate says nothing about such "
        "rows. Use folds, or hold out more."
    )
    return [Notice("few_rows_in_class", message)]


def _kept(settings: Settings, data: Dataset) -> tuple[str, ...]:
    layout = data.table.layout
    columns = {name_key(name): name for name in layout.columns} if settings.keep else {}
    for name in settings.keep:
        if name_key(name) not in columns:
            raise unknown("feature to keep named", name, layout.columns)
        if columns[name_key(name)] in layout.text:
            raise AutoMLError(
                f"--keep cannot take the text column {name!r}, whose terms are the features. To "
                "keep every term, use --strategy all."
            )
    return tuple(sorted({columns[name_key(name)] for name in settings.keep}))


def _stop_words(settings: Settings) -> tuple[str, ...]:
    if settings.stop_words == ("english",):
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

        return tuple(sorted(ENGLISH_STOP_WORDS))
    return tuple(sorted({name_key(word) for word in settings.stop_words}))


def _positive(settings: Settings, data: Dataset) -> str | None:
    if settings.positive is None:
        return max(data.classes, key=_label_order) if len(data.classes) == 2 else None
    if len(data.classes) != 2:
        raise AutoMLError("--positive needs a target with exactly two classes. Leave it out.")
    if settings.positive not in data.classes:
        raise unknown("class", settings.positive, data.classes)
    return settings.positive


def _label_order(label: str) -> tuple[bool, float, str]:
    """The later of two labels is the positive one: +1, 10, true, Yes, malignant."""
    number = float(label) if re.fullmatch(r"[+-]?\d+(\.\d*)?", label) else math.inf
    return label.endswith("+"), number, name_key(label)


def _timed(plan: Plan, data: Dataset, asked: Settings, jobs: int) -> Plan:
    """Times a short pilot search, of which nothing but the clock is used."""
    assert asked.time_limit is not None
    fewest = max(len(plan.space.contenders), 1)
    start = perf_counter()
    with single_threaded():
        tune(data, plan.space, replace(plan.settings, trials=2 * fewest), plan.seed(FINAL))
    pilot = perf_counter() - start
    per_trial = pilot / (2 * fewest) * math.ceil(len(plan.folds) / jobs)
    affordable = int((asked.time_limit - pilot) / per_trial)
    trials = max(min(affordable, asked.trials or MOST_TIMED_TRIALS), fewest)
    message = f"--time-limit {asked.time_limit:g} became --trials {trials}, which repeats this run."
    if affordable < fewest:
        message += " Even that will take longer: use a smaller --outer or fewer models."
    notices = (*plan.notices, Notice("time_limit", message))
    return replace(plan, settings=replace(plan.settings, trials=trials), notices=notices)
