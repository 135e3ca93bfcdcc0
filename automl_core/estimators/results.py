"""A fitted estimator's run for a notebook: data frames, the summary and the report."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from click import unstyle
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from sqlalchemy import Connection

from automl_core.account.documents import TRIAL_COLUMNS, trial_document
from automl_core.core.arrays import Targets
from automl_core.estimators.kept import Kept
from automl_core.export.equation import load_equation_table
from automl_core.export.files import held_out_table, load_held_out
from automl_core.io.writing import write_files
from automl_core.report.terminal_summary import render_summary
from automl_core.store.database import Database
from automl_core.store.features import load_features
from automl_core.store.inputs import stored_inputs
from automl_core.store.runs import Run
from automl_core.store.summary import load_summary
from automl_core.store.trials import list_trials

_COEFFICIENTS = ("model", "score", "feature", "kind", "level", "unit", "coefficient", "missing")


class Results(BaseEstimator):  # type: ignore[misc]
    _kept: Kept
    _index: pd.Index  # of the training rows

    @property
    def trials_(self) -> pd.DataFrame:
        """Each search's trials, as in the view `trial_results`. Inner scores are optimistic."""
        with self._reading() as (connection, run):
            trials = list_trials(connection, run.id, order="trial")
        frame = pd.DataFrame(map(trial_document, trials), columns=TRIAL_COLUMNS)
        return frame.astype(dict.fromkeys(("outer_repeat", "outer_fold", "k", "winner"), "Int64"))

    @property
    def held_out_(self) -> pd.DataFrame:
        """Each row's prediction by a model that never saw it, in each repeat, under X's index."""
        with self._reading() as (connection, run):
            header, rows = held_out_table(run, load_held_out(connection, run, simple=False))
        frame = pd.DataFrame(rows, columns=header).sort_values(["outer_repeat", "row"])
        frame.index = self._index[frame.pop("row").to_numpy(int) - 1]
        return frame.assign(
            **{name: self._as_given(frame[name]) for name in ("actual", "prediction")}
        )

    @property
    def coefficients_(self) -> pd.DataFrame:
        """The final model's equation if it has one, or else the simple model's."""
        with self._reading() as (connection, run):
            final = load_equation_table(connection, run, simple=False)
            equation = final or load_equation_table(connection, run, simple=True)
        lines = []
        if equation:
            document, model = equation.document(), "final" if final else "simple"
            start = {"feature": "(intercept)", "kind": "intercept"}
            intercept = [start | {"coefficients": document["intercepts"]}] * bool(
                document["intercepts"]
            )
            lines = [
                {**term, "model": model, "score": score, "coefficient": term["coefficients"][j]}
                for j, score in enumerate(document["scores"].values())
                for term in (*intercept, *document["terms"])
            ]
        return pd.DataFrame(lines, columns=_COEFFICIENTS)

    @property
    def importances_(self) -> pd.DataFrame:
        """By feature, the most important first. It is NaN where no fold shuffled a feature."""
        with self._reading() as (connection, run):
            features = load_features(connection, run.id)
        frame = pd.DataFrame(
            [vars(each.importance) if each.importance else {} for each in features],
            pd.Index([each.name for each in features], name="feature"),
            ["value", "low", "high"],
            float,
        ).rename(columns={"value": "importance"})
        frame["frequency"] = np.array([each.frequency for each in features], float)
        frame["in_model"] = [each.in_model for each in features]
        return frame.sort_values("importance", ascending=False, kind="stable")

    def summary(self, full: bool = False) -> str:
        """What `automl show` prints. A notebook shows it in place of the estimator."""
        with self._reading() as (connection, run):
            return unstyle(render_summary(load_summary(connection, run), full=full))

    def report(self, path: str | PathLike[str]) -> None:
        """Writes the page of `automl report`."""
        from automl_core.report.findings import load_findings
        from automl_core.report.page import render_page  # Matplotlib is slow to import

        with self._run() as (database, run):
            findings, inputs = load_findings(database, run), stored_inputs(database)
        write_files({Path(path): render_page(findings).encode()}, inputs)

    @property
    def _repr_html_(self) -> Any:
        if not hasattr(self, "_kept"):
            return super()._repr_html_
        return lambda: f"<pre>{escape(self.summary())}</pre>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not hasattr(self, "_kept"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.summary(), "text/html": self._repr_html_()}

    def _as_given(self, answers: Any) -> Targets:
        """The engine's answers in the type of y."""
        return np.asarray(answers)

    def _run(self) -> AbstractContextManager[tuple[Database, Run]]:
        check_is_fitted(self)
        return self._kept.opened()

    @contextmanager
    def _reading(self) -> Iterator[tuple[Connection, Run]]:
        with self._run() as (database, run), database.reading() as connection:
            yield connection, run
