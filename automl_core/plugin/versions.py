"""The versions of the libraries on which a search's result depends."""

import platform
from functools import cache
from importlib.metadata import version

from automl_core.plugin.registry import DISTRIBUTION

LIBRARIES = (DISTRIBUTION, "numpy", "scipy", "scikit-learn", "optuna", "pluggy")


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
