"""Picks a run's plugins, and checks them against the table and each other before any work."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from optuna.distributions import (
    FloatDistribution,
    IntDistribution,
)

from automl_core.core.problems import AutoMLError, remedy, unknown
from automl_core.core.records import Params, Value
from automl_core.core.settings import Settings
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.plugin.contracts import (
    Buildable,
    FeatureScorer,
    Model,
    Sampler,
    SearchStrategy,
    Shape,
    Splitter,
    Transformer,
)
from automl_core.plugin.registry import Registry
from automl_core.search.space import Space
from automl_core.stats.metrics import Metric
from automl_core.stats.scoring import Scoring
from automl_core.tasks import Task

R = TypeVar("R", Model, Transformer, FeatureScorer, SearchStrategy, Sampler, Splitter)


def pick_space(settings: Settings, shape: Shape, task: Task, registry: Registry) -> Space:
    """The plugins that the user named or, of each kind with none named, the defaults."""
    scoring = Scoring.choose(task, settings, registry.of_kind(Metric), shape.weighted)
    baselines = {n: m for n, m in registry.models.items() if m.baseline and not m.unsuitable(shape)}
    models = baselines | _pick(Model, settings.models, shape, registry)
    named = [name for name in settings.preprocess if name != NO_PREPROCESSING]
    only_none = settings.preprocess and not named
    transformers = {} if only_none else _pick(Transformer, named, shape, registry)
    optional = NO_PREPROCESSING in settings.preprocess or not named
    sampler, *_ = _pick(Sampler, [*filter(None, [settings.sampler])], shape, registry).values()
    splitter, *_ = _pick(Splitter, (), shape, registry).values()
    space = Space(
        models=models,
        transformers=transformers,
        preprocess=(*[NO_PREPROCESSING] * optional, *transformers),
        scorers=_pick(FeatureScorer, settings.scorers, shape, registry),
        strategies=_pick(SearchStrategy, settings.strategies, shape, registry),
        fixed={},
        sampler=sampler,
        scoring=scoring,
        splitter=splitter,
        shape=shape,
        max_features=settings.max_features,
        prevalence=settings.prevalence,
    )
    space = _paired(replace(space, strategies=_usable(space, settings)), settings, registry)
    fixed = {name: _checked(name, each, space.learners) for name, each in settings.params.items()}
    return replace(space, fixed=fixed)


def _pick(kind: type[R], names: Sequence[str], shape: Shape, registry: Registry) -> dict[str, R]:
    """In the registry's order, so that the order of the flags changes nothing."""
    for name in names:
        if reason := registry.find(kind, name).unsuitable(shape):
            raise AutoMLError(
                f"The {kind.kind} {name!r} does not suit this table: {reason}. Leave it out.",
                remedy("To list the others", command="plugins"),
            )
    return {
        name: record
        for name, record in registry.of_kind(kind).items()
        if (name in names if names else not record.unsuitable(shape) and record.is_default(shape))
    }


def _usable(space: Space, settings: Settings) -> Mapping[str, SearchStrategy]:
    """The strategies that suit `max_features`, the models and the transformers."""
    whole = {name: each for name, each in space.strategies.items() if each.scorer == "none"}
    selecting = {name: each for name, each in space.strategies.items() if name not in whole}
    if space.shape.features > (settings.max_features or math.inf):
        for name in whole.keys() & settings.strategies:
            raise AutoMLError(
                f"The strategy {name!r} cannot keep to a limit of {settings.max_features} "
                f"features.",
                remedy("For one that can", strategies="top_k"),
            )
        whole = {}
    prespecified = [space.models[name].prespecified for name in space.contenders]
    only_prespecified = any(prespecified) and all(prespecified)
    named = selecting.keys() & settings.strategies or settings.scorers
    if (any(prespecified) and not whole) or (only_prespecified and named):
        raise AutoMLError(
            "A prespecified model fits every column. Drop those that it should not have, or "
            "choose a model that selects.",
            option="models",
        )
    asked = settings.strategies or settings.scorers or settings.max_features
    subsets = asked or all(each.subsets for each in space.transformers.values())
    if only_prespecified or not subsets:
        return whole
    return space.strategies if whole else selecting


def _paired(space: Space, settings: Settings, registry: Registry) -> Space:
    """The space without the strategies and scorers that lack a partner. A named one is refused."""
    scorers, strategies = space.scorers, space.strategies
    used = {name for each in space.selections for name in (each.strategy, each.scorer)}
    for name in settings.strategies:
        if name not in used:
            strategy = registry.strategies[name]
            able = [n for n, scorer in registry.scorers.items() if strategy.accepts(scorer)]
            raise AutoMLError(
                f"The strategy {name!r} cannot work with {', '.join(scorers) or 'no scorer'}: "
                f"it needs a {strategy.scorer} scorer. Add one of: {', '.join(able)}.",
                option="scorers",
            )
    for name in settings.scorers:
        if name not in used:
            raise AutoMLError(
                f"The scorer {name!r} is of no use to {', '.join(strategies)}. Leave it out, "
                f"or add a strategy that can use it."
            )
    return replace(
        space,
        scorers={name: scorer for name, scorer in scorers.items() if name in used},
        strategies={name: strategy for name, strategy in strategies.items() if name in used},
    )


def _checked(
    name: str, params: Params, records: Mapping[str, Model | Transformer | FeatureScorer]
) -> Params:
    if name not in records:
        raise AutoMLError(
            f"{name!r} is not a model, transformer or scorer of this search. Add it to them, or "
            f"choose from: {', '.join(records)}.",
            option="params",
        )
    record = records[name]
    space = dict(record.space) if isinstance(record, Buildable) else {}
    path = record.path.name if isinstance(record, Model) and record.path else None
    known = [*record.options, *space, *filter(None, [path])]
    for key, value in params.items():
        if key not in known:
            raise unknown(f"parameter of {name} named", key, known)
        choices = getattr(space.get(key), "choices", None)
        if not isinstance(value, Value) or (choices and value not in choices):
            allowed = f"one of {choices}" if choices else "one number, string or truth value"
            raise AutoMLError(f"{name}.{key} must be {allowed}, not {value!r}.", option="params")
        number = isinstance(value, int | float) and math.isfinite(value)
        if key == path and not (number and float(value or 0) > 0):
            raise AutoMLError(
                f"{name}.{key} must be a positive number, not {value!r}.", option="params"
            )
        if isinstance(space.get(key), FloatDistribution | IntDistribution) and not number:
            raise AutoMLError(f"{name}.{key} must be a number, not {value!r}.", option="params")
    return dict(params)
