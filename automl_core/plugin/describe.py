"""What each registered plugin offers, in plain values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from optuna.distributions import CategoricalDistribution

from automl_core.plugin import FeatureScorer, Metric, SearchStrategy
from automl_core.plugin.contracts import Buildable, Learner, Record
from automl_core.plugin.hookspecs import HOOKS
from automl_core.plugin.ranges import ends, middle
from automl_core.plugin.registry import Registry, key_of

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
    return [
        PluginListing(
            record.name,
            record.kind,
            registry.origins[key_of(record)],
            record.summary,
            bool(record.default),
            tuple(record.tasks) if isinstance(record, Learner | Metric) else (),
            _parameters(record) if isinstance(record, Learner) else {},
            tuple(_abilities(record)),
        )
        for kind in HOOKS.values()
        for record in registry.of_kind(kind).values()
    ]


def _parameters(record: Learner) -> dict[str, str]:
    found = {name: repr(value) for name, value in record.options.items()}
    for name, d in record.ranges.items():
        if isinstance(d, CategoricalDistribution):
            found[name] = " | ".join(map(str, d.choices))
        else:
            found[name] = " to ".join(f"{end:g}" for end in ends(d))
    return found


def _abilities(record: Record) -> Iterator[str]:
    declared = {
        "sparse": isinstance(record, Learner) and record.sparse,
        "weights": isinstance(record, Learner) and record.weighted,
        "conditional": (isinstance(record, FeatureScorer) and record.conditional)
        or (isinstance(record, SearchStrategy) and record.scorer == "conditional"),
    }
    yield from (name for name, has in declared.items() if has)
    if isinstance(record, Buildable):
        params = {**record.options, **{name: middle(d) for name, d in record.ranges.items()}}
        try:
            estimator = record.builder(record.tasks[0])(params)
        except Exception:  # one broken plugin must not hide the rest; `plugins check` says why
            yield "fails to build"
        else:
            yield from (name for method, name in _ABILITIES.items() if hasattr(estimator, method))
