"""The plugin contracts, as checks that an author can run.

Each check returns nothing, or raises an `AutoMLError` that names the first rule broken.
"""

from automl_core.errors import AutoMLError, unknown
from automl_core.plugin.conformance.models import check_model
from automl_core.plugin.conformance.scorers import check_scorer
from automl_core.plugin.conformance.strategies import check_strategy
from automl_core.plugin.contracts import FeatureScorer, Model
from automl_core.plugin.registry import Registry

__all__ = ["check_model", "check_named", "check_scorer", "check_strategy"]


def check_named(registry: Registry, name: str) -> None:
    """Checks the model, scorer or strategy of this name."""
    if name not in registry.records:
        missing = unknown("model, scorer or strategy", name, registry.records)
        raise AutoMLError(" ".join([str(missing), *(p.message for p in registry.problems)]))
    record = registry.records[name]
    if isinstance(record, Model):
        check_model(record)
    elif isinstance(record, FeatureScorer):
        check_scorer(record)
    else:
        check_strategy(record)
