"""How often an account claims what is not so, and how often it finds what is.

    python benchmarks/false_alarms.py [--runs 400] [--seed 0]

Each run fits ridge regression, or a linear discriminant, in five folds, and judges the held-out
predictions as the engine does. There is no search, so that thousands of runs are cheap.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from automl_core.account.failures import subgroup_failures
from automl_core.core.outcome import Outcome
from automl_core.core.records import PERIOD, TaskName
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.trials import HeldOut
from automl_core.stats.outcome import judge
from automl_core.stats.scoring import Scoring
from automl_core.tasks import task_of
from automl_plugins.metrics import METRICS

Rng = np.random.Generator
FOLDS = 5
PENALTIES = (1, 10, 100, 1000, 1e6)


def scoring(task: TaskName, classes: tuple[str, ...], *names: str) -> Scoring:
    offered = {metric.name: metric for metric in METRICS if metric.name in names}
    return Scoring.choose(task_of(task, classes, Settings()), Settings(), offered)


NUMBERS = scoring("regression", (), "rmse", "r2")
CLASSES = scoring(
    "classification", ("no", "yes"), "error", "auc", "brier", "brier_skill", "observed_expected"
)


def ridge(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Predictions with the penalty that has the least leave-one-out error."""
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    z = U.T @ (y - y.mean())

    def error(penalty: float) -> float:
        kept = s**2 / (s**2 + penalty)
        return np.mean(((y - y.mean() - U @ (kept * z)) / (1 - 1 / len(y) - U**2 @ kept)) ** 2)

    return y.mean() + (new - X.mean(axis=0)) @ Vt.T @ (s / (s**2 + min(PENALTIES, key=error)) * z)


def discriminant(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Risks, for independent features of variance 1."""
    no, yes = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    return expit((new - (no + yes) / 2) @ (yes - no) + np.log(y.mean() / (1 - y.mean())))


def judged(X: np.ndarray, y: np.ndarray, scheme: str, by: dict[str, list[str]]) -> Outcome:
    """`scheme` is "folds", "forward" in time, or "cohort": one half's model on the other."""
    rows, classes, folds = np.arange(len(y)), y.dtype.kind == "i", []
    splits = [(rows % FOLDS != fold, rows % FOLDS == fold) for fold in range(FOLDS)]
    period = periods(len(y))
    if scheme == "forward":
        splits = [(period < fold, period == fold) for fold in range(FOLDS)]
    if scheme == "cohort":
        splits = [(rows % 2 == 0, rows % 2 == 1)]
    for fold, (train, test) in enumerate(splits, 1):
        found = (discriminant if classes else ridge)(X[train], y[train], X[test])
        answers = (
            (1 * (found > 0.5), np.column_stack([1 - found, found])) if classes else (found, None)
        )
        info = RowInfo(y[test], order=period[test] * 1.0 if scheme == "forward" else None)
        folds.append(HeldOut(1, fold, rows[test], info, *answers))
    return judge(folds, CLASSES if classes else NUMBERS, by)


def periods(rows: int) -> np.ndarray:
    """Each row's period, from 0. The first third is never held out."""
    return np.floor((np.arange(rows) / rows - 1 / 3) * 1.5 * FOLDS).astype(int)


def signal(rows: int, r2: float, noise: str, scheme: str, rng: Rng) -> bool:
    X = rng.normal(size=(rows, 8))
    errors = rng.normal(size=rows) if noise == "normal" else rng.lognormal(size=rows) / 2.16
    y = np.sqrt(r2) * X[:, 0] + np.sqrt(1 - r2) * errors
    return judged(X, y, scheme, {}).verdict == "beats_baseline"


def risks(rows: int, share: float, gap: float, rng: Rng) -> bool:
    """Whether any use of a classifier is said to beat the baseline."""
    X, y = rng.normal(size=(rows, 8)), rng.permutation(1 * (np.arange(rows) < share * rows))
    X[:, 0] += gap * y
    return "beats_baseline" in judged(X, y, "folds", {}).verdicts.values()


def failure(rows: int, sites: int, share: float | None, scheme: str, fault: bool, rng: Rng) -> bool:
    """With a `fault`, the features say nothing at one site, or ever less as time goes on."""
    X, site = rng.normal(size=(rows, 4)), rng.integers(max(sites, 1), size=rows)
    effect = np.where(site == 0, 0, 1.0) if sites else np.linspace(1.5, 0, rows)
    effect = effect if fault else 1.0
    if share:
        y = 1 * (rng.random(rows) < share)
        X[:, 0] += 1.5 * effect * y
    else:
        y = 2 * effect * X[:, 0] + rng.normal(size=rows)
    by = {"site": site} if sites else {PERIOD: periods(rows)}
    outcome = judged(X, y, scheme, {name: list(map(str, by[name])) for name in by})
    return any(subgroup_failures(outcome, (CLASSES if share else NUMBERS).metrics, 0.95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)

    def line(name: str, false: Callable[[Rng], bool], true: Callable[[Rng], bool]) -> None:
        alarms = np.mean([false(rng) for _ in range(options.runs)])
        found = np.mean([true(rng) for _ in range(options.runs // 4)])
        print(f"{name:52}{alarms:8.1%}{found:8.0%}", flush=True)

    print(f"{'A regression beats the baseline':52}{'noise':>8}{'R² 0.08':>8}")
    for rows, noise, scheme in (
        (60, "normal", "folds"),
        (900, "normal", "folds"),
        (900, "skewed", "folds"),
        (60, "skewed", "cohort"),
        (900, "normal", "cohort"),
    ):
        cases = (partial(signal, rows, r2, noise, scheme) for r2 in (0, 0.08))
        line(f"{rows} rows, {noise} noise, {scheme}", *cases)
    print(f"\n{'A classifier beats it, at any use':52}{'noise':>8}{'1 sd':>8}")
    for rows, share in ((100, 0.5), (500, 0.08)):
        line(f"{rows} rows, {share:.0%} events", *(partial(risks, rows, share, g) for g in (0, 1)))
    print(f"\n{'A site fails, or the model decays':52}{'equal':>8}{'faulty':>8}")
    for rows, sites, share, scheme in (
        (800, 4, 0.3, "folds"),
        (2000, 4, 0.05, "folds"),
        (1600, 4, 0.3, "cohort"),
        (2400, 20, 0.2, "cohort"),
        (400, 4, None, "folds"),
        (800, 10, None, "cohort"),
        (1500, 0, 0.3, "forward"),
        (600, 0, None, "forward"),
    ):
        cases = (partial(failure, rows, sites, share, scheme, fault) for fault in (False, True))
        target = f"{share:.0%} events" if share else "regression"
        line(f"{rows} rows, {sites or 'no'} sites, {target}, {scheme}", *cases)


if __name__ == "__main__":
    main()
