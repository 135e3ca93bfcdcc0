"""What the estimators share: their options, and fitting. Each task adds its form of target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import asdict, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, Self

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
from automl_core.core.records import Document, Params, Workers
from automl_core.core.rows import RowInfo
from automl_core.core.settings import OPTIONS, Settings
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import SearchResult, held_out_of
from automl_core.estimators.arguments import metric_from, splitter_from
from automl_core.estimators.given import (
    Names,
    as_list,
    as_names,
    complete,
    name_of,
    numbered,
    plain,
    reusable,
)
from automl_core.estimators.kept import Kept, Stored, Unstored
from automl_core.estimators.results import Results
from automl_core.io.checks import check
from automl_core.io.columns.levels import match_levels
from automl_core.io.files import Reading
from automl_core.io.frame_roles import frame_roles
from automl_core.io.frames import as_pandas, from_python, log_problems, new_table
from automl_core.io.sources import digest_of
from automl_core.job import job_from_reading, job_of_run
from automl_core.model.fitted import FittedModel
from automl_core.model.intervals import Conformal
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.run import Finished, resume_run, run_job
from automl_core.search.planning.plan import make_plan
from automl_core.store.database import open_database
from automl_core.store.models import load_recipe
from automl_core.store.runs import Setup


class AutoEstimator(Results):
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
        keep: Names = None,
        max_features: int | None = None,
        stop_words: Names = None,
        metric: str | Callable[[Any, Any], float] | None = None,
        positive: object = None,
        threshold: float | str | None = None,
        horizon: float | None = None,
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
        self.keep = keep
        self.max_features = max_features
        self.stop_words = stop_words
        self.metric = metric
        self.positive = positive
        self.threshold = threshold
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
        plan = make_plan(reading.dataset, settings, registry, self._workers, stored=stored)
        job = job_from_reading(reading, options, plan, self._workers)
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
        cohort = cohort_from_python(self._model, X, self._checked_target(y), groups, by)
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
        frame = self._model.frame(table, X, interval=level)
        if "set" in frame:
            frame["prediction"] = self._as_given(frame["prediction"])
            frame["set"] = [tuple(self._as_given(own).tolist()) for own in frame["set"]]
        return frame

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's `base` and its features' contributions, whose sum is what is `explained`."""
        table = self._table(X)
        frame = self._model.frame(table, X, explain=True)
        return frame.assign(prediction=self._as_given(frame["prediction"]))

    def _prepare(
        self, X: Any, y: Any, groups: Any = None, order_by: Any = None, by: Any = None
    ) -> tuple[Reading, ReadOptions, Registry, Settings]:
        """The rows as if read from a file, and how to search them. It sets `classes_`."""
        X, target = as_pandas(X), self._target_name(y)
        validate_data(self, X, y, skip_check_array=True)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=True)
        declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        given, y = y, self._checked_target(y)
        check_consistent_length(X, y, groups)
        self._index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(y))
        names, times = frame_roles(X, len(y), groups=groups, order_by=order_by, by=by)
        kinds: dict[str, Any] = {
            kind: as_names(getattr(self, kind)) for kind in ("text", "categorical", "keep")
        }
        column = order_by if isinstance(order_by, str) else None
        table, recipe, problems = from_python(X, **kinds, order_by=column)
        codes = None if groups is None else numbered(complete(groups, "groups"))[1]
        actual, classes = self._target(y, declared)
        dataset = Dataset(table, RowInfo(actual, codes, times), classes, target)
        recipe = self._with_labels(recipe, given)

        registry, settings = Registry.load(as_list(self.plugins)), self._settings(dataset.classes)
        if callable(self.metric):
            labels = self.classes_[np.argsort(self._codes)] if dataset.classes else None
            registry.override(metric := metric_from(self.metric, dataset.task, labels))
            settings = replace(settings, metric=metric.name)
        if not isinstance(self.outer, str | Real | None):
            splitter, dataset = splitter_from(self.outer, X, y, groups, dataset)
            registry.override(splitter)
            settings = replace(settings, outer=splitter.name)
        options = ReadOptions(
            target=target,
            task=dataset.task,
            event=next(iter(recipe.named("event")), None),
            positive=next(iter(recipe.events), None),
            group=next(iter(names.groups), None),
            order_by=None if times is None else column or name_of(order_by, "order_by"),
            by=tuple(names.subgroups),
            drop=tuple(name for name in names.subgroups if name not in recipe.kinds),
            **kinds,
        )
        problems += tuple(check(dataset))
        reading = Reading(dataset, recipe, (), problems, digest_of(dataset), names)
        return reading, options, registry, settings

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

    def _target_name(self, y: Any) -> str:
        return name_of(y, "y")

    def _checked_target(self, y: Any) -> Targets:
        return complete(y, "y")

    def _target(self, y: Targets, declared: bool) -> tuple[Targets, tuple[str, ...]]:
        """The engine's y, and its classes. `declared`: y came as categories."""
        raise NotImplementedError

    def _with_labels(self, recipe: Recipe, y: Any) -> Recipe:
        """Adds what a loaded model must know of the labels in y."""
        return recipe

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
            "outer": str(self.outer),
            "seed": int(seed),
        }
        for name in OPTIONS.keys() - values:
            listed = isinstance(getattr(Settings, name), tuple)
            values[name] = (as_names if listed else plain)(getattr(self, name))
        return Settings(**values)

    def _keep_results(self, finished: Finished, setup: Setup, recipe: Recipe, kept: Kept) -> None:
        outcome, search, final = finished.outcome, finished.search, finished.search.choice
        assert final.predictor
        held_out = held_out_of(own.choice for own in sorted(finished.searches, key=_place))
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

    def _answers(self, X: Any) -> tuple[Targets, Any]:
        table = self._table(X)
        predicted, probabilities = self._predictor.predict(table)
        return predicted, probabilities

    def _table(self, X: Any) -> Table:
        """A DataFrame's columns are matched by name, and an array's by position."""
        check_is_fitted(self)
        X = as_pandas(X)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=False)
        return new_table(X, self._model.recipe, self._predictor.needed)

    def _checked_array(self, X: Any, reset: bool) -> Any:
        return validate_data(
            self, X, reset=reset, accept_sparse=True, dtype=None, ensure_all_finite=False
        )


def _place(search: SearchResult) -> tuple[int, int]:
    return search.repeat or 0, search.fold or 0
