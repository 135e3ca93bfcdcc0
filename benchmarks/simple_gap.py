"""How much of the simple model's gap to the blend its splines and log link close.

    python benchmarks/simple_gap.py [FOLDER] [--only TABLE ...]

First comes a simulated cost. FOLDER holds tables and their manifest.csv. On three folds of each, a
default search gives the blend and the simple model. A second search, of the L1 and L2 models alone,
gives a straight simple model. The loss is the squared error, or the Brier score.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from automl_core import AutoClassifier, AutoRegressor
from common import Entry, entries

STRAIGHT = {AutoClassifier: ["l1_logistic", "l2_logistic"], AutoRegressor: ["lasso", "ridge"]}
SAMPLES = 10


def three_models(kind: type, X: pd.DataFrame, y: pd.Series) -> list:
    """Return the straight simple model, the simple model and the blend."""
    blend = kind(outer=None, independent=True, n_jobs=1).fit(X, y)
    straight = kind(outer=None, independent=True, n_jobs=1, models=STRAIGHT[kind]).fit(X, y)
    return [straight.simple_, blend.simple_, blend]


def cost_errors(seed: int) -> list[float]:
    """Return the mean absolute percentage errors on 5,000 new rows, after training on 400."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(5400, 3)), columns=list("abc"))
    cost = np.exp(6 + X @ [0.8, 0.5, 0.3] + rng.normal(0, 0.12, len(X)))
    models = three_models(AutoRegressor, X[:400], cost[:400])
    return [np.mean(np.abs(model.predict(X[400:]) / cost[400:] - 1)) for model in models]


def losses(entry: Entry) -> np.ndarray:
    X, y, _ = entry.load()
    kind, folds = (AutoRegressor, KFold) if entry.regression else (AutoClassifier, StratifiedKFold)
    totals = np.zeros(3)
    for train, test in folds(3, shuffle=True, random_state=0).split(X, y):
        new, actual = X.iloc[test], y.iloc[test].to_numpy()
        for at, model in enumerate(three_models(kind, X.iloc[train], y.iloc[train])):
            if entry.regression:
                misses = model.predict(new) - actual
            else:
                misses = model.predict_proba(new) - (actual[:, None] == model.classes_)
            totals[at] += np.square(misses).sum()
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if not options.only:
        errors = np.array([cost_errors(seed) for seed in range(SAMPLES)])
        for name, own in zip(("straight", "simple", "blend"), errors.T, strict=True):
            print(f"cost, {name:9}off by {own.mean():.1%}, and at most {own.max():.1%}", flush=True)
    if not options.folder:
        return
    print(f"\n{'over the blend':16}{'straight':>10}{'simple':>10}")
    ratios = []
    for entry in entries(options.folder, options.only):
        *simple, blend = losses(entry)
        ratios.append(np.divide(simple, blend))
        print(f"{entry.name:16}", *(f"{ratio:9.3f}" for ratio in ratios[-1]), flush=True)
    before, after = np.log(ratios).mean(axis=0)
    print(f"{'geometric mean':16} {np.exp(before):9.3f} {np.exp(after):9.3f}")
    print(f"Splines and links close {1 - after / before:.0%} of the logarithm of that ratio.")


if __name__ == "__main__":
    main()
