"""Coverage of 90% intervals and sets for one row, each beside the plain conformal method.

    python benchmarks/prediction_intervals.py FOLDER [--only TABLE ...] [--rows N ...] [--outer 1x5]

A run gets a sample of each table, and the other rows are the truth. For a regression, split
conformal runs the same search on three quarters of the sample, and takes one margin from the rest.
For classes, the plain sets take one quantile from all of the run's held-out rows.
"""

import argparse
import logging
import math
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core import AutoClassifier, AutoRegressor
from common import Entry, entries

LEVEL = 0.9


def split(entry: Entry, rows: int) -> tuple[pd.DataFrame, pd.Series, np.ndarray, np.ndarray]:
    X, y, _ = entry.load()
    distinct = np.flatnonzero(~X.duplicated())
    train, test = np.split(np.random.default_rng(rows).permutation(distinct), [rows])
    return X, y, train, test


def intervals(entry: Entry, rows: int, outer: str) -> dict[str, dict[str, float]]:
    """Each method's coverage, over all and in its worst fifth of the predictions, and its width."""
    X, y, train, test = split(entry, rows)
    model = AutoRegressor(outer=outer).fit(X.iloc[train], y.iloc[train])
    ours = model.predict_interval(X.iloc[test], LEVEL)
    fit, rest = np.split(train, [rows * 3 // 4])
    model = AutoRegressor(outer=None).fit(X.iloc[fit], y.iloc[fit])
    errors = np.sort(np.abs(y.iloc[rest] - model.predict(X.iloc[rest])))
    margin, middle = errors[math.ceil((len(rest) + 1) * LEVEL) - 1], model.predict(X.iloc[test])
    plain = ours.assign(prediction=middle, low=middle - margin, high=middle + margin)

    def summary(found: pd.DataFrame) -> dict[str, float]:
        covered = y.iloc[test].between(found["low"], found["high"])
        fifths = covered.groupby(pd.qcut(found["prediction"].rank(method="first"), 5, False)).mean()
        width = (found["high"] - found["low"]).mean()
        return {"covered": covered.mean(), "worst fifth": fifths.min(), "width": width}

    return {"ours": summary(ours), "plain": summary(plain)}


def sets(entry: Entry, rows: int, outer: str) -> dict[str, dict[str, float]]:
    """Each method's coverage, over all and of the rarest class, and the mean size of its sets."""
    X, y, train, test = split(entry, rows)
    model = AutoClassifier(outer=outer).fit(X.iloc[train], y.iloc[train])
    found, classes = model.predict_interval(X.iloc[test], LEVEL), model.classes_
    ours = np.array([[label in labels for label in classes] for labels in found["set"]])
    right = [row[f"p_{row['actual']}"] for _, row in model.held_out_.iterrows()]
    probabilities = model.predict_proba(X.iloc[test])
    least = np.quantile(right, 1 - LEVEL * (rows + 1) / rows, method="lower")
    plain = probabilities >= np.minimum(least, probabilities.max(axis=1, keepdims=True))
    truth = y.iloc[test].to_numpy()[:, None] == classes
    rarest = truth[:, truth.sum(axis=0).argmin()]

    def summary(inside: np.ndarray) -> dict[str, float]:
        covered, size = (inside & truth).any(axis=1), inside.sum(axis=1).mean()
        return {"covered": covered.mean(), "rarest class": covered[rarest].mean(), "size": size}

    return {"ours": summary(ours), "plain": summary(plain)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 600])
    parser.add_argument("--outer", default="1x5")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for entry in entries(options.folder, options.only):
        measure = intervals if entry.regression else sets
        runs = {rows: pd.DataFrame(measure(entry, rows, options.outer)).T for rows in options.rows}
        runs["mean"] = sum(runs.values()) / len(runs)
        print(entry.name, pd.concat(runs).round(3).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
