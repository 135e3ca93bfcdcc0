"""Verdicts, calibration and intervals for a rare outcome, in simulated populations.

    python benchmarks/risk_models.py {noise,slope,coverage} [--runs N] [--seed 0]

noise:    how often a verdict is favourable when the features say nothing
slope:    the calibration, on fresh rows, of a default search by AUC
coverage: how often each interval holds the final model's value on fresh rows

Finished runs are kept in benchmarks/results/, so a second call carries on. Delete them when the
engine changes.
"""

import argparse
import json
import logging

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from automl_core import AutoClassifier
from common import RESULTS
from scenarios import Scenario

SMALL = {"models": "l2_logistic", "scorers": "f_test", "strategies": ["all", "top_k"], "trials": 4}
OUTERS = ("1x5", "2x3", "holdout:0.3")
OPTIONS = ({}, {"metric": "auc"}, {"metric": "balanced_accuracy"}, {"threshold": "sensitivity:0.9"})
RARE = Scenario("2,500 rows, 5%", 2500, 20, 5, 0.55, (0.95, 0.05))
POPULATIONS = (
    Scenario("1,000 rows, 5%", 1000, 20, 5, 0.55, (0.95, 0.05)),
    Scenario("150 rows, 30%", 150, 50, 5, 0.7, (0.7, 0.3)),
    Scenario("400 rows in 100 groups, 30%", 400, 20, 5, 0.7, (0.7, 0.3), groups=100),
)


def truth(model: AutoClassifier, scenario: Scenario, rng: np.random.Generator) -> dict[str, float]:
    X, y, _ = scenario.draw(np.ones(40_000, dtype=int), rng)
    risks, answers = model.predict_proba(X)[:, 1], model.predict(X)
    scores = logit(np.clip(risks, 1e-15, 1 - 1e-15))
    slope = LogisticRegression(C=1e12, solver="newton-cholesky").fit(scores[:, None], y).coef_
    return {
        "auc": roc_auc_score(y, risks),
        "brier": np.mean((risks - y) ** 2),
        "brier_skill": 1 - np.mean((risks - y) ** 2) / y.var(),
        "average_precision": average_precision_score(y, risks),
        "calibration_slope": slope.item() if np.ptp(scores) else np.nan,
        "calibration_intercept": brentq(lambda a: (expit(a + scores) - y).sum(), -50, 50),
        "observed_expected": y.sum() / risks.sum(),
        "sensitivity": answers[y == 1].mean(),
        "specificity": 1 - answers[y == 0].mean(),
    }


def noise(number: int, rng: np.random.Generator) -> dict[str, object]:
    scenario = Scenario("noise", (100, 200, 500)[number // 12 % 3], 30, 0, 0.0, (0.92, 0.08))
    outer, options = OUTERS[number % 3], OPTIONS[number % 4]
    model = AutoClassifier(outer=outer, random_state=number, **SMALL, **options)
    verdicts = model.fit(*scenario.sample(rng)).verdicts_
    favourable = {name: own == "beats_baseline" for name, own in verdicts.items()}
    return {"case": outer, "any": any(favourable.values()), **favourable}


def slope(number: int, rng: np.random.Generator) -> dict[str, object]:
    model = AutoClassifier(metric="auc", outer=None, random_state=number).fit(*RARE.sample(rng))
    return {"case": RARE.name, **truth(model, RARE, rng)}


def coverage(number: int, rng: np.random.Generator) -> dict[str, object]:
    scenario = POPULATIONS[number % len(POPULATIONS)]
    model = AutoClassifier(outer="1x5", threshold="sensitivity:0.9", random_state=number, **SMALL)
    true = truth(model.fit(*scenario.sample(rng)), scenario, rng)
    covered = {
        name: bool(own["low"] <= true[name] <= own["high"])
        for name, own in model.estimates_.items()
        if name in true and not np.isnan(true[name])
    }
    shown = {f"{name} verdict": own == "beats_baseline" for name, own in model.verdicts_.items()}
    return {"case": scenario.name, **covered, **shown, "true sensitivity": true["sensitivity"]}


def main() -> None:
    studies = {"noise": (noise, 400), "slope": (slope, 40), "coverage": (coverage, 450)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    run, usual = studies[options.study]
    RESULTS.mkdir(exist_ok=True)
    with open(
        RESULTS / f"risk-{options.study}-{options.seed}.jsonl", "a+", encoding="utf-8"
    ) as file:
        file.seek(0)
        results = [json.loads(line) for line in file]
        for number in range(len(results), options.runs or usual):
            results.append(run(number, np.random.default_rng([options.seed, number])))
            print(json.dumps(results[-1]), file=file, flush=True)
    frame = pd.DataFrame(results).set_index("case").astype(float)
    print(f"{len(frame)} runs")
    if options.study == "slope":
        print(frame.quantile([0.1, 0.5, 0.9]).T.round(3))
    else:
        print(frame.groupby("case").mean().T.assign(all=frame.mean()).round(3).to_string())


if __name__ == "__main__":
    main()
