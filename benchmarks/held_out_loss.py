"""Held-out Brier score or squared error, and CPU time, for several ways of searching.

    python benchmarks/held_out_loss.py FOLDER [--ways default single longer random @REVISION]
                                              [--seeds 5] [--only TABLE ...]

FOLDER holds the tables and their manifest.csv. Each is cut into three folds, and a search with no
outer folds is fitted to each two. Ratios are to the first way, and to any peers in peers.csv that
were measured on the same folds. Results are kept in benchmarks/results/, so a second call carries
on. Delete them when the engine changes.
"""

import argparse
import json
import logging
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

import automl_core
from arena import independent_rows
from common import RESULTS, Entry, checkout, cpu_seconds, entries

PEERS = ["autogluon", "catboost"]


def set_up(way: str) -> dict[str, object]:
    """Return a way's options. `longer` has four times the trials, and `random` that sampler."""
    if way == "longer":
        from automl_core.search import plan

        usual = plan.usual_trials
        plan.usual_trials = lambda space: 4 * usual(space)
    return {"single": {"blend": 1}, "random": {"sampler": "random"}}.get(way, {})


def pooled_loss(entry: Entry, seed: int, shuffle: int, options: dict[str, object]) -> float:
    X, y, groups = entry.load()
    kind = KFold if entry.regression else StratifiedGroupKFold if entry.group else StratifiedKFold
    estimator = automl_core.AutoRegressor if entry.regression else automl_core.AutoClassifier
    total = 0.0
    for train, test in kind(3, shuffle=True, random_state=shuffle).split(X, y, groups):
        given = options if entry.group else options | independent_rows()
        model = estimator(outer=None, text=entry.text or None, random_state=seed, **given)
        model.fit(X.iloc[train], y.iloc[train], None if groups is None else groups.iloc[train])
        actual = y.iloc[test].to_numpy()
        if entry.regression:
            total += ((model.predict(X.iloc[test]) - actual) ** 2).sum()
        else:
            truth = actual[:, None] == model.classes_
            total += ((model.predict_proba(X.iloc[test]) - truth) ** 2).sum()
            total += (~truth.any(axis=1)).sum()
    return total / len(y)


def measure(options: argparse.Namespace, way: str, path: Path, same_folds: bool) -> None:
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The least populated class")
    settings = set_up(way)
    automl_core.AutoRegressor(outer=None).fit(np.eye(20), np.arange(20.0))  # pays for the imports
    with path.open("a+") as file:
        file.seek(0)
        done = {(row["table"], row["seed"]) for row in map(json.loads, file)}
        for seed in range(options.seeds):
            for entry in entries(options.folder, options.only):
                if (entry.name, seed) not in done:
                    arguments = (entry, seed, 0 if same_folds else seed, settings)
                    seconds, loss = cpu_seconds(lambda given=arguments: pooled_loss(*given))
                    row = {"table": entry.name, "seed": seed, "loss": loss, "seconds": seconds}
                    print(json.dumps(row), file=file, flush=True)


def report(results: dict[str, pd.DataFrame], peers: pd.DataFrame) -> None:
    """Print the ratios, each with its standard error over the seeds."""
    (first, base), *_ = results.items()
    columns = {
        first: base.loss.groupby("table").mean(),
        "CPU s": base.seconds.groupby("table").mean(),
    }
    for way, result in list(results.items())[1:]:
        pair = result.join(base.add_suffix("_base"), how="inner")
        means = pair.groupby("table").mean()
        columns[way] = means.loss / means.loss_base
        columns[f"± {way}"] = (pair.loss - pair.loss_base).groupby("table").sem() / means.loss_base
        columns[f"CPU {way}"] = means.seconds / means.seconds_base
    for way, result in results.items():
        for peer in peers:
            columns[f"{way}/{peer}"] = result.loss.groupby("table").mean() / peers[peer]
    table = pd.DataFrame(columns).dropna(subset=first)
    with np.errstate(divide="ignore"):
        table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.to_string(float_format="{:.4g}".format))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ways", nargs="+", default=["default"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    peers = pd.read_csv(options.folder / "peers.csv", index_col="file").filter(PEERS)
    peers.index = peers.index.str.partition(".").get_level_values(0)
    RESULTS.mkdir(exist_ok=True)
    paths = {way: RESULTS / f"loss-{options.folder.name}-{way}.jsonl" for way in options.ways}
    if way := options.child:
        return measure(options, way, paths[way], same_folds=not peers.columns.empty)
    names, results = [entry.name for entry in entries(options.folder, options.only)], {}
    for way, path in paths.items():
        env = checkout(way[1:]) if way.startswith("@") else None
        subprocess.run([sys.executable, *sys.argv, "--child", way], env=env, check=True)
        rows = pd.read_json(path, lines=True)
        results[way] = rows[rows.table.isin(names) & (rows.seed < options.seeds)].set_index(
            ["table", "seed"]
        )
    return report(results, peers)


if __name__ == "__main__":
    main()
