"""Small tables, and quick fits of the estimators to them."""

import numpy as np

from automl_core import AutoClassifier, AutoRegressor

QUICK = {"trials": 3, "outer": "1x3", "inner": 2, "blend": 1}
LINEAR = {"models": ("l2_logistic",), "scorers": ("f_test",), "strategies": ("all", "top_k")}


def signal(rows=60, columns=5, classes=2, shift=2.0, seed=0):
    """X and y. Only the first column tells of y; with no classes, y is a number."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes if classes else rng.normal(size=rows)
    X = rng.normal(size=(rows, columns))
    X[:, 0] += shift * y
    return X, y


def fit(X, y, **options):
    """Whole numbers in y are classes."""
    kind = AutoClassifier if y.dtype.kind == "i" else AutoRegressor
    return kind(**QUICK | options).fit(X, y)


def failures(model):
    return set(model.trials_["failure"].dropna())


def winners(model):
    """The trial that won each search."""
    trials = model.trials_
    return trials[trials["winner"] == 1]
