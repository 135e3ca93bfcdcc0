"""Models that stall or crash a search. The server's folder holds the files that steer them."""

import os
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB

from automl_core.plugin import Model, hookimpl


class Stalling(GaussianNB):
    """While a file named "gate" exists, only the search on all 60 rows, the first, can end."""

    def fit(self, X, y):
        if len(y) == 40 and Path("gate").exists():
            Path("stalled").write_text(str(os.getpid()))
            while Path("gate").exists():
                time.sleep(0.05)
        return super().fit(X, y)


@hookimpl
def automl_models():
    return [Model(name="stalling", build=lambda params: Stalling())]
