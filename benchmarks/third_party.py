"""How near a third party's model gets, among the defaults, to what it reaches when searched alone.

    python benchmarks/third_party.py FOLDER --only TABLE ... [--seeds 5] [--rows 200]

Each model has two searched parameters, declares no starts and no cost, and is poor at the middle of
its space. The figures are its best inner Brier score or RMSE, over that of 40 trials alone.
"""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier

from automl_core import AutoClassifier, AutoRegressor
from automl_core.plugin import Model
from common import entries

REGRESSION = ("regression",)
MODELS = [
    Model(
        name="svr",
        build=lambda params: SVR(**params, max_iter=3000),
        space={
            "C": FloatDistribution(1e-4, 1e3, log=True),
            "gamma": FloatDistribution(1e-3, 1e3, log=True),
        },
        tasks=REGRESSION,
    ),
    Model(
        name="kernel_ridge",
        build=lambda params: KernelRidge(kernel="rbf", **params),
        space={
            "alpha": FloatDistribution(1e-4, 1e5, log=True),
            "gamma": FloatDistribution(1e-4, 1e3, log=True),
        },
        tasks=REGRESSION,
    ),
    Model(
        name="tree",
        build=lambda params: DecisionTreeClassifier(**params, random_state=0),
        space={
            "min_samples_leaf": FloatDistribution(0.01, 0.5),
            "ccp_alpha": FloatDistribution(0, 0.3),
        },
    ),
    Model(
        name="neighbours",
        build=lambda params: KNeighborsClassifier(**params, algorithm="brute"),
        space={"n_neighbors": IntDistribution(1, 150), "p": IntDistribution(1, 2)},
    ),
]


def scores(model: Model, X: pd.DataFrame, y: pd.Series, seed: int, **options: object) -> pd.Series:
    """Of the model's trials, in order."""
    estimator = AutoRegressor if model.tasks == REGRESSION else AutoClassifier
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "automl.db")
        estimator(plugins=[model], outer=None, db=path, random_state=seed, **options).fit(X, y)
        trials = pd.read_sql("SELECT * FROM trial_results", f"sqlite:///{path}")
    return trials[trials.model == model.name].sort_values("trial").inner_score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", required=True)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=200)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    print(f"{'table':16}{'model':14}{'middle':>8}{'mean':>8}{'worst':>8}{'trials':>8}")
    for entry in entries(options.folder, options.only):
        X, y, _ = entry.load()
        rows = np.random.default_rng(0).permutation(len(y))[: options.rows]
        X, y = X.iloc[rows], y.iloc[rows]
        for model in (each for each in MODELS if (each.tasks == REGRESSION) == entry.regression):
            found = []
            for seed in range(options.seeds):
                alone = scores(model, X, y, seed, models=model.name, trials=40).min()
                among = scores(model, X, y, seed)
                found.append([among.iloc[0] / alone, among.min() / alone, len(among)])
            (middle, mean, trials), worst = np.mean(found, axis=0), np.max(found, axis=0)[1]
            cells = f"{middle:8.2f}{mean:8.2f}{worst:8.2f}{trials:8.0f}"
            print(f"{entry.name:16}{model.name:14}{cells}", flush=True)


if __name__ == "__main__":
    main()
