"""How often an importance's interval holds the truth, in simulated linear regressions.

    python benchmarks/importance_coverage.py [--studies 200] [--rows 100] [--outer 2x5 holdout:0.3]

With independent normal features, shuffling one adds 2 × its fitted coefficient × its true one to
the squared error on new rows. That is the truth for the final model. The ideal model's has the true
coefficient twice.
"""

import argparse

import numpy as np

from automl_core.analysis.features import study_features
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, Table
from automl_core.plugin.registry import Registry
from automl_core.search.nested import run_search
from automl_core.search.plan import make_plan

COEFFICIENTS = {"strong": 1.0, "weak": 0.3, "useless": 0.0}
B = np.array(list(COEFFICIENTS.values()))
OLS = {"models": ("ridge",), "strategies": ("all",), "params": {"ridge": {"lambda": 1e-9}}}


def study(rows: int, outer: str, seed: int, registry: Registry) -> np.ndarray:
    """(features, 3) whether the interval holds each truth, and whether it is above 0."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, len(B)))
    table = Table.build(rows, numeric=(list(COEFFICIENTS), X))
    data = Dataset(table, RowInfo(X @ B + rng.normal(size=rows)), ())
    settings = Settings(**OLS, trials=1, inner=2, outer=outer, seed=seed)
    plan = make_plan(data, settings, registry, stored=False)
    results = [run_search(plan, data, fold, measure_features=True) for fold in plan.folds]
    found = study_features(results, data, plan.space.scoring).importances
    low, high = np.array([(found[name].low, found[name].high) for name in COEFFICIENTS]).T
    fitted = np.linalg.lstsq(X - X.mean(axis=0), data.y)[0]
    truths = 2 * np.array([fitted, B]) * B / (B @ B + 1)
    return np.vstack([(low <= truths) & (truths <= high), low > 0]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--outer", nargs="+", default=["2x5", "holdout:0.3"])
    options, registry = parser.parse_args(), Registry.load()
    print(f"{'outer':14}{'feature':10}  final model  ideal model      above 0")
    for outer in options.outer:
        found = [study(options.rows, outer, seed, registry) for seed in range(options.studies)]
        for name, shares in zip(COEFFICIENTS, np.mean(found, axis=0), strict=True):
            print(f"{outer:14}{name:10}" + "".join(f"{share:13.1%}" for share in shares))


if __name__ == "__main__":
    main()
