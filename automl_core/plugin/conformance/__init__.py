"""The plugin contracts, as checks that an author can run.

Each check returns nothing, or raises an `AutoMLError` that names the first rule broken.
"""

from collections.abc import Callable, Mapping
from typing import Any

from automl_core.plugin.conformance.learners import check_model, check_scorer, check_transformer
from automl_core.plugin.conformance.procedures import (
    check_metric,
    check_sampler,
    check_splitter,
    check_strategy,
)
from automl_core.plugin.registry import Registry

__all__ = [
    "check_metric",
    "check_model",
    "check_named",
    "check_sampler",
    "check_scorer",
    "check_splitter",
    "check_strategy",
    "check_transformer",
]

_CHECKS: Mapping[str, Callable[[Any], None]] = {
    "model": check_model,
    "transformer": check_transformer,
    "sampler": check_sampler,
    "scorer": check_scorer,
    "strategy": check_strategy,
    "metric": check_metric,
    "splitter": check_splitter,
}


def check_named(registry: Registry, name: str) -> None:
    """Checks every record of this name."""
    records = registry.records.values()
    if not (named := [record for record in records if record.name == name]):
        raise registry.unknown("plugin named", name, (record.name for record in records))
    for record in named:
        _CHECKS[record.kind](record)
