"""CPU time of greedy selection and of λ paths, against scikit-learn, on one thread.

python benchmarks/fast_paths.py [--only greedy paths] [--seeds 5]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from automl_core.plugin import Columns, TrainingRows
from automl_core.plugin.calls import subset_of_size
from automl_core.plugin.registry import Registry
from automl_plugins.linear.l1 import l1_path
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import Binomial, Multinomial
from common import cpu_seconds, shifted, texts

Folds = list[tuple[np.ndarray, np.ndarray]]
LAMBDAS = np.geomspace(0.3, 0.003, 10)


def folds_of(y: np.ndarray, seed: int) -> Folds:
    return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y))


def greedy(direction: str, size: int, X: np.ndarray, y: np.ndarray, seeds: int) -> None:
    """The rows divide evenly into the folds, so the mean of their accuracies is the pooled one."""
    registry, count = Registry.load(), X.shape[1]
    columns = Columns(np.arange(count).astype(str), np.zeros(count, dtype=int))

    def ours(folds: Folds) -> np.ndarray:
        options = {"smoothing": 0.0, "variance_smoothing": 0.0}
        rows = TrainingRows(
            X=X,
            y=y,
            classes=("0", "1"),
            groups=None,
            columns=columns,
            options=options,
            folds=lambda: folds,
        )
        score = registry.scorers["cv_accuracy"].prepare(rows)
        return subset_of_size(registry.strategies[direction], score, count, size)

    def correct(model: GaussianNB, X: np.ndarray, y: np.ndarray) -> int:
        """Accuracy as a count, so that rounding cannot break a tie."""
        return (model.predict(X) == y).sum()

    times, same = [], 0
    for seed in range(seeds):
        folds = folds_of(y, seed)
        selector = SequentialFeatureSelector(
            GaussianNB(), n_features_to_select=size, direction=direction, cv=folds, scoring=correct
        )
        theirs, _ = cpu_seconds(partial(selector.fit, X, y))
        batch, subsets = cpu_seconds(lambda folds=folds: [ours(folds) for _ in range(20)])
        times.append((theirs, batch / len(subsets)))
        same += np.array_equal(subsets[0], selector.get_support(indices=True))
    theirs, mine = np.mean(times, axis=0)
    print(
        f"{direction} to {size} of {count}: {theirs / mine:,.0f}× ({theirs:.2f} s against "
        f"{1000 * mine:.2f} ms); the same subset in {same} of {seeds}",
        flush=True,
    )


def objective(X: object, y: np.ndarray, weights: np.ndarray, strength: float, l1: bool) -> float:
    scores = X @ weights[1:] + weights[0]
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    penalty = np.abs(weights[1:]).sum() if l1 else (weights[1:] ** 2).sum() / 2
    losses = np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(y)), y]
    return losses.mean() + strength * penalty


def our_path(X: object, y: np.ndarray, lambdas: np.ndarray, l1: bool) -> list[np.ndarray]:
    loss = Binomial(y) if y.max() == 1 else Multinomial(y)
    return list((l1_path if l1 else l2_path)(X, loss, lambdas))


def our_cross_validation(X: object, y: np.ndarray, lambdas: np.ndarray, l1: bool, folds: Folds):
    """The work of LogisticRegressionCV: a scored path in each fold, then a refit."""
    losses = np.zeros(len(lambdas))
    for train, test in folds:
        held_out = X[test], y[test]
        losses += [
            objective(*held_out, w, 0, l1) for w in our_path(X[train], y[train], lambdas, l1)
        ]
    return our_path(X, y, lambdas[: losses.argmin() + 1], l1)[-1]


def excess(X: object, y: np.ndarray, lambdas: np.ndarray, l1: bool) -> float:
    """How far our objective lies above scikit-learn's at a tight tolerance, at the worst λ."""
    # A large intercept_scaling all but frees liblinear's intercept.
    tight = {"solver": "liblinear", "intercept_scaling": 1e3} if l1 else {"solver": "newton-cg"}
    if l1 and y.max() > 1:
        tight = {"solver": "saga"}
    gaps = []
    for strength, weights in list(zip(lambdas, our_path(X, y, lambdas, l1), strict=True))[::3]:
        model = LogisticRegression(
            C=1 / (len(y) * strength), l1_ratio=int(l1), tol=1e-8, max_iter=300, **tight
        ).fit(X, y)
        theirs = np.vstack([model.intercept_, model.coef_.T])
        gaps.append(objective(X, y, weights, strength, l1) - objective(X, y, theirs, strength, l1))
    return max(gaps)


