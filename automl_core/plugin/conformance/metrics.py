"""The rules for a metric."""

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.rows import RowInfo
from automl_core.plugin.conformance.examples import TASKS, censored_times
from automl_core.plugin.conformance.rules import Case, check_record, require, require_close
from automl_core.stats.intervals import Sampling
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Task

ROWS = 120


def check_metric(metric: Metric) -> None:
    """Scores good and useless predictions of each task that the metric takes.

    Parameters
    ----------
    metric : Metric

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(metric, Metric)
    defined = [_check(metric, task) for task in TASKS if task.name in metric.tasks]
    with Case(metric, "on any of the test predictions").rule("defined"):
        require(any(defined), "It never gives a finite number.")


def _check(metric: Metric, task: Task) -> bool:
    rule = Case(metric, f"in {task.name}").rule
    good, useless = _predictions(task, signal=2.0), _predictions(task, signal=0.0)
    with rule("runs"):
        estimate = metric.evaluate(good)
    if estimate is None:
        return False
    with rule("valid interval"):
        ends = [estimate.low, estimate.value, estimate.high]
        require(np.isfinite(ends).all() and ends == sorted(ends), f"It gave {estimate}.")
    with rule("repeatable"):
        require(metric.evaluate(good) == estimate, "It gave two answers. Fix any seed.")
    with rule("row order"):
        backwards = np.array(metric.value(good.take(np.arange(ROWS)[::-1])), dtype=float)
        require_close(backwards, np.array(estimate.value), "It depends on the order of the rows.")
    if metric.selectable:
        with rule("direction"):
            complaint = "Useless predictions score better than good ones. Set `greater_is_better`."
            for other in (metric.value(useless), metric.without_features(good)):
                require(other is None or metric.sign * (other - estimate.value) >= 0, complaint)
    return True


def _predictions(task: Task, signal: float) -> Predictions:
    rng, classes = np.random.default_rng(0), len(task.classes)
    actual: Targets
    if classes:
        actual = np.arange(ROWS) % classes
        odds = np.exp(signal * np.eye(classes)[actual] + rng.normal(0, 0.7, (ROWS, classes)))
        output = odds / odds.sum(axis=1, keepdims=True)
    elif task.times:
        scores = rng.normal(0, 1, ROWS)
        actual = censored_times(scores)
        hazards = np.exp(signal / 2 * scores + rng.normal(0, 0.3, ROWS))
        output = -np.expm1(-np.outer(hazards, task.times))
    else:
        actual = rng.normal(10, 1, ROWS)
        output = 10 + signal / 2 * (actual - 10) + rng.normal(0, 0.3, ROWS)
    answers = task.decide(RowInfo(actual), output, None).answer(output)
    sampling = Sampling(0.95, resamples=40)
    return Predictions.single(RowInfo(actual), answers, np.arange(ROWS) // 24, task, sampling)
