"""The options of a search, each declared once.

The command's flags, the API's fields and the estimators' conversions all derive from these. This
module imports nothing heavy, so that `--help` stays quick.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from automl_core.core.records import Document, Params

FEWEST_ROWS = 10
MOST_TRIALS = 10_000


@dataclass(frozen=True)
class Option:
    metavar: str | None
    help: str
    type: type = str
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None  # of a whole number
    repeatable: bool = False
    served: bool = True  # whether a request to the server may set it


def _option(default: Any, *words: Any, **traits: Any) -> Any:
    metadata = {"option": Option(*words, **traits)}
    if default is dict:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def _names(metavar: str, text: str) -> Any:
    return _option((), metavar, text, repeatable=True)


def _whole(low: int, high: int, text: str, default: int | None = None) -> Any:
    return _option(default, "N", text, int, bounds=(low, high))


@dataclass(frozen=True)
class Settings:
    """What a run searches, and how. Planning replaces empty, None and "auto" with defaults."""

    models: tuple[str, ...] = _names("NAME", "Search only the models named.")
    scorers: tuple[str, ...] = _names("NAME", "Search only the feature scorers named.")
    strategies: tuple[str, ...] = _names("NAME", "Search only the strategies named.")
    preprocess: tuple[str, ...] = _names(
        "NAME",
        "Put a transformer, such as pca, before the model. Add none to search without it too.",
    )
    params: Mapping[str, Params] = _option(
        dict,
        "PLUGIN.NAME=VALUE",
        "Fix a plugin's parameter.",
        repeatable=True,
        served=False,
    )
    keep: tuple[str, ...] = _names(
        "COL", "Put a column in every model, and unpenalised in its equation."
    )
    spline: tuple[str, ...] = _names("COL", "Give a number a curve in every model's equation.")
    max_features: int | None = _whole(1, 2**31, "The most features that the final model may use.")
    stop_words: tuple[str, ...] = _option(
        (), "english|FILE", "Terms that score zero.", served=False
    )
    metric: str | None = _option(
        None,
        "NAME",
        "Choose and judge by this, such as balanced_accuracy, auc or mae.  [default: choose by "
        "brier and judge by error; rmse for regression; integrated_brier and concordance for "
        "survival]",
    )
    positive: str | None = _option(
        None, "LABEL", "The class that sensitivity refers to, or the event's value."
    )
    threshold: str | None = _option(
        None,
        "RULE",
        "When to predict the positive class: from a probability such as 0.2, or for "
        "sensitivity:0.9, specificity:0.9 or cost:5 (a miss against a false alarm).",
    )
    prevalence: float | None = _option(
        None,
        "SHARE",
        "The positive class's share in the population, if not that of these rows.",
        float,
    )
    horizon: float | None = _option(
        None,
        "TIME",
        "In a survival run, predict the risk by this time.  [default: within the median follow-up]",
        float,
    )
    trials: int | None = _whole(1, MOST_TRIALS, "Trials in each search.")
    sampler: str | None = _option(
        None, "NAME", "The Optuna sampler that proposes trials, such as random.  [default: tpe]"
    )
    time_limit: float | None = _option(
        None, "SECONDS", "Set the number of trials to fit this time.", float, served=False
    )
    outer: str = _option(
        "auto",
        "SCHEME",
        "The folds behind the estimate: auto, 5x10 (repeats x folds), loo, holdout:0.3 or none.",
    )
    inner: int | None = _whole(2, 100, "The folds that score a trial.")
    search_rows: int | None = _whole(FEWEST_ROWS, 2**31, "Search on a sample; refit on all.")
    select: Literal["best", "simplest"] = _option(
        "best",
        None,
        "The best trial, or the simplest within one standard error of it.",
        choices=("best", "simplest"),
    )
    blend: int | None = _whole(
        1,
        100,
        "Average the best N model families; 1 takes the best trial.  [default: a weighted blend]",
    )
    confidence: float = _option(0.95, "SHARE", "The intervals' level.  [default: 0.95]", float)
    seed: int = _whole(0, 2**32 - 1, "Fixes the result.  [default: 0]", default=0)

    @classmethod
    def load(cls, document: Document) -> Settings:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        values: Document = {k: tuple(v) if isinstance(v, list) else v for k, v in document.items()}
        return cls(**values)


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
