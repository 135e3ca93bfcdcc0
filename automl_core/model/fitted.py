"""A final model, from a run or from a model file, ready for new rows."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from automl_core.core.arrays import Floats, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document, Value
from automl_core.core.table import Table
from automl_core.io.files import read_rows
from automl_core.model import explanation
from automl_core.model.intervals import Conformal, no_intervals
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry

if TYPE_CHECKING:  # a command that reads files does not wait for pandas
    import pandas as pd


FORMAT = "automl-model"
FORMAT_VERSION = 2  # raise it when an older release could no longer read the file


@dataclass(frozen=True)
class PredictedRows:
    columns: tuple[str, ...]  # those carried, prediction, p_<class>, an interval, an explanation
    rows: list[tuple[Value | tuple[str, ...], ...]]  # a set of classes is a tuple
    problems: tuple[Problem, ...]


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A DataFrame's columns are matched by name, and an array's by their order in training."""

    predictor: Predictor
    recipe: Recipe
    conformal: Conformal | None = None
    validation: Document = field(default_factory=dict)  # how its run scored it
    plugins: tuple[object, ...] = ()

    @property
    def classes_(self) -> Targets:
        """The labels as typed, in the order of `predict_proba`. Empty for regression."""
        return self._labels

    @property
    def _labels(self) -> Targets:
        """For each class code."""
        return np.array(self.predictor.classes, dtype=object)

    def predict(self, X: Any) -> Targets:
        """(rows,) labels, a regression's values, or the risks of the event by the horizon."""
        return self._answers(self._table(X))[0]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) probabilities."""
        probabilities = self._answers(self._table(X))[1]
        if probabilities is None:
            task = self.predictor.task.name
            raise AutoMLError(f"A {task} model has no class probabilities. Use predict.")
        return probabilities

    def predict_risk(self, X: Any, times: Sequence[float]) -> Floats:
        """(rows, times) a survival model's risks of the event by each time."""
        return self.predictor.risks(self._table(X), np.ravel(times).tolist())

    def predict_interval(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """Each row's `prediction`, with a regression's `low` and `high` or a `set` of classes.

        Over many new rows from the same population, about that share of them hold the truth.
        """
        return self.frame(self._table(X), X, interval=level)

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's `base` and its features' contributions, whose sum is what is `explained`."""
        return self.frame(self._table(X), X, explain=True)

    def frame(self, table: Table, X: Any, **asked: Any) -> pd.DataFrame:
        """The columns for a table that was read from X, with X's index."""
        import pandas as pd

        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._columns(table, **asked), index)

    def predict_file(
        self,
        data: Path,
        options: ReadOptions,
        carry: Sequence[str] = (),
        horizons: Sequence[float] = (),
        *,
        interval: float | None = None,
        explain: bool = False,
    ) -> PredictedRows:
        """A row for each row of the file, starting with the `carry` columns as typed."""
        if horizons and (explain or interval is not None):
            raise AutoMLError(
                "Risks at other times have neither explanations nor intervals.", option="horizon"
            )
        new = read_rows(data, self.recipe, self.predictor.needed, options, carry=carry)
        answers = (
            self._risk_columns(new.table, horizons)
            if horizons
            else self._columns(new.table, interval, explain)
        )
        columns = (*new.carried, *answers)
        if len(set(columns)) < len(columns):
            raise AutoMLError("A carried column has the name of an output column. Rename it.")
        values = (column.tolist() for column in answers.values())
        rows = list(zip(*new.carried.values(), *values, strict=True))
        remarks = map(Problem.remark, _notes(answers, interval, self.predictor.typical is not None))
        return PredictedRows(columns, rows, (*new.problems, *remarks))

    def _columns(
        self, table: Table, interval: float | None = None, explain: bool = False
    ) -> dict[str, Targets]:
        predictor, task = self.predictor, self.predictor.task
        predicted, probabilities = answers = predictor.predict(table)
        columns = {"prediction": predicted}
        if task.classes and probabilities is not None:
            shares = zip(task.classes, probabilities.T, strict=True)
            columns = {"prediction": self._labels[predicted]} | {f"p_{c}": p for c, p in shares}
        if interval is not None:
            if self.conformal is None:
                raise no_intervals(task)
            columns |= self.conformal.columns(interval, answers, task, predictor.decision)
        return columns | (explanation.explain(predictor, table).columns() if explain else {})

    def _risk_columns(self, table: Table, horizons: Sequence[float]) -> dict[str, Targets]:
        risks = self.predictor.risks(table, horizons).T
        each = {f"risk_{time:.15g}": own for time, own in zip(horizons, risks, strict=True)}
        return {"prediction": risks[0]} | (each if len(each) > 1 else {})

    def _table(self, X: Any) -> Table:
        from automl_core.io.frames import new_table

        return new_table(X, self.recipe, self.predictor.needed)

    def _answers(self, table: Table) -> tuple[Targets, Floats | None]:
        predicted, probabilities = self.predictor.predict(table)
        if not self.predictor.classes:
            return predicted, None
        return self._labels[predicted], probabilities


def _notes(columns: Mapping[str, Targets], level: float | None, typical: bool) -> Iterator[str]:
    if level is not None:
        yield (
            f"Over many new rows like the training rows, {level * 100:g}% or more should have the "
            f"truth in their {'set' if 'set' in columns else 'interval'}. That is an average, and "
            "no promise for any one row."
        )
    if "explanation" in columns:
        exact = "exact" in columns["explanation"]
        method = (
            "exact" if exact else "approximate (seeded Shapley values): the model has no equation"
        )
        row = "the typical training row" if typical else "a row with every cell missing"
        yield (
            f"The contributions are {method}. They add up from `base`, which is for {row}, to "
            "what `explained` names."
        )


def load_model(path: str | PathLike[str], plugins: Iterable[object] = ()) -> FittedModel:
    """The model in a file from `automl export`."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not JSON"
        raise _not_a_model(str(path), cause) from error
    return model_from_document(document, str(path), plugins)


def model_from_document(document: Document, source: str, plugins: Iterable[object]) -> FittedModel:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _not_a_model(source, "it is some other JSON")
    plugins = tuple(plugins)
    registry = Registry.load(plugins)
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise AutoMLError(
                f"{source} comes from a newer release. Upgrade automl-core to use it."
            )
        intervals = document.get("intervals")
        return FittedModel(
            Predictor.load(document["model"], registry),
            Recipe.load(document["recipe"]),
            Conformal(**intervals) if intervals else None,
            document.get("validation", {}),
            plugins,
        )
    except AutoMLError:
        raise
    except Exception as error:  # a damaged document can make a plugin's `load` raise anything
        raise _not_a_model(source, f"it is damaged ({error!r})") from error


def _not_a_model(source: str, cause: str | None) -> AutoMLError:
    return AutoMLError(
        f"Cannot load a model from {source}: {cause}. Give an exported model.json.",
        remedy("To write one", command="export RUN"),
    )
