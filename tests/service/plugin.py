"""A model that stalls a search, steered by files in the server's folder."""

import os
import time
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from automl_core.plugin import hookimpl

BUILT_IN = entry_points(group="automl")["builtin"].load().automl_models()
[MIXED] = [model for model in BUILT_IN if model.name == "mixed_nb"]

_HOARD = []


def build(params):
    """While a file named "gate" exists, only the first search, on all 60 rows, can end.

    While one named "greedy" exists, each fit takes as many bytes as that says, for good.
    """
    estimator = MIXED.build(params)
    fit = estimator.fit

    def stalling(X, y, *weights):
        if Path("greedy").exists():
            _HOARD.append(b"x" * int(Path("greedy").read_text()))
        if len(y) == 40 and Path("gate").exists():  # the training rows of one of three folds
            Path("stalled").write_text(str(os.getpid()))
            while Path("gate").exists():
                time.sleep(0.05)
        return fit(X, y, *weights)

    estimator.fit = stalling
    return estimator


@hookimpl
def automl_models():
    return [replace(MIXED, name="stalling", build=build, default=False)]
