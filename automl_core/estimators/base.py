"""What every estimator does with rows: fit, test, explain and evaluate."""

from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import pandas as pd

from automl_core.account.documents import evaluation_document
from automl_core.analysis.evaluate import evaluate_model
from automl_core.analysis.learning import add_learning_curves
from automl_core.analysis.permute import permute_run
from automl_core.analysis.recalibrate import recalibrate
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document
from automl_core.core.trials import held_out_of
from automl_core.estimators.arguments import as_list
from automl_core.estimators.results import Results
from automl_core.export.models import RunModel
from automl_core.io.frames import log_problems
from automl_core.io.training import Reading
from automl_core.job import job_from_reading, job_of_run
from automl_core.model.fitted import FittedModel, model_from_document
from automl_core.model.intervals import Conformal
from automl_core.plugin.registry import Registry
from automl_core.run import Finished, resume_run, run_job
from automl_core.store.database import InMemory, open_database
from automl_core.store.stored import open_run
from automl_core.tasks.base import Answers


class AutoEstimator(Results):
    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        order_by: Any = None,
        by: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Estimates the error by nested cross-validation, then searches and fits on all rows.

        Each argument after `y` is a value for every row, or the name of a column of X.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The raw columns. Scaling, missing cells, levels and text are handled in each fold.
        y : array-like
            The target.
        groups : array-like or str, optional
            Rows that share a value stay on one side of every split.
        order_by : array-like or str, optional
            Dates or times. Every split then predicts later rows from earlier ones.
        by : array-like, str or list of str, optional
            Sites or subgroups, each of which gets its own scores.
        sample_weight : array-like or str, optional
            How many of the population each row stands for. Rows of weight 0 are left out.

        Returns
        -------
        self
            A fit that raises leaves the estimator as it was.
        """
        fitted, stored = self._for_fitting(), self.db is not None
        reading, options, registry, settings = fitted._prepare(
            X, y, groups=groups, order_by=order_by, by=by, sample_weight=sample_weight
        )
        job = job_from_reading(reading, options, settings, registry, self._workers, stored)
        database = InMemory() if self.db is None else open_database(self.db, create=True)
        name = None if self.name is None else str(self.name)
        return self._copy_fit(fitted, run_job(replace(job, name=name), database))

    def resume(self, X: Any, y: Any, run: int | str = "last", **roles: Any) -> Self:
        """Finishes an interrupted `fit` in `db`, with the result that it would have had.

        Parameters
        ----------
        X, y, **roles
            What `fit` was given, with `groups` and the like as keywords.
        run : int or "last"
            The run's number.

        Returns
        -------
        self
        """
        if self.db is None:
            raise AutoMLError("Only a stored run can be resumed. Name its database with db=.")
        fitted, stored = self._for_fitting(), open_run(self.db, run, complete=False)
        reading, _, registry, _ = fitted._prepare(X, y, **roles)
        return self._copy_fit(fitted, resume_run(stored, registry, self._workers, data=reading))

    def permute(self, X: Any = None, y: Any = None, shuffles: int = 99, **roles: Any) -> Document:
        """Tests the run against its repeats on shuffled labels. The report then shows the test.

        Parameters
        ----------
        X, y, **roles
            What `fit` was given. A run that was made from a file needs none of them.
        shuffles : int, default 99
            The repeats, each of which costs as much as the run.

        Returns
        -------
        dict
            What `automl permute --json` prints, with the `p_value` and the `shuffled` scores.
        """
        if not (isinstance(shuffles, Integral) and shuffles > 0):
            raise AutoMLError(f"shuffles must be a whole number from 1, not {shuffles!r}.")
        rows, registry = self._rows_again(X, y, roles)
        test = permute_run(self._run(), shuffles, registry, self._workers, data=rows)
        return test.document() | {"run": self.run_}

    def curve(self, X: Any = None, y: Any = None, **roles: Any) -> pd.DataFrame:
        """Measures the error at several numbers of rows. The report then shows these curves.

        Parameters
        ----------
        X, y, **roles
            What `fit` was given. A run that was made from a file needs none of them.

        Returns
        -------
        DataFrame
            A row for each point, as `automl curve --json` has them.
        """
        run, (rows, registry) = self._run(), self._rows_again(X, y, roles)
        return pd.DataFrame(
            add_learning_curves(run, job_of_run(run, registry, self._workers, rows))
        )

    def evaluate(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        by: Any = None,
        sample_weight: Any = None,
        prevalence: float | None = None,
    ) -> Document:
        """Scores the model on another cohort. Its run keeps the scores, and its report shows them.

        Parameters
        ----------
        X, y, groups, by, sample_weight
            The cohort, in the forms that `fit` takes. A column of X that held training's groups
            or weights does so here too.
        prevalence : float, optional
            The positive class's share in this cohort's population, if not that of its rows.

        Returns
        -------
        dict
            What `automl evaluate --json` prints, with the `conclusion` and the `estimates`.
        """
        cohort = self._cohort(X, y, groups, by, sample_weight, prevalence)
        evaluation = evaluate_model(self._saved(), self._model, cohort)
        log_problems(evaluation.outcome.problems)
        return evaluation_document(evaluation, getattr(self, "run_", None))

    def recalibrate(self, X: Any, y: Any, method: str = "intercept", **cohort: Any) -> Self:
        """Fits the model's risks to another cohort. This estimator stays as it is.

        Parameters
        ----------
        X, y, **cohort
            What `evaluate` takes, with `groups` and the like as keywords.
        method : {"intercept", "slope"}
            Whether to fit the intercept alone, or the slope too.

        Returns
        -------
        estimator
            A new one, as from `load_model`. Its `estimates_` are cross-validated on the cohort.
        """
        rows, model, saved = self._cohort(X, y, **cohort), self._model, self._saved()
        document = saved.model_json(with_rows=True)
        found = recalibrate(model, document, rows, method, cohort.get("prevalence"))
        updated = type(self)(plugins=self.plugins, positive=self.positive, as_is=self.as_is)
        labels = {name: vars(self)[name] for name in ("classes_", "_codes") if name in vars(self)}
        updated.__dict__.update(labels, _is_simple=saved.simple, _rows_held=saved.rows_held)
        updated._set_model(model_from_document(found.document, "recalibration", model.plugins))
        log_problems(found.evaluation.outcome.problems)
        return updated

    def predict_interval(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """Gives each row an interval, or a set of classes.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.
        level : float, default 0.9
            The share of many new rows, like those of training, that should have the truth inside.

        Returns
        -------
        DataFrame
            Under X's index, the `prediction` with a regression's `low` and `high`, or a `set`.
        """
        frame = self._frame(X, interval=level)
        if "set" in frame:
            frame["set"] = [each and tuple(self._as_given(each).tolist()) for each in frame["set"]]
        return frame

    def reasons(self, X: Any, count: int = 3) -> pd.DataFrame:
        """Gives each row's answer and its strongest reasons, in words.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.
        count : int, default 3
            The most reasons for a row. Each is a change from the typical training row.

        Returns
        -------
        DataFrame
            Under X's index, the `prediction`, the `answer`, then `reason_1` and so on.
        """
        return self._frame(X, reasons=count)

    def explain(self, X: Any) -> pd.DataFrame:
        """Gives every feature's contribution to each row, as a number.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.

        Returns
        -------
        DataFrame
            Under X's index, the `base` and the contributions, whose sum is what `explained` names.
        """
        return self._frame(X, explain=True)

    def _frame(self, X: Any, **asked: Any) -> pd.DataFrame:
        table = self._table(X)
        frame = self._model.frame(table, X, self.as_is, **asked)
        return frame.assign(prediction=self._as_given(frame["prediction"]))

    def _answers(self, X: Any, every_row: bool = False) -> Answers:
        """A score takes `every_row`, as the estimate did, and so too one with no usable value."""
        table = self._table(X)
        return self._model.answers(table, self.as_is or every_row)

    def _for_fitting(self) -> Self:
        if self._is_simple:
            raise AutoMLError(
                "A simple model is a result of its search, and cannot be fitted alone. Fit the "
                "estimator that it came from. Its own nested estimates are in `estimates_`."
            )
        return copy(self)

    def __sklearn_clone__(self) -> Any:
        """A simple model refuses, since its clone would fit a final one."""
        cloned = Results.__sklearn_clone__(self._for_fitting())
        if self._roles:
            cloned._roles = self._roles
        return cloned

    def _rows_again(self, X: Any, y: Any, roles: dict[str, Any]) -> tuple[Reading | None, Registry]:
        """The run's training rows, or None where they are to be read from its file."""
        if self._run().setup.data_path is not None:
            return None, self._for_fitting()._registry()
        if X is None:
            raise AutoMLError("A run keeps no copy of its rows. Give the X and y of `fit` again.")
        reading, _, registry, _ = self._for_fitting()._prepare(X, y, **roles)
        return reading, registry

    def _copy_fit(self, fitted: Self, finished: Finished) -> Self:
        """Takes the state of the copy that was fitted, and the live models of its run."""
        run = finished.run
        searches = sorted(finished.searches, key=lambda each: (each.repeat or 0, each.fold or 0))

        def model(simple: bool) -> FittedModel:
            final, *folds = (each.simple if simple else each.choice for each in searches)
            assert final
            intervals = Conformal.fit(held_out_of(folds), final.predictor.task)
            validation, plugins = RunModel(run, simple).validation, tuple(as_list(self.plugins))
            return FittedModel(final.predictor, run.recipe, intervals, validation, plugins)

        fitted._set_run(run, model)
        log_problems(run.summary.problems)
        self.__dict__ = fitted.__dict__
        return self
