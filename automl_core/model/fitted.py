"""A final model, from a run or from a model file, ready for new rows."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from automl_core.core.arrays import Floats, Targets
from automl_core.core.documents import from_whole_document
from automl_core.core.equation import Equation
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document, Value
from automl_core.core.table import Table
from automl_core.core.upgrade import upgrade
from automl_core.io.files import read_rows
from automl_core.io.grid import Grid
from automl_core.model import explanation
from automl_core.model.intervals import Conformal, no_intervals
from automl_core.model.predictor import Predictor
from automl_core.model.reasons import reason_columns
from automl_core.plugin.registry import Registry
from automl_core.tasks.base import Answers

if TYPE_CHECKING:  # a command that reads files does not wait for pandas
    import pandas as pd


FORMAT = "automl-model"
FORMAT_VERSION = 3  # raise it when an older release could no longer read the file


@dataclass(frozen=True)
class PredictedRows:
    columns: tuple[str, ...]  # those carried, prediction, p_<class>, cut_off, then any asked for
    rows: list[tuple[Value | tuple[str, ...], ...]]  # a set of classes is a tuple
    problems: tuple[Problem, ...]
    grid: Grid  # the file's cells


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model with all that new rows need: how to read them, and what to say of the answers.

    A row with no usable value gets no prediction, unless it is taken `as_is`.
    """

    predictor: Predictor
    recipe: Recipe
    conformal: Conformal | None = None
    validation: Document = field(default_factory=dict)  # how its run scored it
    plugins: tuple[object, ...] = ()
    document: Document = field(default_factory=dict)  # its model.json, unless it was just fitted
    problems: tuple[Problem, ...] = ()  # found as it was loaded
    equation: Equation | None = None  # this and the next are the document's
    account: Document | None = None  # that of its run, as `Account.dump` gives it

    def usable(self, table: Table) -> np.ndarray:
        """(rows,) whether any column of the model holds a number, a known level or any text."""
        predictor, layout = self.predictor, self.predictor.layout
        needed, numeric = predictor.needed, len(layout.numeric)
        if not needed or not needed.isdisjoint(layout.sparse):  # there, 0 is a value
            return np.ones(len(table), bool)
        dense = table.align(layout, needed).dense
        present = ~np.isnan(dense)
        for j in range(len(layout.categorical)):
            known = np.concatenate([member.encoder.levels[j] for member in predictor.members])
            present[:, numeric + j] = np.isin(dense[:, numeric + j], known)
        found = present[:, [name in needed for name in layout.columns[: dense.shape[1]]]].any(1)
        if table.sparse is not None:
            wanted = np.array([name in needed for name in table.layout.columns])
            found |= table.sparse @ wanted[table.layout.origins[table.dense.shape[1] :]] != 0
        return np.asarray(found)

    def answers(self, table: Table, as_is: bool = False) -> Answers:
        """As `Predictor.predict`, with NaN or the class code -1 for a row with no usable value."""
        (predicted, probabilities), blank = self.predictor.predict(table), self._blank(table, as_is)
        predicted = _without(blank, predicted)
        return predicted, None if probabilities is None else _without(blank, probabilities)

    def risks(self, table: Table, times: Sequence[float], as_is: bool = False) -> Floats:
        """(rows, times) a survival model's risks of the event by each time."""
        return _without(self._blank(table, as_is), self.predictor.risks(table, times))

    def frame(self, table: Table, X: Any, as_is: bool = False, **asked: Any) -> pd.DataFrame:
        """The columns of `predict_file` for a table that was read from X, with X's index."""
        import pandas as pd

        columns, blank = self._columns(table, **asked), self._blank(table, as_is)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({name: _without(blank, c) for name, c in columns.items()}, index)

    def predict_file(
        self,
        data: Path,
        options: ReadOptions,
        carry: Sequence[str] = (),
        horizons: Sequence[float] = (),
        *,
        interval: float | None = None,
        explain: bool = False,
        reasons: int | None = None,
    ) -> PredictedRows:
        """A row for each row of the file, starting with the `carry` columns as typed."""
        if horizons and (explain or reasons or interval is not None):
            raise AutoMLError(
                "Risks at other times have neither explanations nor intervals.", option="horizon"
            )
        new = read_rows(data, self.recipe, self.predictor.needed, options, carry=carry)
        if horizons:
            answers = self._risk_columns(new.table, horizons)
        else:
            answers = self._columns(new.table, interval, explain, reasons)
        columns = (*new.carried, *answers)
        if len(set(columns)) < len(columns):
            raise AutoMLError("A carried column has the name of an output column. Rename it.")
        blank = ~(self.usable(new.table) | options.as_is)
        if blank.all():
            raise AutoMLError(
                "No row has a usable value in the columns that the model uses: "
                f"{listed([repr(name) for name in sorted(self.predictor.needed)])}.",
                code="no_usable_value",
            )
        values = (np.where(blank, np.array(None), column).tolist() for column in answers.values())
        rows = list(zip(*new.carried.values(), *values, strict=True))
        remarks = map(Problem.remark, self._notes(answers, interval))
        problems = (*self.problems, *new.problems, *_unpredicted(blank), *remarks)
        return PredictedRows(columns, rows, problems, new.grid)

    def _blank(self, table: Table, as_is: bool) -> np.ndarray:
        """(rows,) which get no prediction. Python's users are told in the log."""
        blank: np.ndarray = ~(self.usable(table) | as_is)
        for problem in _unpredicted(blank):
            logging.getLogger("automl_core").warning(problem.told())
        return blank

    def _columns(
        self,
        table: Table,
        interval: float | None = None,
        explain: bool = False,
        reasons: int | None = None,
    ) -> dict[str, Targets]:
        predictor, task = self.predictor, self.predictor.task
        predicted, probabilities = answers = predictor.predict(table)
        columns = {"prediction": predicted}
        if task.classes and probabilities is not None:
            shares = zip(task.classes, probabilities.T, strict=True)
            columns = {"prediction": np.array(task.classes, object)[predicted]}
            columns |= {f"p_{label}": share for label, share in shares}
            if (cut_off := predictor.threshold) is not None:
                # A column, since a CSV file has no room for notes.
                columns["cut_off"] = np.full(len(table), cut_off)
        if interval is not None:
            if self.conformal is None:
                raise no_intervals(task)
            columns |= self.conformal.columns(interval, answers, task, predictor.decision)
        if reasons is not None:
            columns |= reason_columns(predictor, self.recipe, table, reasons)
        return columns | (explanation.explain(predictor, table).columns() if explain else {})

    def _risk_columns(self, table: Table, horizons: Sequence[float]) -> dict[str, Targets]:
        risks = self.predictor.risks(table, horizons).T
        each = {f"risk_{time:.15g}": risk for time, risk in zip(horizons, risks, strict=True)}
        return {"prediction": risks[0]} | (each if len(each) > 1 else {})

    def _notes(self, columns: Mapping[str, Targets], level: float | None) -> Iterator[str]:
        task = self.predictor.task
        if level is not None and self.conformal:
            yield self.conformal.meaning(level, task)
        if "answer" in columns:
            yield (
                "Each reason is a change from the typical training row. It describes the model, "
                "and says nothing of causes."
            )
        if "explanation" in columns:
            sampled = "approximate (seeded Shapley values): the model has no equation"
            method = "exact" if "exact" in columns["explanation"] else sampled
            known = self.predictor.typical is not None
            row = "the typical training row" if known else "a row with every cell missing"
            yield (
                f"The contributions are {method}. They add up from `base`, which is for {row}, to "
                "what `explained` names."
            )