def their_cross_validation(
    X: object, y: np.ndarray, lambdas: np.ndarray, l1: bool, folds: Folds, **options: object
) -> list[np.ndarray]:
    """Returns the first fold's path."""
    model = LogisticRegressionCV(
        Cs=1 / (len(folds[0][0]) * lambdas),
        l1_ratios=(int(l1),),
        cv=folds,
        scoring="neg_log_loss",
        use_legacy_attributes=False,
        **options,
    )
    return [np.roll(weights.T, 1, axis=0) for weights in model.fit(X, y).coefs_paths_[0, 0]]


def paths(name: str, X: object, y: np.ndarray, seeds: int, lambdas: np.ndarray = LAMBDAS) -> None:
    """Each contender runs at its default tolerance, and at a tighter one if that falls short."""
    for l1 in (True, False):
        penalty = "L1" if l1 else "L2"
        print(f"{name}, {penalty}: objective {excess(X, y, lambdas, l1):+.0e} from the reference")
        solvers = ["liblinear" if y.max() == 1 else "saga"] if l1 else ["lbfgs", "newton-cg"]
        if not l1 and X.shape[1] <= 100:
            solvers.append("newton-cholesky")
        for solver in solvers:
            for tol in (1e-4,) if l1 else (1e-4, 1e-5, 1e-6):
                ratio, gap = race(X, y, lambdas, l1, seeds, solver=solver, tol=tol)
                print(f"  {ratio:5.1f}× {solver} at tol={tol:.0e}, which ends {gap:.0e} above ours")
                if gap <= 1e-6:
                    break


def race(
    X: object, y: np.ndarray, lambdas: np.ndarray, l1: bool, seeds: int, **options: object
) -> tuple[float, float]:
    """Their time over ours, and their objective above ours at its worst in one fold."""
    ours = theirs = 0.0
    for seed in range(seeds):
        task = X, y, lambdas, l1, (folds := folds_of(y, seed))
        ours += cpu_seconds(partial(our_cross_validation, *task))[0]
        seconds, path = cpu_seconds(partial(their_cross_validation, *task, **options))
        theirs += seconds
    rows = X[folds[0][0]], y[folds[0][0]]
    steps = zip(lambdas, path, our_path(*rows, lambdas, l1), strict=True)
    gaps = [objective(*rows, a, at, l1) - objective(*rows, b, at, l1) for at, a, b in steps]
    return theirs / ours, max(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["greedy", "paths"])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's, on convergence and on coming defaults
    X, y = load_breast_cancer(return_X_y=True)
    with threadpool_limits(1):
        if "greedy" in options.only:
            greedy("forward", 10, scale(X[:565]), y[:565], options.seeds)
            greedy("backward", 10, scale(X[:565]), y[:565], options.seeds)
        if "paths" in options.only:
            digits = load_digits()
            paths("Breast cancer, 569×30", scale(X), y, options.seeds)
            paths("Wide, 100×5000", *shifted(100, 5000, 0), options.seeds)
            paths("Ten classes, 1797×64", scale(digits.data), digits.target, 1)
            paths("Sparse, 3000×20,000", *texts(3000, 20_000), 1, LAMBDAS / 10)
            paths("Tall, 20,000×100", *shifted(20_000, 100, 0), 1)


if __name__ == "__main__":
    main()
