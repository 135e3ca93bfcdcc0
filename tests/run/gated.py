"""A plugin that stops a search part-way, for as long as a file named "gate" exists."""

import os
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB

from automl_core.plugin import Model, hookimpl

FREE_FITS = 9  # the rehearsal, a process's first two searches, and part of its third


def build(params):
    gate = Path("gate")
    if gate.exists():
        with open(f"fits-{os.getpid()}", "ab") as tally:  # a worker keeps no module between tasks
            tally.write(b".")
            if tally.tell() > FREE_FITS:
                Path(f"waiting-{os.getpid()}").touch()
                while gate.exists():
                    time.sleep(0.05)
    return GaussianNB()


@hookimpl
def automl_models():
    return [Model(name="gated", build=build)]
