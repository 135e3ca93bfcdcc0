"""What each registered plugin offers, in plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from automl_core.plugin.contracts import (
    Buildable,
    FeatureScorer,
    Model,
    Record,
    Sampler,
    SearchStrategy,
    Splitter,
)
from automl_core.plugin.ranges import middle
from automl_core.plugin.registry import HOOKS, Registry, key_of
from automl_core.stats.metrics import Metric

_ABILITIES = {"predict_path": "path", "contributions": "contributions", "dump": "json"}


@dataclass(frozen=True)
class PluginListing:
    name: str
    kind: str
    origin: str
    summary: str
    default: bool  # whether it can join a search without being named
    tasks: tuple[str, ...]
    space: Mapping[str, str]  # the parameters that a user can fix, with its range or default
    abilities: tuple[str, ...]


def describe_plugins(registry: Registry) -> list[PluginListing]:
    """Kind by kind, starting with the models."""
    records = [record for kind in HOOKS.values() for record in registry.of_kind(kind).values()]
    return [_describe(record, registry.origins[key_of(record)]) for record in records]


def _describe(record: Record, origin: str) -> PluginListing:
    plain = PluginListing(
        record.name, record.kind, origin, record.summary, bool(record.default), (), {}, ()
    )
    if isinstance(record, Metric):
        return replace(plain, tasks=tuple(record.tasks))
    if isinstance(record, Splitter | Sampler):
        return plain
    if isinstance(record, SearchStrategy):
        return replace(plain, abilities=("conditional",) if record.scorer == "conditional" else ())
    space = {name: repr(value) for name, value in record.options.items()}
    abilities = ["sparse"] * record.sparse + ["weights"] * record.weighted
    if isinstance(record, FeatureScorer):
        abilities += ["conditional"] if record.conditional else []
    else:
        space |= {name: _range(distribution) for name, distribution in record.space.items()}
        if isinstance(record, Model) and (path := record.path):
            space[path.name] = f"{min(path.values):.3g} to {max(path.values):.3g}"
        abilities += _estimator_abilities(record)
    return replace(plain, tasks=tuple(record.tasks), space=space, abilities=tuple(abilities))


def _estimator_abilities(model: Buildable) -> list[str]:
    params = {**model.options, **{name: middle(values) for name, values in model.space.items()}}
    if isinstance(model, Model) and model.path:
        params[model.path.name] = model.path.values[0]
    try:
        estimator = model.builder(model.tasks[0])(params)
    except Exception:  # one broken plugin must not hide the rest; `plugins check` says why
        return ["fails to build"]
    return [name for method, name in _ABILITIES.items() if hasattr(estimator, method)]


def _range(distribution: BaseDistribution) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return " | ".join(map(str, distribution.choices))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return f"{distribution.low:g} to {distribution.high:g}"
