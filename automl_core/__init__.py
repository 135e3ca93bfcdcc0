"""From a table to a model, an honest estimate of its error, and a database of every trial.

These names and those of `automl_core.plugin` are the public API. Other modules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from automl_core.core.problems import AutoMLError

if TYPE_CHECKING:
    from automl_core.estimators import (
        AutoClassifier,
        AutoRegressor,
        AutoSurvival,
        compare,
        load_model,
        load_run,
    )
    from automl_core.plugin.conformance import (
        check_metric,
        check_model,
        check_sampler,
        check_scorer,
        check_splitter,
        check_strategy,
        check_transformer,
    )

__all__ = [
    "AutoClassifier",
    "AutoMLError",
    "AutoRegressor",
    "AutoSurvival",
    "check_metric",
    "check_model",
    "check_sampler",
    "check_scorer",
    "check_splitter",
    "check_strategy",
    "check_transformer",
    "compare",
    "load_model",
    "load_run",
]


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line starts without NumPy or scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "plugin.conformance" if name.startswith("check_") else "estimators"
    return getattr(import_module(f"{__name__}.{home}"), name)
