"""CPU time against nested cross-validation written by hand with scikit-learn and Optuna.

    python benchmarks/speed.py [--seeds 5]

Both sides run on one thread, in this process, on the same five outer folds. Ours also makes the
final search on all rows, and writes its database.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from automl_core import AutoClassifier
from automl_core.plugin import Rows
from automl_plugins.splitters import folds
from common import PATIENTS, cpu_seconds, shifted

FAMILIES = ["gaussian_nb", "l1_logistic", "l2_logistic"]


def pipeline(trial: optuna.trial.BaseTrial, columns: int) -> Pipeline:
    k = trial.suggest_int("k", 1, columns, log=True)
    family = trial.suggest_categorical("model", FAMILIES)
    model = GaussianNB()
    if family != "gaussian_nb":
        C = trial.suggest_float("C", 1e-3, 1e2, log=True)
        l1_ratio = int(family == "l1_logistic")
        model = LogisticRegression(C=C, l1_ratio=l1_ratio, solver="liblinear", random_state=0)
    return make_pipeline(StandardScaler(), SelectKBest(k=k), model)


def by_hand(X: np.ndarray, y: np.ndarray, seed: int) -> float:
    """The held-out Brier score of 50 TPE trials in each of our own five outer folds."""
    risks = np.empty(len(y))
    for train, held_out in folds(Rows(len(y), y), 5, np.random.default_rng(seed)):
        inner = StratifiedKFold(5, shuffle=True, random_state=seed)

        def loss(trial: optuna.Trial, train: np.ndarray = train, inner: object = inner) -> float:
            model = pipeline(trial, X.shape[1])
            scores = cross_val_score(model, X[train], y[train], cv=inner, scoring="neg_brier_score")
            return -scores.mean()

        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        study.optimize(loss, n_trials=50)
        best = pipeline(study.best_trial, X.shape[1]).fit(X[train], y[train])
        risks[held_out] = best.predict_proba(X[held_out])[:, 1]
    return float(np.mean((risks - y) ** 2))


def ours(X: np.ndarray, y: np.ndarray, seed: int, **options: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model = AutoClassifier(db=Path(folder, "automl.db"), random_state=seed, **options)
        return model.fit(X, y).estimates_["brier"]["value"]


def compare(name: str, tables: list[tuple[np.ndarray, np.ndarray]], **options: object) -> None:
    rows = []
    for seed, (X, y) in enumerate(tables):
        theirs = cpu_seconds(lambda X=X, y=y, seed=seed: by_hand(X, y, seed))
        rows.append([*theirs, *cpu_seconds(lambda X=X, y=y, s=seed: ours(X, y, s, **options))])
    their_time, their_brier, our_time, our_brier = np.array(rows).T
    print(
        f"{name}: {their_time.sum() / our_time.sum():.1f}× "
        f"({their_time.mean():.2f} s by hand, {our_time.mean():.2f} s ours); "
        f"Brier {their_brier.mean():.4f} by hand, {our_brier.mean():.4f} ours "
        f"(difference {np.mean(our_brier - their_brier):+.4f}, "
        f"standard error {stats.sem(our_brier - their_brier):.4f})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    logging.disable(logging.WARNING)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    frame = pd.read_csv(PATIENTS)
    diagnosis = (frame.pop("diagnosis") == "malignant").to_numpy(int)
    patients = frame.select_dtypes("float").to_numpy(), diagnosis
    with threadpool_limits(1):
        ours(*patients, 0, outer=2)  # so that neither side pays for imports
        same = {"models": FAMILIES, "outer": "1x5", "inner": 5}
        compare("Breast cancer, 569×30", [load_breast_cancer(return_X_y=True)] * seeds, **same)
        compare("Wide, 100×5000", [shifted(100, 5000, seed) for seed in range(seeds)], **same)
        compare("Patients, our 51 default searches against 5", [patients] * seeds)


if __name__ == "__main__":
    main()
