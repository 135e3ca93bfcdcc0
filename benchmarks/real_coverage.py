"""How often a run's intervals hold the truth, in real populations.

    python benchmarks/real_coverage.py FOLDER [--runs 60] [--outer auto] [--only POPULATION ...]

FOLDER holds the tables named below, and their manifest.csv. Each run draws some rows of a table,
and its models' scores on all the other rows are the truth. Repeated rows are dropped first.
Finished runs are kept in benchmarks/results/, so a second call carries on. Delete them when the
engine changes.
"""

import argparse
import json
import logging
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from automl_core import AutoClassifier, AutoMLError, AutoRegressor
from common import RESULTS, entries

CLUSTERS = 600
FAVOUR = 5  # times as likely to be drawn: a positive row, or one in the target's top quarter
LEVEL = 0.9  # of one row's interval
MISS = 5


@dataclass(frozen=True)
class Population:
    name: str
    table: str
    size: int  # rows, or groups
    positive: str | None = None
    classes: tuple[str, ...] = ()  # those kept, if not all
    design: str = ""  # "groups" of like rows, or a sample corrected by "prevalence" or "weights"
    threshold: str | None = None


POPULATIONS = [
    Population("spam", "spam7", 60, "y"),
    Population("credit", "credit", 150, "bad"),
    Population("churn", "churn", 300, "yes"),
    Population("votes", "plebiscite", 120, classes=("N", "U", "Y")),
    Population("concrete", "concrete", 100),
    Population("diamonds", "diamonds", 200),
    Population("houses", "ames", 100),
    Population("spam, groups", "spam7", 25, "y", design="groups"),
    Population("credit, case-control", "credit", 150, "bad", design="prevalence"),
    Population("concrete, survey", "concrete", 120, design="weights"),
    Population("spam, sensitivity", "spam7", 150, "y", threshold="sensitivity:0.9"),
    Population("credit, cost", "credit", 150, "bad", threshold=f"cost:{MISS}"),
]


@lru_cache(len(POPULATIONS))
def load(folder: Path, population: Population) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
    """X, y, and each row's unit of sampling."""
    [entry] = entries(folder, [population.table])
    X, y, _ = entry.load()
    kept = ~X.assign(target=y).duplicated() & y.isin(population.classes or y)
    X, y, units = X[kept], y[kept], np.arange(kept.sum())
    X = X.rename(columns={"Time": "Term"})  # of a loan, and not a time of follow-up
    if population.design == "groups":  # by the numbers' ranks and the label, as a patient's visits
        ranks = X.select_dtypes("number").rank(pct=True).fillna(0.5)
        points = np.column_stack([ranks, pd.factorize(y)[0]])
        units = KMeans(CLUSTERS, init="random", n_init=1, random_state=0).fit_predict(points)
    return X, y, units


def truths(model, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray, positive: str | None):
    """Each metric's value on the rest of the population, by scikit-learn."""
    predicted, mean = model.predict(X), partial(np.average, weights=weights)
    if y.dtype.kind in "fi":
        errors, r2 = predicted - y, metrics.r2_score(y, predicted, sample_weight=weights)
        return {"rmse": np.sqrt(mean(errors**2)), "mae": mean(np.abs(errors)), "r2": r2}
    if positive is None:
        return {"error": mean(predicted != y)}
    events, flagged = y == positive, predicted == positive
    risks = model.predict_proba(X)[:, list(model.classes_).index(positive)]
    scores, brier = logit(risks.clip(1e-15, 1 - 1e-15))[:, None], mean((risks - events) ** 2)
    slope = LogisticRegression(C=1e12, solver="newton-cholesky").fit(scores, events, weights)
    return {
        "error": mean(flagged != events),
        "auc": metrics.roc_auc_score(events, risks, sample_weight=weights),
        "brier": brier,
        "brier_skill": 1 - brier / (mean(events) * mean(~events)),
        "average_precision": metrics.average_precision_score(events, risks, sample_weight=weights),
        "calibration_slope": slope.coef_.item(),
        "observed_expected": mean(events) / mean(risks),
        "sensitivity": mean(flagged & events) / mean(events),
        "specificity": mean(~flagged & ~events) / mean(~events),
        "ppv": mean(flagged & events) / max(mean(flagged), 1e-12),
        "cost": mean(flagged & ~events) + MISS * mean(~flagged & events),
    }


