"""What is refused or warned of before a run starts."""

import math
from collections.abc import Iterator

import numpy as np

from automl_core.core.problems import AutoMLError, Problem, listed, remedy, unknown
from automl_core.core.settings import FEWEST_ROWS, OPTIONS, Settings
from automl_core.core.table import Dataset
from automl_core.search.outer import Outer, OuterSplits
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions
from automl_core.stats.scoring import Scoring
from automl_core.tasks.base import TWO_CLASSES

FEWEST_GROUPS = 4


def check_data(data: Dataset) -> None:
    if len(data) < FEWEST_ROWS:
        raise AutoMLError(
            f"Too few rows: a search needs {FEWEST_ROWS}, and there are {len(data)} (n_samples = "
            f"{len(data)}). Add rows."
        )
    if (data.y == data.y[0]).all():
        only = f"one class, {data.classes[data.y[0]]!r}" if data.classes else "one value"
        raise AutoMLError(
            f"The target {data.target!r} has only {only}, so there is nothing to predict. Choose "
            f"another target, or add other rows."
        )
    if not len(data.table.layout.features):
        raise AutoMLError("No feature is left. Add columns beside the target, or drop fewer.")
    if (
        data.info.groups is not None
        and (groups := len(np.unique(data.info.groups))) < FEWEST_GROUPS
    ):
        raise AutoMLError(
            f"Too few groups: nested folds need {FEWEST_GROUPS}, and there are {groups}.",
            option="group",
        )


def check_settings(settings: Settings) -> None:
    for name, option in OPTIONS.items():
        value = getattr(settings, name)
        if option.choices and value not in option.choices:
            raise unknown(f"rule to {name} by named", value, option.choices)
        if option.bounds and value is not None:
            low, high = option.bounds
            if not (isinstance(value, int) and low <= value <= high):
                raise AutoMLError(
                    f"It must be a whole number from {low} to {high:,}: {value}.", option=name
                )
    if not 0 < settings.confidence < 1:
        raise AutoMLError(
            f"It must lie between 0 and 1, as 0.95: {settings.confidence}.", option="confidence"
        )
    if settings.time_limit is not None and not 0 < settings.time_limit < math.inf:
        raise AutoMLError(
            f"It must be a positive time in seconds: {settings.time_limit}.", option="time_limit"
        )
    if (kept := len({*settings.keep, *settings.spline})) > (settings.max_features or math.inf):
        raise AutoMLError(
            f"It allows {settings.max_features}, and {kept} columns are kept. "
            f"Raise it, or keep fewer.",
            option="max_features",
        )
    if settings.select == "simplest" and (settings.blend or 1) > 1:
        raise AutoMLError(
            "The simplest trial is one model, and a blend is several. Ask for one of them.",
            option="blend",
        )


def check_threshold(settings: Settings, data: Dataset) -> None:
    if settings.threshold is not None and len(data.classes) != 2:
        raise AutoMLError(TWO_CLASSES, option="threshold")


def check_metric(scoring: Scoring, data: Dataset) -> None:
    """Refuses a metric that is undefined even for perfect predictions of these numbers."""
    task, metric, one_fold = scoring.task, scoring.selection, np.zeros(len(data), np.intp)
    if task.probabilistic or metric.squared or not metric.estimate:
        return
    perfect = Predictions.single(data.info, (data.y, None), one_fold, task, Sampling(0.95))
    if metric.value(perfect) is None:
        raise AutoMLError(
            f"{metric.name} is {metric.summary}. It is undefined for {data.target!r}, which runs "
            f"from {data.y.min():g} to {data.y.max():g}. Choose another.",
            option="metric",
        )


def positive_problems(asked: Settings, resolved: Settings, data: Dataset) -> Iterator[Problem]:
    """A remark if the positive class is the larger, since the rarer is usually of interest."""
    if asked.positive is None and resolved.positive in data.classes:
        code = data.classes.index(resolved.positive)
        if (data.y == code).mean() > 0.5:
            message = f"Sensitivity refers to {resolved.positive!r}, the larger class."
            other = data.classes[1 - code]
            yield Problem.remark(
                message,
                remedy(f"If you are looking for {other!r}", positive=other),
            )


def check_splits(outer: Outer, splits: OuterSplits, data: Dataset) -> None:
    """Refuses outer splits within which a search could make no inner folds."""
    if outer.name != "none" and not splits.held_out:
        raise AutoMLError(
            f"{outer} gives no split of these rows. Choose another scheme.", option="outer"
        )
    single = len(splits.held_out) == 1
    for fold in splits.held_out:
        train, held_out = splits[fold]
        units = len(np.unique(data.info.units[train]))
        if single and (len(held_out) < 2 or units < FEWEST_GROUPS - 1):
            raise AutoMLError(
                f"{outer} leaves {len(train)} rows to train on and {len(held_out)} to hold out. "
                f"Choose a share nearer to 0.3.",
                option="outer",
            )
        if units < 2:
            unit = "row" if data.info.groups is None else "group"
            raise AutoMLError(
                f"{outer} leaves one {unit} to train on, and inner folds need two. Use more folds.",
                remedy(f"To hold out one {unit} at a time", outer="loo"),
                option="outer",
            )


def split_problems(splits: OuterSplits, data: Dataset) -> Iterator[Problem]:
    if not splits.held_out:
        return
    scored = np.concatenate(list(splits.held_out.values()))
    if len(scored) == len(splits.held_out) == len(data):
        message = (
            "Leave-one-out can mislead when the signal is weak: removing a row tips the class "
            "shares against it, so error reads high and AUC low. Prefer repeated folds."
        )
        yield Problem.note("leave_one_out", message)
    seen = np.unique(data.y[scored])
    if absent := [repr(label) for code, label in enumerate(data.classes) if code not in seen]:
        message = (
            f"No held-out row is of class {listed(absent)}, so the estimate says nothing about "
            "such rows. Use folds, or hold out more."
        )
        yield Problem.note("few_rows_in_class", message)
