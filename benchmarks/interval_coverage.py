"""How often the interval holds the final model's true error, in simulated populations.

    python benchmarks/interval_coverage.py [--replicates 200] [--defaults 100] [--seed 0] [--jobs 1]

Each replicate draws a table, runs the engine on it, and scores the final model on 20,000 fresh
rows. Finished replicates are kept in benchmarks/results/, so a second call carries on. Delete
them when the engine changes.
"""

import argparse
import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from automl_core import AutoClassifier, AutoRegressor
from automl_core.stats.intervals import normal
from scenarios import BINARY, SCENARIOS, Scenario, fresh_rows

# The default folds, around a search of one model's penalty or temperature, and of its features.
SMALL = {"scorers": "f_test", "strategies": ["all", "top_k"], "trials": 7}


def replicate(search: str, scenario: Scenario, number: int, seed: int) -> dict[str, object]:
    logging.disable(logging.WARNING)
    rng = np.random.default_rng([seed, SCENARIOS.index(scenario), 1 + (search == "small"), number])
    estimator, model, metric = AutoClassifier, "shared_gaussian_nb", "error"
    if not scenario.shares:
        estimator, model, metric = AutoRegressor, "ridge", "rmse"
    options = {"models": model, **SMALL} if search == "small" else {}
    fitted = estimator(random_state=int(rng.integers(2**31)), **options).fit(*scenario.sample(rng))

    X, y, _ = fresh_rows(scenario, seed)
    result = {"search": search, "scenario": scenario.name, "number": number}
    result |= fitted.estimates_[metric] | {"beats": fitted.verdict_ == "beats_baseline"}
    if not scenario.shares:
        return result | {"truth": np.sqrt(np.mean((fitted.predict(X) - y) ** 2))}
    risks = fitted.predict_proba(X)
    truth = np.mean(risks.argmax(axis=1) != y)
    area = roc_auc_score(y, risks[:, 1] if len(scenario.shares) == 2 else risks, multi_class="ovr")
    auc = fitted.estimates_["auc"]
    naive = normal(fitted.optimistic_["inner"]["error"] * scenario.rows, scenario.rows)
    return result | {
        "truth": truth,
        "auc_covered": float(auc["low"] <= area <= auc["high"]),
        "inner_covered": float(naive.low <= truth <= naive.high),
    }


def report(results: pd.DataFrame) -> None:
    results["covered"] = results.truth.between(results.low, results.high)
    results["width"] = results.high - results.low

    def line(name: str, runs: pd.DataFrame, scenario: Scenario | None = None) -> None:
        if runs.empty:
            return
        shares = [runs[column].mean() for column in ("covered", "auc_covered", "inner_covered")]
        cells = [f"{name:16}{len(runs):6}", *(f"{s:9.1%}".replace("nan%", "    ") for s in shares)]
        if scenario:
            cells += [f"{runs[column].mean():9.3f}" for column in ("value", "truth", "width")]
        print(*cells, sep="")

    columns = ["covered", "AUC", "inner", "estimate", "truth", "width"]
    for search, runs in results.groupby("search", sort=False):
        print(f"\n{f'{search} search':16}{'runs':>6}", *(f"{c:>9}" for c in columns), sep="")
        for scenario in SCENARIOS:
            line(scenario.name, runs[runs.scenario == scenario.name], scenario)
            if scenario is BINARY[-1]:
                line("those seven", runs[runs.scenario.isin([s.name for s in BINARY])])
        claims = runs[runs.scenario == "null"].beats
        print(f"On noise, {claims.sum()} of {len(claims)} runs claimed to beat the baseline.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=200, help="of each scenario")
    parser.add_argument("--defaults", type=int, default=100, help="in all, at default options")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    wanted = [("small", s, number) for s in SCENARIOS for number in range(options.replicates)]
    for first, scenario in enumerate(BINARY):
        wanted += [("default", scenario, n) for n in range(first, options.defaults, len(BINARY))]

    path = Path(__file__).parent / "results" / f"coverage-{options.seed}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with path.open("a+") as file:
        file.seek(0)
        results = [json.loads(line) for line in file]
        done = {(r["search"], r["scenario"], r["number"]) for r in results}
        left = [(search, s, n) for search, s, n in wanted if (search, s.name, n) not in done]
        parallel = Parallel(options.jobs, return_as="generator_unordered")
        for result in parallel(delayed(replicate)(*task, options.seed) for task in left):
            print(json.dumps(result), file=file, flush=True)
            results.append(result)
    report(pd.DataFrame(results))


if __name__ == "__main__":
    main()
