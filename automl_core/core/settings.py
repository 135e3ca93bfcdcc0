"""The options of a search. This module imports nothing heavy, so that `--help` stays quick."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from automl_core.core.options import READ_OPTIONS, Option, one_of, option, several
from automl_core.core.records import Params

FEWEST_ROWS = 10
MOST_TRIALS = 10_000


def _whole(low: int, high: int, text: str, default: int | None = None) -> Any:
    return option(default, "N", text, type=int, bounds=(low, high))


@dataclass(frozen=True)
class Settings:
    """What a run searches, and how. Planning replaces empty, None and "auto" with defaults."""

    models: tuple[str, ...] = several("NAME", "Search only the models named.")
    scorers: tuple[str, ...] = several("NAME", "Search only the feature scorers named.")
    strategies: tuple[str, ...] = several("NAME", "Search only the strategies named.")
    preprocess: tuple[str, ...] = several(
        "NAME",
        "Put a transformer, such as pca, before the model. Add none to search without it too.",
    )
    params: Mapping[str, Params] = option(
        {}, "PLUGIN.NAME=VALUE", "Fix a plugin's parameter.", repeatable=True, served=False
    )
    keep: tuple[str, ...] = several("COL", READ_OPTIONS["keep"].help)
    spline: tuple[str, ...] = several("COL", "Give a number a curve in every model's equation.")
    max_features: int | None = _whole(1, 2**31, "The most features that the final model may use.")
    stop_words: tuple[str, ...] = option((), "english|FILE", "Terms that score zero.", served=False)
    metric: str | None = option(
        None,
        "NAME",
        "Choose and judge by this, such as balanced_accuracy, auc or mae.  [default: choose by "
        "brier and judge by error; rmse for regression; integrated_brier and concordance for "
        "survival]",
    )
    positive: str | None = option(
        None, "LABEL", "The class that sensitivity refers to, or the event's value."
    )
    threshold: str | None = option(
        None,
        "RULE",
        "When to predict the positive class: from a probability such as 0.2, or for "
        "sensitivity:0.9, specificity:0.9 or cost:5 (a miss against a false alarm).",
    )
    prevalence: float | None = option(
        None,
        "SHARE",
        "The positive class's share in the population, if not that of these rows.",
        type=float,
    )
    horizon: float | None = option(
        None,
        "TIME",
        "In a survival run, predict the risk by this time.  [default: within the median follow-up]",
        type=float,
    )
    trials: int | None = _whole(1, MOST_TRIALS, "Trials in each search.")
    sampler: str | None = option(
        None, "NAME", "The Optuna sampler that proposes trials, such as random.  [default: tpe]"
    )
    time_limit: float | None = option(
        None, "SECONDS", "Set the number of trials to fit this time.", type=float, served=False
    )
    outer: str = option(
        "auto",
        "SCHEME",
        "The folds behind the estimate: auto, 5x10 (repeats x folds), loo, holdout:0.3 or none.",
    )
    inner: int | None = _whole(2, 100, "The folds that score a trial.")
    search_rows: int | None = _whole(FEWEST_ROWS, 2**31, "Search on a sample; refit on all.")
    select: Literal["best", "simplest"] = one_of(
        "best",
        "simplest",
        text="The best trial, or the simplest within one standard error of it.",
        default="best",
    )
    blend: int | None = _whole(
        1,
        100,
        "Average the best N model families; 1 takes the best trial.  [default: a weighted blend]",
    )
    confidence: float = option(0.95, "SHARE", "The intervals' level.  [default: 0.95]", type=float)
    seed: int = _whole(0, 2**32 - 1, "Fixes the result.  [default: 0]", default=0)


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
