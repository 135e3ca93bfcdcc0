"""A fitted estimator's run for a notebook: values, data frames, text, figures and files."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, replace
from html import escape
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from click import unstyle
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted
from sqlalchemy import Connection

from automl_core.account.account import Account
from automl_core.account.documents import (
    estimates_document,
    model_document,
    simple_document,
)
from automl_core.account.telling import load_account
from automl_core.core.equation import Equation
from automl_core.core.outcome import Outcome
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document
from automl_core.core.trials import Choice, held_out_of
from automl_core.estimators import frames
from automl_core.estimators.inputs import Inputs
from automl_core.estimators.storage import RunInDatabase, RunInMemory
from automl_core.export.equation import load_equation_table
from automl_core.export.files import chosen_models, held_out_table
from automl_core.export.languages import LANGUAGES, document_as
from automl_core.export.writing import form_of, write_export
from automl_core.io.writing import write_files
from automl_core.model.equation_table import EquationTable
from automl_core.model.fitted import FittedModel
from automl_core.report.gains import gains
from automl_core.report.terminal_summary import render_summary
from automl_core.stats.predictions import Predictions
from automl_core.stats.verdicts import verdicts
from automl_core.store.features import load_features
from automl_core.store.inputs import stored_inputs
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import load_summary
from automl_core.store.trials import list_trials

if TYPE_CHECKING:  # Matplotlib is slow to import
    from matplotlib.figure import Figure


class Results(Inputs):
    _run: RunInDatabase | RunInMemory | None = None  # a model from a file has none
    _is_simple = False
    _rows_held: Problem | None = None  # by a recalibrated model, as by the one that it came from
    simple_: Self | None

    @property
    def conclusion_(self) -> str | None:
        """The verdict in words, with any site, period or cohort in which the model failed."""
        account = self._account()
        return account.conclusion if account else None

    @property
    def cut_off_(self) -> Document | None:
        """The `value` above which one of two classes is flagged, and a `message` on its results."""
        account = self._account()
        cut_off = account.cut_off if account else None
        return {"value": cut_off.value, "message": str(cut_off)} if cut_off else None

    @property
    def columns_(self) -> dict[str, str]:
        """How each column was read, such as "numeric", "categorical" or "identifier"."""
        check_is_fitted(self)
        return dict(self._model.recipe.kinds)

    @property
    def trials_(self) -> pd.DataFrame:
        """Each search's trials, as in the view `trial_results`. Inner scores are optimistic."""
        with self._reading() as (connection, run):
            return frames.trials_frame(list_trials(connection, run.id, order="trial"))

    @property
    def held_out_(self) -> pd.DataFrame:
        """Each row's prediction by a model that never saw it, in each repeat.

        The index is X's. That of a loaded run is the `row`, counted from 1.
        """
        with self._reading() as (connection, run):
            header, rows = held_out_table(connection, run, self._is_simple)
        frame = pd.DataFrame(rows, columns=header).sort_values(["outer_repeat", "row"])
        frame = frame.set_index("row")
        if self._index is not None:
            frame.index = self._index[frame.index.to_numpy(int) - 1]
        return frame.assign(
            **{name: self._as_given(frame[name]) for name in ("actual", "prediction")}
        )

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The model's equation, or the simple model's if it has none: `model` says which."""
        check_is_fitted(self)
        if self._run is None:
            equation = Equation.of(self._model.document["model"])
            table = EquationTable(equation, self._model.recipe) if equation else None
            return frames.coefficients_frame(table, "simple" if self._is_simple else "final")
        with self._reading() as (connection, run):
            final = None if self._is_simple else load_equation_table(connection, run, simple=False)
            table = final or load_equation_table(connection, run, simple=True)
        return frames.coefficients_frame(table, "final" if final else "simple")

    @property
    def importances_(self) -> pd.DataFrame:
        """By feature, the most important first. It is NaN where no fold shuffled a feature."""
        with self._reading() as (connection, run):
            return frames.importances_frame(load_features(connection, run.id, self._is_simple))

    @property
    def gains_(self) -> pd.DataFrame:
        """For two classes, the share of the `events` among each share of the `rows`, by risk."""
        with self._reading() as (connection, run):
            folds = held_out_of(chosen_models(connection, run, self._is_simple))
        task, confidence = self._model.predictor.task, run.setup.settings.confidence
        return frames.gains_frame(gains(Predictions.of(folds, task, confidence) if folds else None))

    def summary(self, full: bool = False) -> str:
        """Describes the model and its estimate. A notebook shows this in place of the estimator.

        Parameters
        ----------
        full : bool, default False
            Whether to add every metric, family and feature.

        Returns
        -------
        str
            What `automl show` prints. A simple model, or one from a file, has a shorter text.
        """
        if self._run is None or self._is_simple:
            return _brief(self._account())
        with self._reading() as (connection, run):
            return unstyle(render_summary(load_summary(connection, run), full=full))

    def report(self, path: str | PathLike[str]) -> None:
        """Writes the run's report, as `automl report` does.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        from automl_core.report.findings import load_findings
        from automl_core.report.page import render_page

        with self._storage().opened() as (database, run):
            findings = load_findings(database, run, self._model.plugins)
            inputs = stored_inputs(database)
        write_files({Path(path): render_page(findings).encode()}, inputs)

    def figures(self) -> dict[str, Figure]:
        """Draws the figures of the run's report.

        Returns
        -------
        dict
            A Matplotlib figure for each name, such as "roc". A notebook shows one without pyplot.
        """
        from automl_core.report.figures import run_figures

        with self._storage().opened() as (database, run):
            return run_figures(database, run, self._model.plugins)

    def export(self, path: str | PathLike[str], *, with_rows: bool = False) -> list[Path]:
        """Writes the model in the form that the path's ending names, as `automl export` does.

        Parameters
        ----------
        path : str or path
            A name with no ending is a folder for model.json, the trials and the held-out
            predictions. With .json it is the model alone, for `load_model`. With .sql, .R, .py or
            .xlsx it is the equation in that language. With .db it is the trials, for Optuna.
        with_rows : bool, default False
            Whether to write a model from which training rows could be read back.

        Returns
        -------
        list of Path
            The files that were written.
        """
        check_is_fitted(self)
        form = form_of(path := Path(path))
        if self._run is None:
            if form in LANGUAGES:
                write_files({path: document_as(self._model.document, form)})
                return [path]
            if form != "model":
                raise AutoMLError("Without its run, a model is exported as .json or an equation.")
            if self._rows_held and not with_rows:
                raise AutoMLError([self._rows_held])
            write_files({path: json.dumps(self._model.document).encode()})
            return [path]
        with self._run.opened() as (database, run):
            return write_export(database, run, path, form, self._is_simple, with_rows)

    def __dir__(self) -> Iterable[str]:
        """scikit-learn's would compute every data frame at each press of Tab."""
        return object.__dir__(self)

    @property
    def _repr_html_(self) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        return lambda: f"<pre>{escape(self.summary())}</pre>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        text = self.summary()
        return {"text/plain": text, "text/html": f"<pre>{escape(text)}</pre>"}

    def _set_results(
        self,
        setup: Setup,
        outcome: Outcome,
        final: Choice,
        simple: Choice | None,
        model: Callable[[bool], FittedModel],
    ) -> None:
        """`model(simple)` gives the final model or the simple one, ready to predict."""
        self._model = model(False)
        self.run_ = self._run.run.id if isinstance(self._run, RunInDatabase) else None
        self.estimates_ = estimates_document(outcome.estimates)
        self.baseline_ = dict(outcome.baseline)
        self.verdict_ = outcome.verdict
        self.verdicts_ = dict(outcome.verdicts)
        self.subgroups_ = [asdict(subgroup) for subgroup in outcome.subgroups]
        self.families_ = [asdict(ranking) for ranking in outcome.leaderboard]
        self.model_ = model_document(final)
        self.simple_model_ = simple_document(simple, outcome)
        self.optimistic_ = {"inner": dict(final.inner), "training": dict(final.training)}
        self.warnings_ = [problem.dump() for problem in outcome.problems]
        self.simple_ = None
        if simple is not None:
            estimates = outcome.simple.estimates if outcome.simple else {}
            found = verdicts(estimates, outcome.baseline, setup.metrics, outcome.metric)
            its = replace(
                outcome,
                estimates=estimates,
                verdicts=found,
                verdict=found.get(outcome.metric, "not_shown") if estimates else outcome.verdict,
                subgroups=(),  # only the final model's were scored
            )
            other = copy(self)
            other._is_simple = True
            other._set_results(setup, its, simple, None, lambda _: model(True))
            self.simple_ = other

    def _set_model(self, model: FittedModel) -> None:
        """For a model that comes without its run."""
        self._model, self.estimates_ = model, dict(model.validation.get("estimates", {}))

    def _account(self) -> Account | None:
        check_is_fitted(self)
        if self._run is None:
            return Account.load(self._model.account) if self._model.account else None
        with self._reading() as (connection, run):
            return load_account(connection, run, self._is_simple)

    def _storage(self) -> RunInDatabase | RunInMemory:
        check_is_fitted(self)
        if self._run is None:
            raise NotFittedError("This model does not hold its search. Open that with load_run.")
        return self._run

    @contextmanager
    def _reading(self) -> Iterator[tuple[Connection, Run]]:
        with self._storage().opened() as (database, run), database.reading() as connection:
            yield connection, run


def _brief(account: Account | None) -> str:
    if account is None:
        return "This model's file holds no summary. Export its run again for one."
    score = account.headline and f"Estimate: {account.headline}; {account.expectation}."
    settled = (problem.told() for problem in account.settled)
    lines = [account.conclusion, account.subject, score, account.cut_off, *settled]
    return "\n".join(fill(str(line), 80) for line in lines if line)
