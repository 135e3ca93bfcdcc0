"""Held-out error with default options, beside three peers on the same five folds.

    python benchmarks/accuracy.py FOLDER [--only TABLE ...]

FOLDER holds the tables, their manifest.csv, and the peers' errors in peers.csv.
"""

import argparse
import logging
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from arena import independent_rows
from automl_core import AutoClassifier, AutoRegressor
from common import Entry, cpu_seconds, entries

PEERS = ["tuned_l2", "random_forest", "flaml_5s"]


def pooled_error(entry: Entry) -> float:
    """Return the error, or RMSE, over all five folds' predictions."""
    X, y, groups = entry.load()
    kind = KFold if entry.regression else StratifiedGroupKFold if entry.group else StratifiedKFold
    estimator = AutoRegressor if entry.regression else AutoClassifier
    losses = []
    for train, test in kind(5, shuffle=True, random_state=0).split(X, y, groups):
        options = {} if entry.group else independent_rows()
        model = estimator(outer=None, text=entry.text or None, **options)
        model.fit(X.iloc[train], y.iloc[train], None if groups is None else groups.iloc[train])
        predicted, actual = model.predict(X.iloc[test]), y.iloc[test].to_numpy()
        losses += list((predicted - actual) ** 2 if entry.regression else predicted != actual)
    return float(np.sqrt(np.mean(losses)) if entry.regression else np.mean(losses))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The least populated class")  # from the peers' splitter
    peers = pd.read_csv(options.folder / "peers.csv", index_col="file")

    print(f"{'table':20}{'ours':>9}", *(f"{peer:>14}" for peer in PEERS), f"{'CPU s':>7}")
    errors = []
    for entry in entries(options.folder, options.only):
        seconds, ours = cpu_seconds(lambda entry=entry: pooled_error(entry))
        theirs = peers.loc[entry.path.name, PEERS].to_numpy(float)
        note = f"  RMSE, {ours / theirs.min():.2f} × the best peer" if entry.regression else ""
        cells = (f"{error:14.4f}" for error in theirs)
        print(f"{entry.name:20}{ours:9.4f}", *cells, f"{seconds:7.1f}{note}", flush=True)
        if not entry.regression:
            errors.append([ours, *theirs, theirs.min()])
    if errors:
        ours, *theirs, best = np.mean(errors, axis=0)
        print(f"{f'mean of {len(errors)}':20}{ours:9.4f}", *(f"{error:14.4f}" for error in theirs))
        print(f"The best peer on each table has a mean of {best:.4f}.")


if __name__ == "__main__":
    main()
