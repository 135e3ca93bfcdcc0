"""Held-out loss with default options, beside the peers' figures on the same splits.

    python benchmarks/accuracy.py arena|pmlbmini|everyday|tables FOLDER
        [--way default|random|longer|@REVISION] [--seeds 3] [--only TABLE ...]

docs/benchmarks.md describes the four folders and their measures. `random` is that sampler, and
`longer` has four times the trials. Rows are taken as independent, as the peers took them. Results
are kept in benchmarks/results/, so a second call carries on. Delete them when the engine changes.
"""

import argparse
import inspect
import json
import logging
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from automl_core import AutoClassifier, AutoRegressor
from common import RESULTS, Entry, checkout, cpu_seconds, entries

Measure = Callable[..., float]  # from the estimator's options


def fitted(X, y, regression: bool, groups=None, **options):
    if "independent" in inspect.signature(AutoClassifier).parameters:
        options |= {"independent": groups is None, "as_is": True}  # no question can be answered
    estimator = AutoRegressor if regression else AutoClassifier
    return estimator(outer=None, **options).fit(X, y, groups)


def split_error(frame: pd.DataFrame, task: str, **options) -> float:
    """TabArena's error on the rows marked `held_out`."""
    X, y, held_out = frame.drop(columns=["target", "held_out"]), frame.target, frame.held_out == 1
    model = fitted(X[~held_out], y[~held_out], task == "regression", **options)
    X, y = X[held_out], y[held_out]
    if task == "regression":
        return root_mean_squared_error(y, model.predict(X))
    if task == "binary":
        return 1 - roc_auc_score(y == model.classes_[1], model.predict_proba(X)[:, 1])
    return log_loss(y, model.predict_proba(X), labels=model.classes_)


def mean_auc(frame: pd.DataFrame, **options) -> float:
    masks = [frame.index.isin(test) for _, test in StratifiedKFold(3).split(frame, frame.target)]
    return 1 - np.mean(
        [split_error(frame.copy().assign(held_out=m), "binary", **options) for m in masks]
    )


def pooled_loss(entry: Entry, folds: int, brier: bool, **options) -> float:
    """The Brier score over all classes, or the error; in regression, the squared error."""
    (X, y, groups), total = entry.load(), 0.0
    kind = KFold if entry.regression else StratifiedGroupKFold if entry.group else StratifiedKFold
    for train, test in kind(folds, shuffle=True, random_state=0).split(X, y, groups):
        rows = X.iloc[train], y.iloc[train], entry.regression
        units = groups.iloc[train] if entry.group else None
        model = fitted(*rows, units, text=entry.text or None, **options)
        new, actual = X.iloc[test], y.iloc[test].to_numpy()
        if entry.regression:
            total += ((model.predict(new) - actual) ** 2).sum()
        elif brier:
            total += ((model.predict_proba(new) - (actual[:, None] == model.classes_)) ** 2).sum()
        else:
            total += (model.predict(new) != actual).sum()
    return total / len(y)


def tables(suite: str, folder: Path) -> Iterator[tuple[str, Measure, pd.Series]]:
    """Each table's name and measure, and the peers' figures for it."""
    if suite in ("arena", "pmlbmini"):
        published = pd.read_csv(folder / "published.csv", index_col=0)
        # In parity5 the other folds hold the opposite of the answer, so an AUC says nothing there.
        for name, peers in published.drop("parity5", errors="ignore").iterrows():
            frame = pd.read_csv(folder / f"{name}.csv", keep_default_na=False, na_values=[""])
            if suite == "arena":
                yield name, partial(split_error, frame, peers.pop("task")), peers
            else:
                yield name, partial(mean_auc, frame), peers
        return
    peers = pd.read_csv(folder / "peers.csv", index_col="file")
    peers = peers.filter(["autogluon", "catboost", "tuned_l2", "random_forest", "flaml_5s"])
    for entry in entries(folder):
        if suite == "everyday" or not entry.regression:
            protocol = (3, True) if suite == "everyday" else (5, False)
            yield entry.name, partial(pooled_loss, entry, *protocol), peers.loc[entry.path.name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["arena", "pmlbmini", "everyday", "tables"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--way", default="default")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+")
    asked = parser.parse_args()
    if asked.way.startswith("@") and (env := checkout(asked.way[1:])) != os.environ:
        sys.exit(subprocess.run([sys.executable, *sys.argv], env=env).returncode)
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The least populated class")  # from the peers' splitter
    options = {"sampler": "random"} if asked.way == "random" else {}
    rng = np.random.default_rng(0)
    fitted(rng.random((400, 2)), rng.random(400), regression=True)  # pays for the imports
    if asked.way == "longer":
        from automl_core.search import plan

        usual = plan.usual_trials
        plan.usual_trials = lambda space: 4 * usual(space)

    chosen = [t for t in tables(asked.suite, asked.folder) if t[0] in (asked.only or [t[0]])]
    RESULTS.mkdir(exist_ok=True)
    with open(RESULTS / f"{asked.suite}-{asked.way}.jsonl", "a+") as file:
        file.seek(0)
        done = {(name, seed): found for name, seed, *found in map(json.loads, file)}
        for seed in range(asked.seeds):
            for name, measure, _ in chosen:
                if (name, seed) not in done:
                    done[name, seed] = cpu_seconds(partial(measure, random_state=seed, **options))
                    print(json.dumps([name, seed, *done[name, seed]]), file=file, flush=True)

    peers = pd.DataFrame({name: peers for name, _, peers in chosen}).T.astype(float)
    found = [np.mean([done[name, seed] for seed in range(asked.seeds)], 0) for name in peers.index]
    ours = pd.DataFrame(found, peers.index, ["CPU s", "ours"])
    if asked.suite in ("arena", "everyday"):
        print("Our loss over each peer's, with the geometric mean")
        table = ours.join(peers.rdiv(ours.ours, axis=0))
        table.loc["mean"] = np.exp(np.log(table).mean())
    else:
        table = ours.join(peers)
        table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
