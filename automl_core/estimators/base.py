"""What the estimators share: their options, and fitting. Each task adds its form of target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import asdict, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_core.account.documents import (
    estimates_document,
    evaluation_document,
    model_document,
    simple_document,
    validation_document,
)
from automl_core.analysis.cohorts import cohort_from_python
from automl_core.analysis.curves import add_learning_curves
from automl_core.analysis.evaluate import evaluate_model
from automl_core.analysis.evaluations import store_evaluation
from automl_core.analysis.permute import permute_run
from automl_core.core.arrays import Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document, Params, TaskName, Workers
from automl_core.core.settings import OPTIONS, Settings
from automl_core.core.table import Table
from automl_core.core.trials import SearchResult, held_out_of
from automl_core.estimators.arguments import metric_from, register_objects, splitter_from
from automl_core.estimators.given import (
    Names,
    as_list,
    as_names,
    complete,
    keeping_units_whole,
    plain,
    reusable,
)
from automl_core.estimators.kept import Kept, Stored, Unstored
from automl_core.estimators.results import Results
from automl_core.io.columns.events import read_outcome
from automl_core.io.columns.levels import match_levels
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.target import Target, read_target
from automl_core.io.frames import (
    as_pandas,
    in_days,
    log_problems,
    new_table,
    read_frame,
    role_columns,
    roles_grid,
)
from automl_core.io.training import Reading
from automl_core.job import job_from_reading, job_of_run
from automl_core.model.fitted import FittedModel
from automl_core.model.intervals import Conformal
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.run import Finished, resume_run, run_job
from automl_core.store.database import open_database
from automl_core.store.models import load_recipe
from automl_core.store.runs import Setup

_NAMED = ("text", "categorical", "numeric", "feature", "drop", "keep", "missing", "censored")


class AutoEstimator(Results):
    _task: ClassVar[TaskName]

    def __init__(
        self,
        *,
        models: Names = None,
        scorers: Names = None,
        strategies: Names = None,
        params: Mapping[str, Params] | None = None,
        plugins: Iterable[object] | None = None,
        preprocess: Any = None,
        sampler: Any = None,
        text: Names = None,
        categorical: Names = None,
        drop: Names = None,
        numeric: Names = None,
        feature: Names = None,
        missing: Any = None,
        recode: Mapping[str, float] | None = None,
        dates: Literal["dmy", "mdy"] | None = None,
        decimal: Literal[".", ","] | None = None,
        independent: bool = False,
        as_is: bool = False,
        censored: Any = None,
        keep: Names = None,
        spline: Names = None,
        max_features: int | None = None,
        stop_words: Names = None,
        metric: str | Callable[[Any, Any], float] | None = None,
        positive: object = None,
        threshold: float | str | None = None,
        prevalence: float | None = None,
        horizon: Any = None,
        trials: int | None = None,
        time_limit: float | None = None,
        outer: Any = "auto",
        inner: int | None = None,
        search_rows: int | None = None,
        select: Literal["best", "simplest"] = "best",
        blend: int | None = None,
        confidence: float = 0.95,
        db: str | PathLike[str] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.models = models
        self.scorers = scorers
        self.strategies = strategies
        self.params = params
        self.plugins = reusable(plugins)
        self.preprocess = preprocess
        self.sampler = sampler
        self.text = text
        self.categorical = categorical
        self.drop = drop
        self.numeric = numeric
        self.feature = feature
        self.missing = missing
        self.recode = recode
        self.dates = dates
        self.decimal = decimal
        self.independent = independent
        self.as_is = as_is
        self.censored = censored
        self.keep = keep
        self.spline = spline
        self.max_features = max_features
        self.stop_words = stop_words
        self.metric = metric
        self.positive = positive
        self.threshold = threshold
        self.prevalence = prevalence
        self.horizon = horizon
        self.trials = trials
        self.time_limit = time_limit
        self.outer = reusable(outer)
        self.inner = inner
        self.search_rows = search_rows
        self.select = select
        self.blend = blend
        self.confidence = confidence
        self.db = db
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, order_by: Any = None, by: Any = None) -> Self:
        """Estimates the error by nested cross-validation, then searches and fits on all rows.

        X is an array, any library's data frame or a sparse matrix. Rows that share a value of
        `groups` stay on one side of every split. With `order_by`, every split runs forward in
        time. Each level of `by` gets its own scores. Those two are a value for each row, or the
        name of a column of X. A fit that raises changes nothing.
        """
        fitted = copy(self)
        reading, options, registry, settings = fitted._prepare(X, y, groups, order_by, by)
        stored = self.db is not None
        job = job_from_reading(reading, options, settings, registry, self._workers, stored)
        database = None if self.db is None else open_database(self.db, create=True)
        finished = run_job(job, database)
        kept = Unstored.of(job, finished) if self.db is None else Stored.of(self.db, finished)
        fitted._keep_results(finished, job.setup, job.recipe, kept)
        self.__dict__ = fitted.__dict__
        return self

    def resume(self, X: Any, y: Any, run: int | str = "last", **roles: Any) -> Self:
        """Finishes an interrupted `fit` in `db`, with that run's options, given the same rows."""
        if self.db is None:
            raise AutoMLError("Only a stored run can be resumed. Name its database with db=.")
        fitted, database = copy(self), open_database(self.db)
        reading, _, registry, _ = fitted._prepare(X, y, **roles)
        finished = resume_run(database, run, registry, self._workers, data=reading)
        kept = Stored.of(self.db, finished)
        with database.reading() as connection:
            recipe = Recipe.load(load_recipe(connection, kept.run.id))
        fitted._keep_results(finished, kept.run.setup, recipe, kept)
        self.__dict__ = fitted.__dict__
        return self

    def permute(self, X: Any, y: Any, shuffles: int = 99, **roles: Any) -> Document:
        """Repeats the run on shuffled labels, as `automl permute --json` does.

        Give it what `fit` was given. Each shuffle costs as much as the run.
        """
        if not (isinstance(shuffles, Integral) and shuffles > 0):
            raise AutoMLError(f"shuffles must be a whole number from 1, not {shuffles!r}.")
        with self._run() as (database, run):
            reading, _, registry, _ = copy(self)._prepare(X, y, **roles)
            test = permute_run(database, run.id, shuffles, registry, self._workers, data=reading)
        return asdict(test) | {"run": self.run_, "metric": test.metric.name}

    def curve(self, X: Any, y: Any, **roles: Any) -> pd.DataFrame:
        """Learning curves, as `automl curve --json` has them. Give it what `fit` was given."""
        with self._run() as (database, run):
            reading, _, registry, _ = copy(self)._prepare(X, y, **roles)
            job = job_of_run(database, run, registry, self._workers, reading)
            return pd.DataFrame(add_learning_curves(database, run, job, lambda *_: None))

    def evaluate(self, X: Any, y: Any, groups: Any = None, by: Any = None) -> Document:
        """Scores the model on another cohort, as `automl evaluate --json` does.

        The run keeps the evaluation, and its report shows it.
        """
        check_is_fitted(self)
        cohort = cohort_from_python(self._model, X, self._actual(y), groups, by, self.as_is)
        found = evaluate_model(self._model, cohort)
        evaluation = found.evaluation
        if hasattr(self, "_kept"):  # a loaded model has no run
            with self._run() as (database, run), database.writing() as connection:
                evaluation = store_evaluation(connection, run, found)
        log_problems(evaluation.outcome.problems)
        return evaluation_document(evaluation, getattr(self, "run_", None))

    def predict_interval(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """Each row's `prediction`, with a regression's `low` and `high` or a `set` of classes.

        Over many new rows from the same population, about that share of them hold the truth.
        """
        table = self._table(X)
        frame = self._model.frame(table, X, self.as_is, interval=level)
        if "set" in frame:
            frame["prediction"] = self._as_given(frame["prediction"])
            frame["set"] = [each and tuple(self._as_given(each).tolist()) for each in frame["set"]]
        return frame

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's `base` and its features' contributions, whose sum is what is `explained`."""
        table = self._table(X)
        frame = self._model.frame(table, X, self.as_is, explain=True)
        return frame.assign(prediction=self._as_given(frame["prediction"]))

    def _prepare(
        self, X: Any, y: Any, groups: Any = None, order_by: Any = None, by: Any = None
    ) -> tuple[Reading, ReadOptions, Registry, Settings]:
        """The rows as if read from a file, and how to search them. It sets `classes_`."""
        reading, options = self._read(X, y, groups, order_by, by)
        data = reading.dataset
        registry, settings = Registry.load(as_list(self.plugins)), self._settings(data.classes)
        settings = replace(settings, **register_objects(registry, self.preprocess, self.sampler))
        if callable(self.metric):
            labels = self.classes_[np.argsort(self._codes)] if data.classes else None
            registry.override(metric := metric_from(self.metric, data.task, labels))
            settings = replace(settings, metric=metric.name)
        if not isinstance(self.outer, str | Real | None):
            given = as_pandas(X)[groups] if isinstance(groups, str) else groups
            actual = data.y if data.task == "survival" else complete(y, "y")
            splitter, timed = splitter_from(self.outer, X, actual, given, data)
            if timed is not data:  # the splits showed an order in time, which the checks must know
                reading, options = self._read(X, y, groups, timed.info.order, by)
            registry.override(splitter if groups is not None else keeping_units_whole(splitter))
            settings = replace(settings, outer=splitter.name)
        return reading, options, registry, settings

    def _read(
        self, X: Any, y: Any, groups: Any, order_by: Any, by: Any
    ) -> tuple[Reading, ReadOptions]:
        """The options are those that would read the same rows from a file."""
        X = as_pandas(X)
        validate_data(self, X, y, skip_check_array=True)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=True)
        check_consistent_length(X, outcome := self._outcome(y))
        self._index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(outcome))
        group, order, levels = (
            role_columns(X, len(outcome), given, name)
            for given, name in ((groups, "group"), (order_by, "order_by"), (by, "by"))
        )
        roles = group | order | levels
        outcome = outcome.rename(columns=lambda name: f"{name} (y)" if name in roles else name)
        target, event = outcome.columns[0], next(iter(outcome.columns[1:]), None)
        names: dict[str, Any] = {name: as_names(getattr(self, name)) for name in _NAMED}
        options = ReadOptions(
            target=target,
            task=self._task,
            event=event,
            positive=None if event is None or self.positive is None else str(self.positive),
            group=next(iter(group), None),
            order_by=next(iter(order), None),
            by=tuple(levels),
            recode=tuple(f"{text}={number}" for text, number in (self.recode or {}).items()),
            dates=self.dates,
            decimal=self.decimal,
            independent=bool(self.independent),
            **names,
        )
        reading = read_frame(X, dict(outcome.items()) | roles, options, self._target(outcome))
        if len(reading.dataset) < len(outcome):
            raise AutoMLError("Input y has values that count as missing. Leave those rows out.")
        absent = (name for name in levels if name not in reading.recipe.kinds)
        reading = replace(reading, recipe=self._with_target(reading.recipe, outcome))
        return reading, replace(options, drop=(*options.drop, *absent))

    @property
    def _workers(self) -> Workers:
        return Workers(1 if self.n_jobs is None else self.n_jobs)

    @property
    def _predictor(self) -> Predictor:
        return self._model.predictor

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _outcome(self, y: Any) -> pd.DataFrame:
        """y as a file's columns: the target, and then any event."""
        raise NotImplementedError

    def _target(self, outcome: pd.DataFrame) -> Target | None:
        """The target, unless the rules for a file's can read it."""
        return None

    def _with_target(self, recipe: Recipe, outcome: pd.DataFrame) -> Recipe:
        """Adds what a loaded model must know of y."""
        return recipe

    def _actual(self, y: Any) -> Targets:
        """Other rows' y, coded as in training."""
        outcome, recipe = self._outcome(y), self._model.recipe
        options = ReadOptions(missing=recipe.missing, recode=recipe.recode)
        reader = NumberReader(roles_grid(dict(outcome.items())), options)
        if recipe.events:
            target = read_outcome(reader, 0, 1, recipe.events, None)
        else:
            target = read_target(reader, 0, self._predictor.classes, None)
        if len(target.rows) < len(outcome):
            raise AutoMLError("Input y has values that count as missing. Leave those rows out.")
        return target.y

    def _positive(self, labels: tuple[str, ...]) -> str:
        """The engine's name for the positive class, where 1, 1.0 and True are one."""
        typed = str(self.positive)
        if labels and len(equal := np.flatnonzero(pd.Series(self.classes_) == self.positive)):
            return labels[int(self._codes[equal[0]])]
        return match_levels([typed], labels)[typed] or typed

    def _settings(self, labels: tuple[str, ...]) -> Settings:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        values: dict[str, Any] = {
            "params": {
                plugin: {name: plain(value) for name, value in own.items()}
                for plugin, own in (self.params or {}).items()
            },
            "positive": None if self.positive is None else self._positive(labels),
            "horizon": None if self.horizon is None else in_days(np.array([self.horizon])).item(),
            "outer": str(self.outer),
            "seed": int(seed),
        }
        for name in OPTIONS.keys() - {*values, "preprocess", "sampler"}:
            listed = isinstance(getattr(Settings, name), tuple)
            values[name] = (as_names if listed else plain)(getattr(self, name))
        return Settings(**values)

    def _keep_results(self, finished: Finished, setup: Setup, recipe: Recipe, kept: Kept) -> None:
        outcome, search, final = finished.outcome, finished.search, finished.search.choice
        assert final.predictor
        held_out = held_out_of(each.choice for each in sorted(finished.searches, key=_place))
        self._model = FittedModel(
            final.predictor,
            recipe,
            Conformal.fit(held_out, final.predictor.task),
            validation_document(setup, outcome.estimates),
            tuple(as_list(self.plugins)),
        )
        self._kept = kept
        self.run_ = finished.run
        self.estimates_ = estimates_document(outcome.estimates)
        self.baseline_ = dict(outcome.baseline)
        self.verdict_ = outcome.verdict
        self.verdicts_ = dict(outcome.verdicts)
        self.subgroups_ = [asdict(subgroup) for subgroup in outcome.subgroups]
        self.families_ = [asdict(ranking) for ranking in outcome.leaderboard]
        self.model_ = model_document(final)
        self.simple_model_ = simple_document(search.simple, outcome)
        self.optimistic_ = {"inner": dict(final.inner), "training": dict(final.training)}
        self.warnings_ = [problem.dump() for problem in outcome.problems]
        log_problems(outcome.problems)

    def _answers(self, X: Any, every_row: bool = False) -> tuple[Targets, Any]:
        """A score takes `every_row`, as the estimate did, and so too one with no usable value."""
        table = self._table(X)
        return self._model.answers(table, self.as_is or every_row)

    def _table(self, X: Any) -> Table:
        """A DataFrame's columns are matched by name, and an array's by position."""
        check_is_fitted(self)
        X = as_pandas(X)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=False)
        return new_table(X, self._model.recipe, self._predictor.needed, self.as_is)

    def _checked_array(self, X: Any, reset: bool) -> Any:
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=True,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=1 + reset,
        )


def _place(search: SearchResult) -> tuple[int, int]:
    return search.repeat or 0, search.fold or 0
