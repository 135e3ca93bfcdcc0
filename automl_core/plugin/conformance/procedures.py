"""The rules for the plugins that learn nothing: strategies, samplers, splitters and metrics."""

from collections.abc import Collection
from itertools import islice

import numpy as np
import optuna

from automl_core.core.arrays import Floats, Ints
from automl_core.plugin import Metric, Sampler, SearchStrategy, Splitter, calls
from automl_core.plugin.conformance.examples import TASKS, predictions
from automl_core.plugin.conformance.rules import Case, check_record, require, require_close
from automl_core.plugin.rows import Rows, are_positions
from automl_core.tasks import Task

TRIALS = 15
SCORES = {
    "one feature": np.array([1.0]),
    "features with distinct scores": np.array([0.3, -1.0, 2.0, 0.0, 0.9, 5.0, 1.5]),
    "features with equal scores": np.zeros(5),
    "features of which some score -inf": np.array([-np.inf, 1.0, -np.inf, 2.0]),
    "100 features": np.sin(np.arange(100.0)),
}
ROWS = np.arange(120)
TABLES = {
    "rows with no strata": Rows(len(ROWS)),
    "rows of three classes": Rows(len(ROWS), strata=ROWS % 3),
    "rows in groups": Rows(len(ROWS), strata=ROWS % 2, groups=7 * (ROWS % 30)),
}


def check_strategy(strategy: SearchStrategy) -> None:
    """Runs the strategy on made-up scores.

    Parameters
    ----------
    strategy : SearchStrategy

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(strategy, SearchStrategy)
    for description, scores in SCORES.items():
        most = min(len(scores), strategy.max_size or len(scores), 10)
        sizes = [len(scores)] if strategy.scorer == "none" else sorted({1, (most + 1) // 2, most})
        for max_size in sizes:
            rule = Case(strategy, f"on {description} (max_size={max_size})").rule
            with rule("runs"):
                found = _subsets(strategy, scores, max_size)
            with rule("valid subsets"):
                wanted = f"a set of whole numbers from 0 to {len(scores) - 1}"
                for each in found:
                    require(are_positions(np.array(each), len(scores)), f"{each} is not {wanted}.")
            with rule("sizes"):
                lengths = [len(subset) for subset in found]
                require(lengths, "It yields no subset.")
                require(len(set(lengths)) == len(lengths), "It yields two subsets of one size.")
                require(max(lengths) <= max_size, f"It yields a subset of {max(lengths)} features.")
                single = strategy.scorer != "none" or len(lengths) == 1
                require(single, 'With `scorer="none"`, it must yield exactly one subset.')
            with rule("repeatable"):
                same = _subsets(strategy, scores, max_size) == found
                require(same, "The same scores gave other subsets. Fix any seed.")


def _subsets(strategy: SearchStrategy, scores: Floats, max_size: int) -> list[list[int]]:
    def score(candidates: Ints, given: Ints = calls.NO_FEATURES) -> Floats:
        return np.asarray(scores[np.asarray(candidates, dtype=np.intp)] / (1 + len(given)))

    found, subsets = [], strategy.search(score, len(scores), max_size)
    for subset in islice(subsets, len(scores) + 1):  # it may not end
        require(isinstance(subset, Collection), "It gives features. Yield whole subsets.")
        found.append(np.sort(list(subset)).tolist())
    return found


def check_sampler(sampler: Sampler) -> None:
    """Runs a small study over a conditional space twice, from one seed.

    Parameters
    ----------
    sampler : Sampler

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(sampler, Sampler)
    rule = Case(sampler, "on a conditional space").rule
    with rule("runs"):
        first = _proposals(sampler)
    with rule("repeatable"):
        require(_proposals(sampler) == first, "One seed gave two studies. Pass it to the sampler.")


def _proposals(sampler: Sampler) -> list[dict[str, object]]:
    with calls.quiet_optuna():
        study = optuna.create_study(sampler=calls.new_sampler(sampler, 0))
        for _ in range(TRIALS):
            trial = study.ask()
            if trial.suggest_categorical("model", ["a", "b"]) == "a":
                study.tell(trial, trial.suggest_float("a.x", 0.1, 10, log=True))
            else:
                study.tell(trial, trial.suggest_int("b.n", 1, 9))
    return [trial.params for trial in study.trials]


def check_splitter(splitter: Splitter) -> None:
    """Splits small tables, with and without classes and groups.

    Parameters
    ----------
    splitter : Splitter

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(splitter, Splitter)
    for description, rows in TABLES.items():
        rule = Case(splitter, f"on {description}").rule
        with rule("runs"):
            first = _folds(splitter, rows)
        with rule("valid splits"):
            require(first, "It yields no split.")
            for train, held_out in first:
                rows.checked(train, held_out)
        with rule("repeatable"):
            same = _folds(splitter, rows) == first
            require(same, "One seed gave two results. Draw only from `rng`.")


def _folds(splitter: Splitter, rows: Rows) -> list[list[list[int]]]:
    found = islice(splitter.split(rows, splitter.size, np.random.default_rng(0)), 10 * rows.count)
    return [[np.asarray(side).tolist() for side in pair] for pair in found]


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
    defined = [_check_estimate(metric, task) for task in TASKS if task.name in metric.tasks]
    with Case(metric, "on any of the test predictions").rule("defined"):
        require(any(defined), "It never gives a finite number.")


def _check_estimate(metric: Metric, task: Task) -> bool:
    """Whether the metric is defined for this task's predictions."""
    rule = Case(metric, f"in {task.name}").rule
    good, useless = (predictions(task, len(ROWS), signal) for signal in (2.0, 0.0))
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
        backwards = np.array(metric.value(good.take(ROWS[::-1])), dtype=float)
        require_close(backwards, estimate.value, "It depends on the order of the rows.")
    if metric.selectable:
        with rule("direction"):
            complaint = "Useless predictions score better than good ones. Set `greater_is_better`."
            for other in (metric.value(useless), metric.without_features(good)):
                require(other is None or metric.sign * (other - estimate.value) >= 0, complaint)
    return True
