"""The plugin contracts, as checks that an author can run.

Each check returns nothing, or raises an `AutoMLError` that names the first rule broken.
"""

from collections.abc import Callable, Mapping
from typing import Any

from automl_core.core.problems import AutoMLError, unknown
from automl_core.plugin.conformance.metrics import check_metric
from automl_core.plugin.conformance.models import check_model
from automl_core.plugin.conformance.samplers import check_sampler
from automl_core.plugin.conformance.scorers import check_scorer
from automl_core.plugin.conformance.splitters import check_splitter
from automl_core.plugin.conformance.strategies import check_strategy
from automl_core.plugin.conformance.transformers import check_transformer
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
    names = [record.name for record in registry.records.values()]
    if name not in names:
        missing = unknown("plugin named", name, names)
        raise AutoMLError(" ".join([str(missing), *(p.message for p in registry.problems)]))
    for record in registry.records.values():
        if record.name == name:
            _CHECKS[record.kind](record)