def rows_covered(model, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """The share of the rows whose own interval or set holds the truth, and of the rarest class."""
    found = model.predict_interval(X, LEVEL)
    if "set" not in found:
        return {"rows": np.average((found.low <= y) & (y <= found.high), weights=weights)}
    inside = np.array([label in labels for label, labels in zip(y, found["set"], strict=True)])
    rarest = y == pd.Series(y).value_counts().idxmin()
    return {"rows": np.average(inside, weights=weights), "rarest class": inside[rarest].mean()}


def one_run(folder: Path, population: Population, number: int, outer: str) -> dict:
    X, y, units = load(folder, population)
    rng, design = np.random.default_rng([number, *population.name.encode()]), population.design
    drawn = np.isin(units, rng.choice(np.unique(units), population.size, replace=False))
    chances = np.zeros(len(y))
    if design in ("prevalence", "weights"):
        favoured = y == population.positive if population.positive else y > y.quantile(0.75)
        odds = np.where(favoured, FAVOUR, 1)
        drawn = rng.random(len(y)) < (chances := population.size * odds / odds.sum())
    model = AutoRegressor(outer=outer, random_state=number)
    if y.dtype.kind not in "fi":
        model = AutoClassifier(outer=outer, random_state=number, threshold=population.threshold)
        share = np.mean(y == population.positive) if design == "prevalence" else None
        model.set_params(positive=population.positive, prevalence=share)
    fit = partial(
        model.fit,
        X[drawn],
        y[drawn],
        groups=units[drawn] if design == "groups" else None,
        sample_weight=1 / chances[drawn] if design == "weights" else None,
    )
    try:
        fit()
    except AutoMLError as error:  # now and then, rows look by chance as if they repeat
        if [problem.code for problem in error.problems] != ["rows_alike"]:
            raise
        model.set_params(independent=True)
        fit()
    model.as_is = model.simple_.as_is = True  # a row with every used cell missing counts too
    rest = X[~drawn], y[~drawn].to_numpy(), 1 / (1 - chances[~drawn])
    line = {"population": population.name, "number": number, "asked": model.independent}
    line |= rows_covered(model, *rest)
    for prefix, fitted, estimates in [
        ("", model, model.estimates_),
        ("simple ", model.simple_, model.simple_model_["estimates"]),
    ]:
        true = truths(fitted, *rest, population.positive)
        line[f"{prefix}estimates"] = {
            name: estimates[name] | {"truth": true[name]} for name in true if name in estimates
        }
    return line


def report(runs: list[dict]) -> None:
    def frame(key: str) -> pd.DataFrame:
        found = pd.DataFrame(
            {"population": run["population"], "metric": name, **estimate}
            for run in runs
            for name, estimate in run[key].items()
        )
        covered = 100 * found.truth.between(found.low, found.high)
        return found.assign(covered=covered, width=found.high - found.low)

    final, simple = frame("estimates"), frame("simple estimates")
    main, simple = (each[each.metric.isin(["error", "rmse"])] for each in (final, simple))
    table = main.groupby("population", sort=False)[["covered", "value", "truth", "width"]].mean()
    table["simple"] = simple.groupby("population").covered.mean()
    table["runs"] = main.population.value_counts()
    shares = pd.DataFrame(runs).filter(["population", "rows", "rarest class"])
    print(table.join(shares.groupby("population").mean()).round(3).to_string())
    print(f"Asked whether their rows repeat: {sum(bool(run.get('asked')) for run in runs)}")
    print(f"{len(main)} runs: {main.covered.mean():.1f}%; simple {simple.covered.mean():.1f}%\n")
    by_metric = final.pivot_table("covered", "metric", "population", sort=False)
    by_metric[["all", "runs"]] = final.groupby("metric").covered.agg(["mean", "size"])
    print(by_metric.round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=60, help="in each population")
    parser.add_argument("--outer", default="auto")
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / f"real-coverage-{options.outer}.jsonl").open("a+") as file:
        file.seek(0)
        runs = [json.loads(line) for line in file]
        done = {(run["population"], run["number"]) for run in runs}
        for number in range(options.runs):
            for own in POPULATIONS:
                if own.name in (options.only or [own.name]) and (own.name, number) not in done:
                    runs.append(one_run(options.folder, own, number, options.outer))
                    print(json.dumps(runs[-1]), file=file, flush=True)
    report(runs)


if __name__ == "__main__":
    main()
