"""Sixty patients in families, with a grade and a time to death, and a quick classifier."""

import json

import numpy as np
import pandas as pd

from automl_core import AutoClassifier
from censored import censored_frame

TABLE = censored_frame(60).rename(index="patient {}".format).rename(columns={"age": "<b>age"})
X = TABLE[["size", "<b>age", "noise", "site"]]
y = pd.Series(np.where(X["size"] + X["noise"] / 2 > 0, 10, 2), X.index, name="grade")
FAMILY = pd.Series(np.arange(60) // 3, X.index, name="family")
QUICK = {"outer": "1x3", "inner": 2, "trials": 1, "strategies": "all"}


def classifier(**options):
    return AutoClassifier(**QUICK | {"models": "l2_logistic"} | options)


def printed(result):
    return json.loads(result.stdout)
