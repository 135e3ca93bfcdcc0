"""A fitted estimator's run for a notebook: values, data frames, text, figures and files."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from click import unstyle
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from automl_core.account.account import Account
from automl_core.account.documents import summary_document
from automl_core.core.problems import Problem
from automl_core.core.records import Document
from automl_core.core.trials import held_out_of
from automl_core.estimators import frames
from automl_core.estimators.inputs import Inputs
from automl_core.export.models import FileModel, RunModel, SavedModel
from automl_core.export.writing import form_of, held_out_table, write_export
from automl_core.io.writing import write_files
from automl_core.model.fitted import FittedModel
from automl_core.report.gains import gains
from automl_core.report.terminal_summary import render_summary
from automl_core.stats.predictions import Predictions
from automl_core.store.database import InMemory
from automl_core.store.runs import stored_inputs
from automl_core.store.stored import StoredRun
from automl_core.store.summary import Summary
from automl_core.store.trials import list_trials

if TYPE_CHECKING:  # Matplotlib is slow to import
    from matplotlib.figure import Figure

_AS_IN_JSON = (
    *("estimates", "baseline", "verdict", "verdicts", "subgroups", "families"),
    *("model", "simple_model", "optimistic", "warnings"),
)
"""The keys of `automl show --json` that become attributes, with an underscore."""


class Results(Inputs):
    _stored: StoredRun | None = None  # a model from a file has none
    _is_simple = False
    _rows_held: Problem | None = None  # by a recalibrated model, as by the one that it came from
    simple_: Self | None

    @property
    def conclusion_(self) -> str | None:
        """The verdict in words, with any site, period or cohort in which the model failed."""
        account = self._saved().account
        return account.conclusion if account else None

    @property
    def cut_off_(self) -> Document | None:
        """The `value` above which one of two classes is flagged, and a `message` on its results."""
        account = self._saved().account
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
        return frames.trials_frame(self._run().read(list_trials, order="trial"))

    @property
    def held_out_(self) -> pd.DataFrame:
        """Each row's prediction by a model that never saw it, in each repeat.

        The index is X's. That of a loaded run is the `row`, counted from 1.
        """
        header, rows = held_out_table(RunModel(self._run(), self._is_simple))
        frame = pd.DataFrame(rows, columns=header).sort_values(["outer_repeat", "row"])
        frame = frame.set_index("row")
        if self._index is not None:
            frame.index = self._index[frame.index.to_numpy(int) - 1]
        answers = {name: self._as_given(frame[name]) for name in ("actual", "prediction")}
        return frame.assign(**answers)

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The model's equation, or the simple model's if it has none: `model` says which."""
        return frames.coefficients_frame(*self._saved().equation)

    @property
    def importances_(self) -> pd.DataFrame:
        """By feature, the most important first. It is NaN where no fold shuffled a feature."""
        return frames.importances_frame(self._run().features(self._is_simple))

    @property
    def gains_(self) -> pd.DataFrame:
        """For two classes, the share of the `events` among each share of the `rows`, by risk."""
        run = self._run()
        folds = held_out_of(run.choices(self._is_simple))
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
        saved = self._saved()
        if saved.run is None or saved.simple:
            return _brief(saved.account)
        return unstyle(render_summary(saved.run.summary, full=full))

    def report(self, path: str | PathLike[str]) -> None:
        """Writes the run's report, as `automl report` does.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        from automl_core.report.findings import Findings
        from automl_core.report.page import render_page

        run = self._run()
        page = render_page(Findings(run, self._model.plugins))
        write_files({Path(path): page.encode()}, stored_inputs(run.database))

    def figures(self) -> dict[str, Figure]:
        """Draws the figures of the run's report.

        Returns
        -------
        dict
            A Matplotlib figure for each name, such as "roc". A notebook shows one without pyplot.
        """
        from automl_core.report.figures import charts
        from automl_core.report.findings import Findings

        found = charts(Findings(self._run(), self._model.plugins))
        return {name: chart.figure() for name, chart in found.items()}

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
        saved, path = self._saved(), Path(path)
        inputs = stored_inputs(saved.run.database) if saved.run else ()
        return write_export(saved, path, form_of(path), with_rows, inputs)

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

    def _set_run(self, run: StoredRun, model: Callable[[bool], FittedModel]) -> None:
        """`model(simple)` gives the run's final model or its simple one, ready to predict."""
        self._stored, self.simple_ = replace(run), None
        self.run_ = None if isinstance(run.database, InMemory) else run.id
        if run.summary.simple:
            simple = copy(self)
            simple._is_simple, self.simple_ = True, simple
            simple._set_results(model(True), _of_simple_model(run.summary))
        self._set_results(model(False), run.summary)

    def _set_results(self, model: FittedModel, summary: Summary) -> None:
        document = summary_document(summary)
        self.__dict__.update({f"{key}_": document[key] for key in _AS_IN_JSON}, _model=model)

    def _set_model(self, model: FittedModel) -> None:
        """For a model that comes without its run."""
        self._model, self.estimates_ = model, dict(model.validation.get("estimates", {}))

    def _run(self) -> StoredRun:
        """The run, to be read afresh, since later work may have added to it."""
        check_is_fitted(self)
        if self._stored is None:
            raise NotFittedError("This model does not hold its search. Open that with load_run.")
        return replace(self._stored)

    def _saved(self) -> SavedModel:
        check_is_fitted(self)
        if self._stored is None:
            return FileModel(self._model, self._is_simple, self._rows_held)
        return RunModel(self._run(), self._is_simple)


def _of_simple_model(summary: Summary) -> Summary:
    """As if the simple model were the final one. Only the final one's subgroups were scored."""
    run, outcome = summary.run, replace(summary.simple_outcome, subgroups=())
    if outcome.estimates:
        run = replace(run, verdict=outcome.verdicts.get(outcome.metric, "not_shown"))
    return replace(summary, run=run, outcome=outcome, choice=summary.simple, simple=None)


def _brief(account: Account | None) -> str:
    if account is None:
        return "This model's file holds no summary. Export its run again for one."
    score = account.headline and f"Estimate: {account.headline}; {account.expectation}."
    settled = (problem.told() for problem in account.settled)
    lines = [account.conclusion, account.subject, score, account.cut_off, *settled]
    return "\n".join(fill(str(line), 80) for line in lines if line)
