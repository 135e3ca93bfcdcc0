"""How often an interval holds the final model's loss in the next period, with and without drift.

    python benchmarks/time_order.py [--replicates 100]

Rows come at even times from 0 to 1, and the next period is the 2/15 after that, as long as one
of the default five. The outcome follows five normal features, through coefficients of fixed
length whose direction may drift. Each replicate runs one linear family twice: with random folds,
and with `order_by`. The random-fold run also scores a tenth of the rows as a subgroup, and its
model is evaluated on 200 rows of the next period. Finished replicates are kept in
benchmarks/results/, so a second call carries on.
"""

import argparse
import json
import logging
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from automl_core import AutoClassifier, AutoRegressor
from common import RESULTS

DRIFTS = ("none", "steady", "shocks")
TABLES = (("error", 300), ("error", 3000), ("rmse", 1000))
PERIOD = 2 / 15
SEARCH = {"strategies": "all", "trials": 1, "inner": 3, "outer": "1x5"}


def angles(drift: str, times: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    """Steady drift turns the coefficients by 1.2 radians; shocks give each period its own turn."""
    periods = np.floor((times - 1) / PERIOD).astype(int)
    return {"none": 0 * times, "steady": 1.2 * times, "shocks": shocks[periods]}[drift]


def replicate(drift: str, metric: str, rows: int, number: int) -> dict[str, object]:
    rng = np.random.default_rng([DRIFTS.index(drift), rows, number])
    shocks = rng.normal(0, 0.5, 9)

    def draw(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X, angle = rng.normal(size=(len(times), 5)), angles(drift, times, shocks)
        signal = 2 * (np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1])
        noise = rng.normal(size=len(X))
        return X, signal + noise if metric == "rmse" else 1 * (rng.random(len(X)) < expit(signal))

    times = np.arange(rows) / rows
    (X, y), (X_next, y_next) = draw(times), draw(1 + PERIOD * rng.random(10_000))
    estimator, model = (AutoRegressor, "ridge")
    if metric == "error":
        estimator, model = AutoClassifier, "l2_logistic"

    def holds(estimate: dict[str, float], fitted: AutoClassifier) -> bool:
        errors = fitted.predict(X_next) - y_next
        truth = np.mean(errors != 0) if metric == "error" else np.sqrt(np.mean(errors**2))
        return bool(estimate["low"] <= truth <= estimate["high"])

    random = estimator(models=model, **SEARCH).fit(X, y, by=rng.random(rows) < 0.1)
    forward = estimator(models=model, **SEARCH).fit(X, y, order_by=times)
    later = random.evaluate(*draw(1 + PERIOD * rng.random(200)))
    result = {"drift": drift, "metric": metric, "rows": rows, "number": number}
    for name, fitted in (("random", random), ("forward", forward)):
        estimate = fitted.estimates_[metric]
        result |= {
            name: holds(estimate, fitted),
            f"{name} width": estimate["high"] - estimate["low"],
        }
    codes = {warning["code"] for warning in later["warnings"]}
    return result | {
        "subgroup": holds(random.subgroups_[1]["estimates"][metric], random),
        "evaluation": holds(later["estimate"], random),
        "warned": "worse_than_estimate" in codes,
        "shifted": "shifted_columns" in codes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100, help="of each table and drift")
    wanted = product(range(parser.parse_args().replicates), DRIFTS, TABLES)
    logging.disable(logging.WARNING)
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / "time_order.jsonl").open("a+", encoding="utf-8") as file:
        file.seek(0)
        results = [json.loads(line) for line in file]
        done = {(r["drift"], r["metric"], r["rows"], r["number"]) for r in results}
        for number, drift, (metric, rows) in wanted:
            if (drift, metric, rows, number) not in done:
                results.append(replicate(drift, metric, rows, number))
                print(json.dumps(results[-1]), file=file, flush=True)
    runs = pd.DataFrame(results).drop(columns="number").groupby(["drift", "metric", "rows"])
    print(runs.mean().assign(runs=runs.size()).round(3).to_string())


if __name__ == "__main__":
    main()
