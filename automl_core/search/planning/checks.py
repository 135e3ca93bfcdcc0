"""What is refused or warned of before a run starts."""

import math
from collections.abc import Iterator

import numpy as np

from automl_core.core.problems import AutoMLError, listed, unknown
from automl_core.core.records import Notice
from automl_core.core.settings import FEWEST_ROWS, OPTIONS, Settings
from automl_core.core.table import Dataset
from automl_core.search.planning.outer import Outer, OuterSplits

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
            f"The target {data.target!r} has only {only}, so there is nothing to predict. Check "
            "--target, or add other rows."
        )
    if not len(data.table.layout.features):
        raise AutoMLError("No feature is left. Add columns beside the target, or drop fewer.")
    if data.groups is not None and (groups := len(np.unique(data.groups))) < FEWEST_GROUPS:
        raise AutoMLError(
            f"Too few groups: nested folds need {FEWEST_GROUPS}, and there are {groups}. "
            "Check --group."
        )


def check_settings(settings: Settings) -> None:
    for name, option in OPTIONS.items():
        value = getattr(settings, name)
        if option.choices and value not in option.choices:
            raise unknown(f"{option.flag} rule", value, option.choices)
        if option.bounds and value is not None:
            low, high = option.bounds
            if not (isinstance(value, int) and low <= value <= high):
                raise AutoMLError(
                    f"{option.flag} must be a whole number from {low} to {high:,}: {value}."
                )
    if not 0 < settings.confidence < 1:
        raise AutoMLError(f"--confidence must lie between 0 and 1, as 0.95: {settings.confidence}.")
    if settings.time_limit is not None and not 0 < settings.time_limit < math.inf:
        raise AutoMLError(
            f"--time-limit must be a positive time in seconds: {settings.time_limit}."
        )
    if len(set(settings.keep)) > (settings.max_features or math.inf):
        raise AutoMLError(
            f"--keep names {len(set(settings.keep))} columns, and --max-features allows "
            f"{settings.max_features}. Raise it, or keep fewer."
        )
    if settings.select == "simplest" and (settings.blend or 1) > 1:
        raise AutoMLError(
            "--select simplest picks one model, and --blend several. Use one of them."
        )


def check_threshold(settings: Settings, data: Dataset) -> None:
    if settings.threshold is not None and len(data.classes) != 2:
        raise AutoMLError("--threshold needs a target with exactly two classes. Leave it out.")


def positive_notices(asked: Settings, resolved: Settings, data: Dataset) -> Iterator[Notice]:
    """The rarer class is usually the one of interest, whatever the alphabet says."""
    if asked.positive is None and resolved.positive in data.classes:
        code = data.classes.index(resolved.positive)
        if (data.y == code).mean() > 0.5:
            message = (
                f"Sensitivity refers to {resolved.positive!r}, the larger class. If you are "
                f"looking for {data.classes[1 - code]!r}, name it with --positive."
            )
            yield Notice("positive_is_larger", message)


def check_splits(outer: Outer, splits: OuterSplits, data: Dataset) -> None:
    """Each search must be able to make inner folds."""
    if outer.name != "none" and not splits.held_out:
        raise AutoMLError(f"--outer {outer} gives no split of these rows. Choose another scheme.")
    single = len(splits.held_out) == 1
    for fold in splits.held_out:
        train, held_out = splits[fold]
        units = len(train if data.groups is None else np.unique(data.groups[train]))
        if single and (len(held_out) < 2 or units < FEWEST_GROUPS - 1):
            raise AutoMLError(
                f"--outer {outer} leaves {len(train)} rows to train on and {len(held_out)} to "
                "hold out. Choose a share nearer to 0.3."
            )
        if units < 2:
            unit = "row" if data.groups is None else "group"
            raise AutoMLError(
                f"--outer {outer} leaves one {unit} to train on, and inner folds need two. Use "
                f"more folds, or --outer loo to hold out one {unit} at a time."
            )


def split_notices(splits: OuterSplits, data: Dataset) -> Iterator[Notice]:
    if not splits.held_out:
        return
    scored = np.concatenate(list(splits.held_out.values()))
    if len(scored) == len(splits.held_out) == len(data):
        message = (
            "Leave-one-out can mislead when the signal is weak: removing a row tips the class "
            "shares against it, so error reads high and AUC low. Prefer repeated folds."
        )
        yield Notice("leave_one_out", message)
    seen = np.unique(data.y[scored])
    if absent := [repr(label) for code, label in enumerate(data.classes) if code not in seen]:
        message = (
            f"No held-out row is of class {listed(absent)}, so the estimate says nothing about "
            "such rows. Use folds, or hold out more."
        )
        yield Notice("few_rows_in_class", message)
