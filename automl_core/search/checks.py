"""What is refused or warned of in the table and the settings, before a run starts."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.core.settings import FEWEST_ROWS, OPTIONS, Settings
from automl_core.core.table import Dataset, name_key
from automl_core.plugin.registry import Registry
from automl_core.plugin.splines import FEWEST_VALUES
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
    if (groups := data.info.units.max() + 1) < FEWEST_GROUPS:
        message = f"Too few groups: nested folds need {FEWEST_GROUPS}, and there are {groups}."
        raise AutoMLError(message, option="group")


def check_settings(settings: Settings, data: Dataset) -> None:
    for name, option in OPTIONS.items():
        value = getattr(settings, name)
        if option.choices and value not in option.choices:
            raise unknown(f"rule to {name} by named", value, option.choices)
        if option.bounds and value is not None:
            low, high = option.bounds
            if not (isinstance(value, int) and low <= value <= high):
                message = f"It must be a whole number from {low} to {high:,}: {value}."
                raise AutoMLError(message, option=name)
    if not 0 < settings.confidence < 1:
        message = f"It must lie between 0 and 1, as 0.95: {settings.confidence}."
        raise AutoMLError(message, option="confidence")
    if settings.time_limit is not None and not 0 < settings.time_limit < math.inf:
        message = f"It must be a positive time in seconds: {settings.time_limit}."
        raise AutoMLError(message, option="time_limit")
    if (kept := len({*settings.keep, *settings.spline})) > (most := settings.max_features or kept):
        message = f"It allows {most}, and {kept} columns are kept. Raise it, or keep fewer."
        raise AutoMLError(message, option="max_features")
    if settings.select == "simplest" and (settings.blend or 1) > 1:
        message = "The simplest trial is one model, and a blend is several. Ask for one of them."
        raise AutoMLError(message, option="blend")
    if settings.threshold is not None and len(data.classes) != 2:
        raise AutoMLError(TWO_CLASSES, option="threshold")


def with_known_names(settings: Settings, data: Dataset, registry: Registry) -> Settings:
    """The settings with columns and stop words as the table spells them. A curve is kept too."""
    keep = _columns(settings.keep + settings.spline, data, registry)
    spline, numeric = _columns(settings.spline, data, registry), data.table.layout.numeric
    for name in spline:
        cells = data.table.dense[:, numeric.index(name)] if name in numeric else np.empty(0)
        if len(np.unique(cells[~np.isnan(cells)])) < FEWEST_VALUES:
            raise AutoMLError(
                f"A curve needs a number with {FEWEST_VALUES} values or more, unlike {name!r}.",
                option="spline",
            )
    words = {name_key(word) for word in settings.stop_words}
    if settings.stop_words == ("english",):
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

        words = set(ENGLISH_STOP_WORDS)
    return replace(settings, keep=keep, spline=spline, stop_words=tuple(sorted(words)))


def _columns(names: tuple[str, ...], data: Dataset, registry: Registry) -> tuple[str, ...]:
    layout = data.table.layout
    columns = {name_key(name): name for name in layout.columns} if names else {}
    for name in names:
        if name_key(name) not in columns:
            raise unknown("feature named", name, layout.columns)
        if columns[name_key(name)] in layout.text:
            raise AutoMLError(
                f"{name!r} is a text column, whose terms are the features.",
                remedy("To keep every term", strategies=registry.strategy_needing("none")),
                option="keep",
            )
    return tuple(sorted({columns[name_key(name)] for name in names}))


def check_metric(scoring: Scoring, data: Dataset) -> None:
    """Refuses a metric that is undefined even for perfect predictions of these numbers."""
    task, metric = scoring.task, scoring.selection
    if task.probabilistic or metric.squared or not metric.estimate:
        return
    if metric.value(Predictions.unsplit(data.info, (data.y, None), task)) is None:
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
            other = data.classes[1 - code]
            message = f"Sensitivity refers to {resolved.positive!r}, the larger class."
            yield Problem.remark(
                message, remedy(f"If you are looking for {other!r}", positive=other)
            )
