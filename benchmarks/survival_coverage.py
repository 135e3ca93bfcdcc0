"""How often a survival run's intervals hold the final model's true scores.

    python benchmarks/survival_coverage.py [--replicates 90] [--repeated 20] [--seed 0]

Each study draws a table, runs the engine on it, and scores the final model on 10,000 fresh rows
with the same censoring. Finished studies are kept in benchmarks/results/, so a second call carries
on. Delete them when the engine changes.
"""

import argparse
import json
import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_core import AutoSurvival
from automl_core.core.arrays import outcomes
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions
from automl_core.tasks.survival import Survival
from automl_plugins.metrics.survival import METRICS
from common import RESULTS

FRESH = 10_000
SEARCHES = {
    "one repeat": {"outer": "1x5", "inner": 3, "trials": 6},  # the default models and scorers
    "default folds": {"models": "l2_cox", "strategies": "all", "inner": 2, "trials": 1},
}


@dataclass(frozen=True)
class Scenario:
    name: str
    rows: int
    columns: int
    effect: float  # the log hazard ratio of each of three columns
    follow_up: float  # its longest, where the median time to the event is about 0.9
    bend: float = 0.0  # the log hazard ratio of a fourth column's being far from 0

    def sample(self, rng: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Weibull times with uniform censoring, rounded so that some are tied."""
        X = rng.normal(size=(rows, self.columns))
        scores = self.effect * X[:, :3].sum(axis=1) + self.bend * (np.abs(X[:, 3]) - 0.8)
        times = np.ceil(100 * rng.exponential(np.exp(-scores)) ** (1 / 1.5))
        ends = np.ceil(100 * rng.uniform(0, self.follow_up, rows))
        return X, outcomes(times <= ends, np.minimum(times, ends))


SCENARIOS = [
    Scenario("light censoring", 120, 8, 0.5, 6),
    Scenario("heavy censoring", 180, 8, 0.5, 0.8),
    Scenario("weak signal", 120, 8, 0.2, 2),
    Scenario("bent", 150, 6, 0.4, 2, bend=1.2),
    Scenario("wide", 80, 200, 0.8, 3),
    Scenario("noise", 120, 10, 0, 2),
    Scenario("wide noise", 80, 200, 0, 1.5),
]


def study(search: str, scenario: Scenario, number: int, seed: int) -> dict[str, object]:
    rng = np.random.default_rng(
        [seed, list(SEARCHES).index(search), SCENARIOS.index(scenario), number]
    )
    X, y = scenario.sample(rng, scenario.rows)
    options = SEARCHES[search] | {"independent": True, "random_state": int(rng.integers(2**31))}
    fitted = AutoSurvival(**options).fit(X, y)
    task = Survival.of((), Settings(horizon=fitted.horizon_))
    X_new, y_new = scenario.sample(rng, FRESH)
    risks, folds = fitted.predict_risk(X_new, task.times), np.zeros(FRESH, dtype=int)
    fresh = Predictions.single(RowInfo(y_new), (risks[:, -1], risks), folds, task, Sampling(0.95))

    result = {"search": search, "scenario": scenario.name, "number": number}
    result |= {"censored": 1 - y["event"].mean(), **fitted.estimates_["concordance"]}
    for metric in METRICS:
        if (own := fitted.estimates_.get(metric.name)) and (truth := metric.value(fresh)):
            result[metric.name] = float(own["low"] <= truth <= own["high"])
            result.setdefault("truth", truth)
    risks_beat = fitted.estimates_["integrated_brier_skill"]["low"] > 0
    return result | {"favourable": float(fitted.verdict_ == "beats_baseline" or risks_beat)}


def report(results: pd.DataFrame) -> None:
    results["width"] = results.high - results.low
    columns = ["censored", "value", "truth", "width", *(m.name for m in METRICS), "favourable"]
    for search, runs in results.groupby("search", sort=False):
        both = pd.concat([runs, runs.assign(scenario="all")]).groupby("scenario", sort=False)
        table = both[columns].mean().assign(studies=both.size())
        print(f"\n{search}: the metrics' columns are coverage\n{table.round(3).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=90, help="of each scenario")
    parser.add_argument("--repeated", type=int, default=20, help="of each, at the default folds")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    counts = dict(zip(SEARCHES, (options.replicates, options.repeated), strict=True))
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / f"survival-coverage-{options.seed}.jsonl").open("a+", encoding="utf-8") as file:
        file.seek(0)
        results = [json.loads(line) for line in file]
        done = {(r["search"], r["scenario"], r["number"]) for r in results}
        for search, count in counts.items():
            for scenario, number in ((s, n) for n in range(count) for s in SCENARIOS):
                if (search, scenario.name, number) not in done:
                    results.append(study(search, scenario, number, options.seed))
                    print(json.dumps(results[-1]), file=file, flush=True)
    report(pd.DataFrame(results))


if __name__ == "__main__":
    main()
