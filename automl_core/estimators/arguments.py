"""The estimators' arguments, and how they stand to the engine's settings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from automl_core.core.options import READ_OPTIONS, Option, ReadOptions
from automl_core.core.records import Params, Workers
from automl_core.core.settings import OPTIONS, Settings
from automl_core.io.frames import in_days

T = TypeVar("T", bound=type)

Names = str | Iterable[str] | None

_PARAMETERS = """
    Parameters
    ----------
    models, scorers, strategies : str or list of str, optional
        Search only those named. By default, those that suit the data.
    params : dict, optional
        Fixed values, as ``{"l2_logistic": {"lambda": 0.1}}``.
    plugins : list, optional
        Plugin files, records, or objects with hooks.
    preprocess : str, transformer or list, optional
        A step before the model, which is fitted inside each fold. A list is searched, and may
        hold None.
    sampler : str or callable, optional
        What proposes trials: a name, or a function from a seed to an Optuna sampler.
    text, categorical, numeric : str or list of str, optional
        Columns to read as free text, as levels, or as amounts.
    drop : str or list of str, optional
        Columns to leave out.
    feature : str or list of str, optional
        Columns that are ordinary features, though they look like identifiers or leaks.
    missing : value or list, optional
        More spellings of a missing cell, such as -999.
    recode : dict, optional
        Numbers for cells that are not numbers, as ``{"<0.5": 0.25}``.
    dates : {"dmy", "mdy"}, optional
        The order in a date such as 01/02/2003.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are given as text.
    independent : bool, default False
        Whether the rows are independent, however alike they look.
    as_is : bool, default False
        Whether to predict rows that are plainly unlike those of training.
    censored : value or list, optional
        The values of a survival run's event column that mean censoring.
    keep : str or list of str, optional
        Columns that are in every subset of features and every equation.
    spline : str or list of str, optional
        Numeric columns that get a curve in every equation.
    max_features : int, optional
        The most features that the final model may use.
    stop_words : "english" or list of str, optional
        Terms that score zero.
    metric : str or callable, optional
        What to choose and judge by: a name, or a loss of ``(actual, predicted)``.
    positive : label, optional
        The class that risks and sensitivity refer to, or the value that means the event.
    threshold : float or str, optional
        The cut-off for the positive class: a probability, or a rule such as "sensitivity:0.9",
        "specificity:0.9" or "cost:5".
    prevalence : float, optional
        The positive class's share in the population, if it is not that of these rows.
    horizon : float or timedelta, optional
        The time by which a survival model predicts the risk.
    trials : int, optional
        The trials in each search.
    time_limit : float, optional
        Seconds to which the number of trials is fitted.
    outer : str, int, splitter, list of (train, test) or None, default "auto"
        The folds behind the estimate, such as "5x10", "loo" or "holdout:0.3". None gives none.
    inner : int, optional
        The folds that score a trial.
    search_rows : int, optional
        Search on a sample of this size, and refit on all rows.
    select : {"best", "simplest"}, default "best"
        The best trial, or the simplest within one standard error of it.
    blend : int, optional
        Average the best N families, where 1 is the best trial. By default, a weighted blend.
    confidence : float, default 0.95
        The intervals' level.
    db : str or path, optional
        The file or URL of a database to store the run in. By default nothing is stored.
    name : str, optional
        The run's name, for reports and comparisons.
    random_state : int, RandomState or None, default 0
        The seed.
    n_jobs : int, optional
        Processes to search in: one by default, and -1 for every core.
    """


def with_parameters(estimator: T) -> T:
    """Ends a class's docstring with the arguments that all the estimators share."""
    estimator.__doc__ = f"{(estimator.__doc__ or '').rstrip()}\n{_PARAMETERS}"
    return estimator


@dataclass(kw_only=True, eq=False, repr=False)
class Arguments(BaseEstimator):  # type: ignore[misc]
    models: Names = None
    scorers: Names = None
    strategies: Names = None
    params: Mapping[str, Params] | None = None
    plugins: Iterable[object] | None = None
    preprocess: Any = None
    sampler: Any = None
    text: Names = None
    categorical: Names = None
    drop: Names = None
    numeric: Names = None
    feature: Names = None
    missing: Any = None
    recode: Mapping[str, float] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    independent: bool = False
    as_is: bool = False
    censored: Any = None
    keep: Names = None
    spline: Names = None
    max_features: int | None = None
    stop_words: Names = None
    metric: str | Callable[[Any, Any], float] | None = None
    positive: object = None
    threshold: float | str | None = None
    prevalence: float | None = None
    horizon: Any = None
    trials: int | None = None
    time_limit: float | None = None
    outer: Any = "auto"
    inner: int | None = None
    search_rows: int | None = None
    select: Literal["best", "simplest"] = "best"
    blend: int | None = None
    confidence: float = 0.95
    db: str | PathLike[str] | None = None
    name: str | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        """A generator would be spent by the first fit, and cannot be cloned."""
        if isinstance(self.plugins, Iterator):
            self.plugins = list(self.plugins)
        if isinstance(self.outer, Iterator):
            self.outer = list(self.outer)

    @property
    def _workers(self) -> Workers:
        return Workers(1 if self.n_jobs is None else self.n_jobs)

    def _read_options(self, **roles: Any) -> ReadOptions:
        recode = tuple(f"{text}={number}" for text, number in (self.recode or {}).items())
        return ReadOptions(**self._values(_READING, recode=recode, **roles))

    def _settings(self, **named: Any) -> Settings:
        """`named` holds the engine's names for the arguments that are Python objects."""
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        params = {
            plugin: {name: plain(value) for name, value in fixed.items()}
            for plugin, fixed in (self.params or {}).items()
        }
        horizon = None if self.horizon is None else in_days(np.array([self.horizon])).item()
        converted = {"params": params, "horizon": horizon, "outer": str(self.outer), **named}
        return Settings(**self._values(OPTIONS, seed=int(seed), **converted))

    def _values(self, options: Mapping[str, Option], **converted: Any) -> dict[str, Any]:
        """The options' values: those already `converted`, and else the arguments of their names."""
        for name in options.keys() - converted.keys():
            value, is_list = getattr(self, name), options[name].default == ()
            converted[name] = tuple(map(str, as_list(value))) if is_list else plain(value)
        return converted


_READING = {  # `positive` and `as_is` are applied when y and new rows are read
    name: option
    for name, option in READ_OPTIONS.items()
    if hasattr(Arguments, name) and name not in ("positive", "as_is")
}


def arguments_of(options: ReadOptions, settings: Settings) -> dict[str, Any]:
    """The arguments that stand for a run's options, but for those at their defaults."""
    values = {name: getattr(options, name) for name in _READING} | vars(settings)
    pairs = (pair.rpartition("=") for pair in options.recode)
    values["recode"] = {text: float(number) for text, _, number in pairs}
    seed = values.pop("seed")
    return {name: value for name, value in values.items() if value} | {"random_state": seed}


def as_list(given: Any) -> list[object]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def plain(value: Any) -> Any:
    """A grid search hands over NumPy's numbers, which JSON cannot hold."""
    return value.item() if isinstance(value, np.generic) else value
