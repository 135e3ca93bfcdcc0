"""Picks a run's plugins, and checks them against the table and each other before any work."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.core.records import Params, Value
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.model.predictor import Member
from automl_core.plugin import FeatureScorer, Model, Sampler, SearchStrategy, Splitter, Transformer
from automl_core.plugin.calls import FAILURES, cause
from automl_core.plugin.contracts import Buildable, Plugin, Shape
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import reloaded
from automl_core.search.fitter import Cache, Fitter
from automl_core.search.space import Space
from automl_core.search.threads import single_threaded
from automl_core.stats.scoring import Scoring

R = TypeVar("R", Model, Transformer, FeatureScorer, SearchStrategy, Sampler, Splitter)

PROBED_ROWS = 60


def pick(kind: type[R], names: Sequence[str], shape: Shape, registry: Registry) -> dict[str, R]:
    """The named records, or else the defaults, in the registry's order and not the user's."""
    for name in names:
        _check_suits(registry.find(kind, name), shape)
    offered = registry.of_kind(kind).items()
    if names:
        return {name: record for name, record in offered if name in names}
    return {n: each for n, each in offered if not each.unsuitable(shape) and each.is_default(shape)}


def _check_suits(record: Plugin, shape: Shape) -> None:
    if reason := record.unsuitable(shape):
        raise AutoMLError(
            f"The {record.kind} {record.name!r} does not suit this table: {reason}. Leave it out.",
            remedy("To list the others", command="plugins"),
        )


def pick_space(
    settings: Settings, shape: Shape, scoring: Scoring, splitter: Splitter, registry: Registry
) -> Space:
    baselines = {n: m for n, m in registry.models.items() if m.baseline and not m.unsuitable(shape)}
    named = [name for name in settings.preprocess if name != NO_PREPROCESSING]
    only_none = settings.preprocess and not named
    samplers = pick(Sampler, [settings.sampler] if settings.sampler else [], shape, registry)
    space = Space(
        settings,
        shape,
        scoring,
        next(iter(samplers.values())),
        splitter,
        models=baselines | pick(Model, settings.models, shape, registry),
        transformers={} if only_none else pick(Transformer, named, shape, registry),
        scorers=pick(FeatureScorer, settings.scorers, shape, registry),
        strategies=pick(SearchStrategy, settings.strategies, shape, registry),
    )
    space = space.without(_unusable_strategies(space, registry))
    space = space.without(_unpaired(space, registry))
    for name, params in settings.params.items():
        _check_params(name, params, space)
    return space


def _unusable_strategies(space: Space, registry: Registry) -> set[str]:
    """Those that do not suit `max_features`, the models or the transformers."""
    settings, unscored = space.settings, set(space.unscored)
    selecting = space.strategies.keys() - unscored
    limited = space.shape.features > (settings.max_features or math.inf)
    if limited and (named := unscored.intersection(settings.strategies)):
        raise AutoMLError(
            f"The strategy {min(named)!r} cannot keep to a limit of {settings.max_features} "
            "features.",
            remedy("For one that can", strategies=registry.strategy_needing("any")),
        )
    prespecified = {space.models[name].prespecified for name in space.contenders}
    must_select = limited or not unscored
    asked_to_select = selecting.intersection(settings.strategies) or settings.scorers
    if (True in prespecified and must_select) or (prespecified == {True} and asked_to_select):
        raise AutoMLError(
            "A prespecified model fits every column. Drop those that it should not have, or "
            "choose a model that selects.",
            option="models",
        )
    if limited:
        return unscored
    asked = settings.strategies or settings.scorers or settings.max_features
    subsets = asked or all(each.subsets for each in space.transformers.values())
    return selecting if prespecified == {True} or not subsets else set()


def _unpaired(space: Space, registry: Registry) -> set[str]:
    """The strategies and scorers that lack a partner. One that the user named is refused."""
    used = {name for pair in space.selections for name in pair}.union(space.unscored)
    for name in space.settings.strategies:
        if name not in used:
            strategy = registry.strategies[name]
            able = [n for n, scorer in registry.scorers.items() if strategy.accepts(scorer)]
            raise AutoMLError(
                f"The strategy {name!r} cannot work with {', '.join(space.scorers) or 'no scorer'}"
                f": it needs a {strategy.scorer} scorer. Add one of: {', '.join(able)}.",
                option="scorers",
            )
    for name in space.settings.scorers:
        if name not in used:
            raise AutoMLError(
                f"The scorer {name!r} is of no use to {', '.join(space.strategies)}. Leave it out, "
                "or add a strategy that can use it."
            )
    return {*space.scorers, *space.strategies} - used


def _check_params(name: str, params: Params, space: Space) -> None:
    if name not in space.learners:
        raise AutoMLError(
            f"{name!r} is not a model, transformer or scorer of this search. Add it to them, or "
            f"choose from: {', '.join(space.learners)}.",
            option="params",
        )
    record = space.learners[name]
    ranges, path = record.ranges, record.path if isinstance(record, Model) else None
    for key, value in params.items():
        choices = getattr(ranges.get(key), "choices", None)
        number = value if isinstance(value, int | float) and math.isfinite(value) else None
        if key not in record.options and key not in ranges:
            raise unknown(f"parameter of {name} named", key, [*record.options, *ranges])
        if choices and value not in choices:
            allowed = f"one of {choices}"
        elif not isinstance(value, Value):
            allowed = "one number, string or truth value"
        elif path and key == path.name and (number is None or number <= 0):
            allowed = "a positive number"
        elif key in ranges and not choices and number is None:
            allowed = "a number"
        else:
            continue
        raise AutoMLError(f"{name}.{key} must be {allowed}, not {value!r}.", option="params")


def probe(
    data: Dataset, space: Space, registry: Registry, stored: bool
) -> tuple[Space, list[Problem]]:
    """The space with its linear models marked, by one small fit of each model and transformer.

    A plugin that a run could not store is refused. One that is merely installed is left out with a
    note, so that it cannot stop other work. One that fails to fit is left for its trials to report.
    """
    candidates = {name: space.start(name) for name in space.contenders}
    for start in space.starts[:1]:
        candidates |= {name: space.preprocessed(start, name, {}) for name in space.transformers}
    named, linear, failures = {*space.settings.models, *space.settings.preprocess}, set(), {}
    with single_threaded():
        fitter = Fitter(_few_rows(data, space), space, 0, Cache())
        for name, candidate in candidates.items():
            steps = space.steps(candidate)
            try:
                member = fitter.fit_to_all_features(steps[len(steps) // 2], name in space.models)
            except FAILURES:
                continue
            if stored and (failure := _storage_failure(member, space)):
                if name in named or name not in registry.installed:
                    raise AutoMLError(failure)
                failures[name] = Problem.note("broken_plugin", f"{failure} It was left out.")
            elif member.linear:
                linear.add(name)
    return replace(space.without(failures), linear=frozenset(linear)), list(failures.values())


def _few_rows(data: Dataset, space: Space) -> Dataset:
    """Some of each class."""
    strata, rows = space.task.strata(data.y), np.random.default_rng(0).permutation(len(data))
    kinds = [rows] if strata is None else [rows[strata[rows] == s] for s in np.unique(strata)]
    each = max(PROBED_ROWS // len(kinds), 3)
    return data.take(np.sort(np.concatenate([kind[:each] for kind in kinds])))


def _storage_failure(member: Member, space: Space) -> str | None:
    """Why the member's transformer or, if it has none, its estimator cannot be stored."""
    record: Buildable = space.models[member.model]
    fitted, params = member.estimator, member.params
    if step := member.preprocessor:
        record, fitted, params = space.transformers[step.name], step.transformer, step.params
    try:
        reloaded(record, space.task.name, params, fitted)
    except FAILURES as error:
        advice = "" if isinstance(error, AutoMLError) else " Give its estimator `dump` and `load`."
        return (
            f"The {record.kind} {record.name!r} cannot be stored and opened again, so a run that "
            f"it won could not predict. {cause(error)}{advice}"
        )
    return None
