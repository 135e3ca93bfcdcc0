"""Survival runs beside scikit-survival: concordance on real studies, and speed.

    python benchmarks/survival.py FOLDER

FOLDER holds gbsg.csv, pbc.csv, rotterdam.csv and veteran.csv from R's survival package, each with
the columns `time` and `event`. Times are CPU seconds on one core.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

from automl_core import AutoSurvival
from automl_core.core.arrays import outcomes
from automl_plugins.linear.cox import PartialLikelihood
from automl_plugins.linear.l1 import l1_path
from common import AUTOML, PATIENTS, cpu_seconds, measure

STUDIES = ("gbsg", "pbc", "rotterdam", "veteran")


def contenders() -> dict[str, object]:
    def encoded(model: object) -> object:
        levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        words = make_column_selector(dtype_exclude="number")
        columns = make_column_transformer((levels, words), remainder=SimpleImputer())
        return make_pipeline(columns, StandardScaler(), model)

    return {
        "automl": AutoSurvival(outer=None),
        "cox": encoded(CoxPHSurvivalAnalysis(alpha=1)),
        "forest": encoded(RandomSurvivalForest(100, min_samples_leaf=15, random_state=0)),
    }


def concordances(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    X, X_new = (rows.drop(columns=["time", "event"]) for rows in (train, test))
    y, found = outcomes(train.event, train.time), {}
    for name, model in contenders().items():
        risks = model.fit(X, y).predict(X_new)
        found[name] = concordance_index_censored(test.event == 1, test.time, risks)[0]
    return found


def accuracy(folder: Path) -> None:
    tables, means = {name: pd.read_csv(folder / f"{name}.csv") for name in STUDIES}, {}
    for name, table in tables.items():
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(table, table.event)
        found = [concordances(table.iloc[train], table.iloc[test]) for train, test in folds]
        means[name] = pd.DataFrame(found).mean()
    results = pd.DataFrame(means).T
    results.loc["mean"] = results.mean()
    results.loc["rotterdam to gbsg"] = concordances(tables["rotterdam"], tables["gbsg"])
    print(results.round(4).to_string())


def path_speed(rows: int, columns: int, lambdas: tuple[float, ...]) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    times, ends = rng.exponential(np.exp(-X[:, :10].sum(axis=1) / 2)), rng.exponential(2, rows)
    y = outcomes(times <= ends, np.minimum(times, ends))
    coxnet = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=np.array(lambdas))
    ours, theirs = (
        min((cpu_seconds(work) for _ in range(3)), key=lambda found: found[0])
        for work in (
            lambda: list(l1_path(X, PartialLikelihood(y), lambdas)),
            lambda: coxnet.fit(X, y),
        )
    )
    reached = coxnet.coef_.shape[1]
    gap = np.abs(np.hstack(ours[1])[1:, :reached] - coxnet.coef_).max()
    print(
        f"{rows:,} × {columns:,}: automl {ours[0]:.3f} s for {len(lambdas)} values, Coxnet "
        f"{theirs[0]:.3f} s for {reached}; coefficients differ by at most {gap:.4f}"
    )


def run_speed(folder: Path) -> None:
    gbsg = folder.resolve() / "gbsg.csv"
    patients = measure(AUTOML, "search", PATIENTS, "--target", "diagnosis", "--jobs", 1).cpu
    own = measure(AUTOML, "search", gbsg, "--target", "time", "--event", "event", "--jobs", 1).cpu
    print(f"A default run: gbsg {own:.1f} s, the example patients {patients:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    logging.disable(logging.WARNING)
    accuracy(folder)
    grid = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3)
    for rows, columns, count in ((700, 10, 8), (5000, 200, 8), (300, 2000, 4), (100, 20_000, 3)):
        path_speed(rows, columns, grid[:count])
    run_speed(folder)


if __name__ == "__main__":
    main()
