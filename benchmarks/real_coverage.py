"""How often the intervals of a default run hold the truth, in real populations.

    python benchmarks/real_coverage.py FOLDER [--runs 60] [--outer 2x5] [--only POPULATION ...]

FOLDER holds the tables named below, and their manifest.csv. Each run draws some rows of a table,
and the error of its models on all the other rows is the truth. Repeated rows are dropped first.
Finished runs are kept in benchmarks/results/, so a second call carries on. Delete them when the
engine changes.
"""

import argparse
import json
import logging
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from automl_core import AutoClassifier, AutoRegressor
from automl_core.export.files import model_of_run
from automl_core.store.database import open_database
from automl_core.store.runs import find_run
from common import RESULTS, entries

CLUSTERS = 600


@dataclass(frozen=True)
class Population:
    name: str
    table: str
    size: int  # rows, or groups
    classes: tuple[str, ...] = ()  # those kept, if not all
    grouped: bool = False  # whether whole clusters of like rows are drawn, and named as groups


POPULATIONS = [
    Population("credit", "credit", 150),
    Population("spam", "spam7", 60),
    Population("churn", "churn", 300),
    Population("three classes", "plebiscite", 120, classes=("N", "U", "Y")),
    Population("regression, concrete", "concrete", 100),
    Population("regression, diamonds", "diamonds", 200),
    Population("unequal groups, credit", "credit", 25, grouped=True),
    Population("unequal groups, spam", "spam7", 25, grouped=True),
]


@lru_cache(len(POPULATIONS))
def load(folder: Path, population: Population) -> tuple[pd.DataFrame, pd.Series, np.ndarray, bool]:
    """X, y, each row's unit of sampling, and whether it is a regression."""
    [entry] = entries(folder, [population.table])
    X, y, _ = entry.load()
    kept = ~X.assign(target=y).duplicated() & y.isin(population.classes or y)
    X, y, units = X[kept], y[kept], np.arange(kept.sum())
    if population.grouped:  # by the ranks of the numbers and by the label, as a patient's visits
        ranks = X.select_dtypes("number").rank(pct=True).fillna(0.5)
        points = np.column_stack([ranks, pd.factorize(y)[0]])
        units = KMeans(CLUSTERS, init="random", n_init=1, random_state=0).fit_predict(points)
    return X, y, units, entry.regression


def one_run(folder: Path, population: Population, number: int, outer: str) -> list[dict]:
    X, y, units, regression = load(folder, population)
    rng = np.random.default_rng([number, *population.name.encode()])
    drawn = np.isin(units, rng.choice(np.unique(units), population.size, replace=False))
    estimator, metric = (AutoRegressor, "rmse") if regression else (AutoClassifier, "error")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "automl.db")
        fitted = estimator(outer=outer, db=path, random_state=number)
        fitted.fit(X[drawn], y[drawn], units[drawn] if population.grouped else None)
        database = open_database(path)
        with database.reading() as connection:
            simple = model_of_run(database, find_run(connection, "last"), simple=True)
    lines, actual = [], y[~drawn].to_numpy()
    for name, model, estimates in [
        ("blend", fitted, fitted.estimates_),
        ("simple", simple, fitted.simple_model_["estimates"]),
    ]:
        predicted = model.predict(X[~drawn])
        truth = np.std(predicted - actual, mean=0) if regression else np.mean(predicted != actual)
        line = {"population": population.name, "number": number, "model": name, "truth": truth}
        lines.append(line | estimates[metric] | {"rows": int(drawn.sum())})
    return lines


def report(results: pd.DataFrame) -> None:
    results["covered"] = 100 * results.truth.between(results.low, results.high)
    results["width"] = results.high - results.low
    columns = ["covered", "value", "truth", "width", "rows"]
    for model, runs in results.groupby("model"):
        table = runs.groupby("population")[columns].mean()
        table["runs"] = runs.population.value_counts()
        print(table.to_string(float_format="{:.4g}".format))
        print(f"{model}: {runs.covered.mean():.1f}% of {len(runs)} runs\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=60, help="in each population")
    parser.add_argument("--outer", default="2x5")
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    RESULTS.mkdir(exist_ok=True)
    path = RESULTS / f"real-coverage-{options.outer}.jsonl"
    with path.open("a+") as file:
        file.seek(0)
        done = {(row["population"], row["number"]) for row in map(json.loads, file)}
        for number in range(options.runs):
            for own in POPULATIONS:
                if own.name in (options.only or [own.name]) and (own.name, number) not in done:
                    lines = one_run(options.folder, own, number, options.outer)
                    print(*map(json.dumps, lines), sep="\n", file=file, flush=True)
    report(pd.read_json(path, lines=True))


if __name__ == "__main__":
    main()
