"""Held-out error with default options, beside the figures that TabArena and PMLBmini published.

    python benchmarks/arena.py FOLDER [--seeds 3] [--only TABLE ...] [--revision REVISION]

FOLDER holds one benchmark's tables, each with a column `target`, and its published.csv. TabArena's
tables mark their test rows in `held_out`, and the error is 1 − AUC for two classes, log loss for
more, and RMSE for regression. PMLBmini's have three unshuffled stratified folds, and the figure is
the mean AUC. Rows are taken as independent, as the peers took them.
"""

import argparse
import inspect
import logging
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import StratifiedKFold

from automl_core import AutoClassifier, AutoRegressor
from common import checkout, cpu_seconds


def independent_rows() -> dict[str, object]:
    """Return the option that groups no rows, unless the revision measured never grouped them."""
    offered = "independent" in inspect.signature(AutoClassifier).parameters
    return {"independent": True} if offered else {}


def held_out_error(frame: pd.DataFrame, held_out: np.ndarray, task: str, seed: int) -> float:
    X, y = frame.drop(columns="target"), frame["target"]
    estimator = AutoRegressor if task == "regression" else AutoClassifier
    model = estimator(outer=None, random_state=seed, **independent_rows())
    model.fit(X[~held_out], y[~held_out])
    X, y = X[held_out], y[held_out]
    if task == "regression":
        return root_mean_squared_error(y, model.predict(X))
    if task == "binary":
        return 1 - roc_auc_score(y == model.classes_[1], model.predict_proba(X)[:, 1])
    return log_loss(y, model.predict_proba(X), labels=model.classes_)


def arena_error(frame: pd.DataFrame, task: str, seed: int) -> float:
    held_out = frame["held_out"].to_numpy(bool)
    return held_out_error(frame.drop(columns="held_out"), held_out, task, seed)


def mean_auc(frame: pd.DataFrame, seed: int) -> float:
    folds = StratifiedKFold(3).split(frame, frame["target"])
    masks = [np.isin(np.arange(len(frame)), test) for _, test in folds]
    return 1 - np.mean([held_out_error(frame, mask, "binary", seed) for mask in masks])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--revision", help="measure this git revision of the project")
    options = parser.parse_args()
    if options.revision:
        command = [sys.executable, *sys.argv, "--revision", ""]
        sys.exit(subprocess.run(command, env=checkout(options.revision)).returncode)
    logging.disable(logging.WARNING)
    AutoRegressor(outer=None).fit(np.eye(20), np.arange(20.0))  # pays for the imports
    published = pd.read_csv(options.folder / "published.csv", index_col=0)
    # In parity5 the other folds hold the opposite of the answer, so an AUC says nothing there.
    published = published.loc[options.only or published.index.drop("parity5", errors="ignore")]
    tasks = published.pop("task") if "task" in published else None

    ours = pd.Series(np.nan, published.index)
    for name in published.index:
        frame = pd.read_csv(options.folder / f"{name}.csv", keep_default_na=False, na_values=[""])
        measure = partial(mean_auc, frame)
        if tasks is not None:
            measure = partial(arena_error, frame, tasks[name])
        seconds, values = np.transpose(
            [cpu_seconds(partial(measure, seed)) for seed in range(options.seeds)]
        )
        ours[name] = values.mean()
        print(f"{name:40}{ours[name]:10.4g}{seconds.mean():8.1f} CPU s", flush=True)

    if tasks is None:
        print("\nMean AUC")
        summary = published.assign(ours=ours).mean()
    else:
        print("\nOur error over each peer's, as a geometric mean")
        summary = np.exp(np.log(published.rdiv(ours, axis=0)).mean())
    print(summary.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
