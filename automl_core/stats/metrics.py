"""Every metric, with its interval. One that the rows cannot define is None, never NaN."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from automl_core.arrays import Floats, Targets
from automl_core.records import Estimate, Task
from automl_core.stats.auc import auc
from automl_core.stats.intervals import score_interval
from automl_core.stats.panel import Panel


@dataclass(frozen=True)
class Metric:
    estimate: Callable[[Panel], Estimate | None]
    sign: Literal[1, -1] = 1  # 1 where lower is better, so sign × value is always a loss
    task: Task = "classification"
    selectable: bool = True  # False where a model could win by always naming one class
    thresholded: bool = False  # whether the most probable class is not the best answer


def squared_errors(actual: Targets, output: Floats) -> Floats:
    """Each row's Brier score for (rows, classes) probabilities, or squared error for values."""
    if output.ndim == 1:
        return np.asarray((output - actual) ** 2)
    if output.shape[1] == 2:
        return squared_errors(actual, output[:, 1])
    misses = output.copy()
    misses[np.arange(len(actual)), actual] -= 1
    return np.asarray(np.einsum("ik,ik->i", misses, misses))


def _error(panel: Panel) -> Estimate:
    return panel.sample.proportion(panel.predicted != panel.actual)


def _recall(panel: Panel, label: int) -> Estimate | None:
    rows = panel.actual == label
    if not rows.any():
        return None
    return panel.sample.where(rows).proportion(panel.predicted[:, rows] == label)


def _balanced_accuracy(panel: Panel) -> Estimate:
    recalls = [recall for label in range(panel.classes) if (recall := _recall(panel, label))]
    value = sum(recall.value for recall in recalls) / len(recalls)
    below = math.hypot(*(recall.value - recall.low for recall in recalls)) / len(recalls)
    above = math.hypot(*(recall.high - recall.value for recall in recalls)) / len(recalls)
    return Estimate(value, max(value - below, 0.0), min(value + above, 1.0))


def _correct_among(panel: Panel, counted: np.ndarray) -> Estimate | None:
    """Accuracy on (repeats, rows) chosen cells, which count for as much as they do in the error."""
    if not counted.any():
        return None
    correct = panel.predicted == panel.actual
    size, z = panel.sample.effective_size(correct)
    return score_interval(float(correct[counted].mean()), size * float(counted.mean()), z)


def _macro_f1(panel: Panel) -> Estimate:
    """A class's F1 is 2J/(1 + J), with J the accuracy on rows that have or were given it."""
    overlaps = [
        _correct_among(panel, (panel.predicted == label) | (panel.actual == label))
        for label in range(panel.classes)
    ]
    j = np.array([(overlap.value, overlap.low, overlap.high) for overlap in overlaps if overlap])
    return Estimate(*(2 * j / (1 + j)).mean(axis=0).tolist())


def _of_two_classes(
    measure: Callable[[Panel, int], Estimate | None], positive: bool
) -> Callable[[Panel], Estimate | None]:
    def estimate(panel: Panel) -> Estimate | None:
        label = panel.positive if positive else 1 - panel.positive
        return measure(panel, label) if panel.classes == 2 else None

    return estimate


def _predictive_value(panel: Panel, label: int) -> Estimate | None:
    return _correct_among(panel, panel.predicted == label)


def _brier(panel: Panel) -> Estimate:
    losses = np.stack([squared_errors(panel.actual, repeat) for repeat in panel.probabilities])
    worst = 1.0 if panel.classes == 2 else 2.0
    brier = _with_unseen_errors(panel.sample.mean_loss(losses), panel, worst / 4)
    return replace(brier, high=min(brier.high, worst))


def _log_loss(panel: Panel) -> Estimate:
    given = panel.probabilities[:, np.arange(len(panel.actual)), panel.actual]
    loss = panel.sample.mean_loss(-np.log(np.clip(given, 1e-15, 1)))
    return _with_unseen_errors(loss, panel, math.log(2))


def _with_unseen_errors(loss: Estimate, panel: Panel, cost: float) -> Estimate:
    """Rows that were all easy cannot rule out errors, and an error costs at least this much."""
    errors = panel.sample.proportion(panel.probabilities.argmax(axis=2) != panel.actual)
    return replace(loss, high=max(loss.high, cost * errors.high))


def _rmse(panel: Panel) -> Estimate:
    mse = panel.sample.mean_loss((panel.predicted - panel.actual) ** 2)
    return Estimate(math.sqrt(mse.value), math.sqrt(mse.low), math.sqrt(mse.high))


def _mae(panel: Panel) -> Estimate:
    return panel.sample.mean_loss(np.abs(panel.predicted - panel.actual))


def _r2(panel: Panel) -> Estimate | None:
    rmse, variance = _rmse(panel), float(panel.actual.var())
    if variance == 0:
        return None
    return Estimate(*(1 - root**2 / variance for root in (rmse.value, rmse.high, rmse.low)))


METRICS = {
    "error": Metric(_error),
    "balanced_accuracy": Metric(_balanced_accuracy, -1, thresholded=True),
    "auc": Metric(auc, -1),
    "log_loss": Metric(_log_loss),
    "brier": Metric(_brier),
    "macro_f1": Metric(_macro_f1, -1, thresholded=True),
    "sensitivity": Metric(_of_two_classes(_recall, True), -1, selectable=False),
    "specificity": Metric(_of_two_classes(_recall, False), -1, selectable=False),
    "ppv": Metric(_of_two_classes(_predictive_value, True), -1, selectable=False),
    "npv": Metric(_of_two_classes(_predictive_value, False), -1, selectable=False),
    "rmse": Metric(_rmse, task="regression"),
    "mae": Metric(_mae, task="regression"),
    "r2": Metric(_r2, -1, task="regression"),
}


def selection_metric(chosen: str | None, task: Task) -> str:
    """What a search optimises. Brier score is smoother than error, so it picks better models."""
    return chosen or ("brier" if task == "classification" else "rmse")


def headline_metric(chosen: str | None, task: Task) -> str:
    """What the verdict is in."""
    return chosen or ("error" if task == "classification" else "rmse")


def estimate_all(panel: Panel) -> dict[str, Estimate]:
    task = "classification" if panel.classes else "regression"
    metrics = {name: metric for name, metric in METRICS.items() if metric.task == task}
    return {name: found for name, metric in metrics.items() if (found := metric.estimate(panel))}


def baselines(panel: Panel) -> dict[str, float]:
    """The best that these rows allow with no features, for each metric that can judge a model."""
    actual, rows = panel.actual, (1, len(panel.actual))
    if not panel.classes:
        spread = {"rmse": actual.std(), "mae": np.abs(actual - np.median(actual)).mean(), "r2": 0}
        return {name: float(value) for name, value in spread.items()}
    shares = np.bincount(actual, minlength=panel.classes) / len(actual)
    constant = replace(
        panel,
        predicted=np.full(rows, shares.argmax()),
        probabilities=np.broadcast_to(shares, (*rows, panel.classes)),
    )
    # Guessing at the classes' own rates gives a macro F1 of 1/K, more than any constant does.
    chance = 1 / np.count_nonzero(shares)
    return {
        "error": _error(constant).value,
        "balanced_accuracy": float(chance),
        "auc": 0.5,
        "log_loss": _log_loss(constant).value,
        "brier": _brier(constant).value,
        "macro_f1": float(chance),
    }