def _without(blank: np.ndarray, column: np.ndarray) -> np.ndarray:
    """A copy in which the blank rows hold NaN, the class code -1, or None."""
    column = column.copy()
    column[blank] = {"f": np.nan, "i": -1}.get(column.dtype.kind)
    return column


def _unpredicted(blank: np.ndarray) -> Iterator[Problem]:
    if blank.any():
        rows = listed([f"{row + 1}" for row in np.flatnonzero(blank).tolist()])
        yield Problem.note(
            "no_usable_value",
            "A row with no usable value in the columns that the model uses gets no prediction. "
            f"Such rows, counted from 1: {rows}.",
            remedy("To predict them with every cell missing", as_is=True),
        )


def read_model(path: str | PathLike[str], plugins: Iterable[object] = ()) -> FittedModel:
    """The model in an exported model.json of any release."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not JSON"
        raise _not_a_model(str(path), cause) from error
    return model_from_document(document, str(path), plugins)


def model_from_document(
    document: Document,
    source: str,
    plugins: Iterable[object],
    paths: Mapping[str, str] | None = None,
) -> FittedModel:
    """`source` names it in messages, and `paths` are those of its run's plugin files."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _not_a_model(source, "it is some other JSON")
    plugins = tuple(plugins)
    registry = Registry.load(plugins)
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise AutoMLError(
                f"{source} comes from a newer release. Upgrade automl-core to use it."
            )
        document = upgrade(document)
        intervals, changed = document["intervals"], registry.check_files(_origins(document), paths)
        return FittedModel(
            Predictor.load(document["model"], registry),
            Recipe.load(document["recipe"]),
            from_whole_document(Conformal, intervals) if intervals else None,
            document["validation"],
            plugins,
            document,
            tuple(changed),
            Equation.of(document["model"]),
            document["account"],
        )
    except AutoMLError:
        raise
    except Exception as error:  # a damaged document can make a plugin's `load` raise anything
        raise _not_a_model(source, f"it is damaged ({error!r})") from error


def _origins(document: Document) -> dict[str, str]:
    """Where the plugins came from whose code the model needs to predict."""
    members = document["model"]["members"]
    steps = filter(None, (member["preprocessor"] for member in members))
    names = {member["model"] for member in members}
    names |= {step["name"] for step in steps if "json" in step["transformer"]}
    return {name: origin for name, origin in document["versions"].items() if name in names}


def _not_a_model(source: str, cause: str | None) -> AutoMLError:
    return AutoMLError(
        f"Cannot load a model from {source}: {cause}. Give an exported model.json.",
        remedy("To write one", command="export RUN"),
    )
