"""From a table to a model, an honest estimate of its error, and a database of every trial.

These names and those of `automl_core.plugin` are the public API. Other modules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from automl_core.core.problems import AutoMLError

if TYPE_CHECKING:
    from automl_core.estimators import AutoClassifier, AutoRegressor, AutoSurvival, load_model
    from automl_core.plugin.conformance.metrics import check_metric
    from automl_core.plugin.conformance.models import check_model
    from automl_core.plugin.conformance.scorers import check_scorer
    from automl_core.plugin.conformance.splitters import check_splitter
    from automl_core.plugin.conformance.strategies import check_strategy

__all__ = [
    "AutoClassifier",
    "AutoMLError",
    "AutoRegressor",
    "AutoSurvival",
    "check_metric",
    "check_model",
    "check_scorer",
    "check_splitter",
    "check_strategy",
    "load_model",
]

# Imported on first use, so that the command line starts without NumPy or scikit-learn.
_HOMES = {
    "AutoClassifier": "estimators",
    "AutoRegressor": "estimators",
    "AutoSurvival": "estimators",
    "check_metric": "plugin.conformance",
    "check_splitter": "plugin.conformance",
    "check_model": "plugin.conformance",
    "check_scorer": "plugin.conformance",
    "check_strategy": "plugin.conformance",
    "load_model": "estimators",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
