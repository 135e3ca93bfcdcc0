"""A final model, from a run or from a model file, ready for new rows."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from automl_core.arrays import Floats, Targets
from automl_core.data.reading.files import read_rows
from automl_core.data.reading.frames import new_table
from automl_core.data.reading.options import ReadOptions
from automl_core.data.reading.recipe import Recipe
from automl_core.data.table import Table
from automl_core.errors import AutoMLError
from automl_core.plugin.registry import Registry
from automl_core.records import Document, Notice, Value
from automl_core.runs.export import FORMAT, FORMAT_VERSION, model_file
from automl_core.search.predictor import Predictor
from automl_core.store.database import Database
from automl_core.store.runs import Run


@dataclass(frozen=True)
class Predictions:
    columns: tuple[str, ...]  # those carried, then prediction, then p_<class>
    rows: list[tuple[Value, ...]]
    notes: tuple[str, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A DataFrame's columns are matched by name, and an array's by their order in training."""

    predictor: Predictor
    recipe: Recipe

    @property
    def classes_(self) -> Targets:
        """The labels as typed, in the order of `predict_proba`. Empty for regression."""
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

    def predict_file(
        self,
        data: Path,
        options: ReadOptions,
        carry: Sequence[str] = (),
        horizons: Sequence[float] = (),
    ) -> Predictions:
        """A row for each row of the file, starting with the `carry` columns as typed."""
        new = read_rows(data, self.recipe, self.predictor.needed, options, carry=carry)
        answers = self._risk_columns(new.table, horizons) if horizons else self._columns(new.table)
        columns = (*new.carried, *answers)
        if len(set(columns)) < len(columns):
            raise AutoMLError("A carried column has the name of an output column. Rename it.")
        values = (column.tolist() for column in answers.values())
        rows = list(zip(*new.carried.values(), *values, strict=True))
        return Predictions(columns, rows, new.notes, new.notices)

    def _columns(self, table: Table) -> dict[str, Targets]:
        predicted, probabilities = self._answers(table)
        shares = zip(
            self.predictor.classes, () if probabilities is None else probabilities.T, strict=True
        )
        return {"prediction": predicted} | {f"p_{label}": own for label, own in shares}

    def _risk_columns(self, table: Table, horizons: Sequence[float]) -> dict[str, Targets]:
        risks = self.predictor.risks(table, horizons).T
        each = {f"risk_{time:.15g}": own for time, own in zip(horizons, risks, strict=True)}
        return {"prediction": risks[0]} | (each if len(each) > 1 else {})

    def _table(self, X: Any) -> Table:
        return new_table(X, self.recipe, self.predictor.needed)

    def _answers(self, table: Table) -> tuple[Targets, Floats | None]:
        predicted, probabilities = self.predictor.predict(table)
        if not self.predictor.classes:
            return predicted, None
        return self.classes_[predicted], probabilities


def load_model(path: str | PathLike[str], plugins: Iterable[object] = ()) -> FittedModel:
    """The model in a file from `automl export`. Opening it runs no code from it.

    `plugins` holds the files or objects of any plugin that it uses and that is not installed.
    """
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not JSON"
        raise _not_a_model(str(path), cause) from error
    return _load(document, str(path), plugins)


def model_of_run(
    database: Database, run: Run, plugins: Iterable[object] = (), simple: bool = False
) -> FittedModel:
    """The final model of a complete run, or its simple one."""
    with database.reading() as connection:
        document = model_file(connection, run, simple)
    return _load(document, f"run {run.id}", plugins)


def _load(document: Document, source: str, plugins: Iterable[object]) -> FittedModel:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _not_a_model(source, "it is some other JSON")
    registry = Registry.load(plugins)
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise AutoMLError(
                f"{source} comes from a newer release. Upgrade automl-core to use it."
            )
        return FittedModel(
            Predictor.load(document["model"], registry), Recipe.load(document["recipe"])
        )
    except AutoMLError:
        raise
    except Exception as error:  # a damaged document can make a plugin's `load` raise anything
        raise _not_a_model(source, f"it is damaged ({error!r})") from error


def _not_a_model(source: str, cause: str | None) -> AutoMLError:
    return AutoMLError(
        f"Cannot load a model from {source}: {cause}. Give the model.json that "
        "`automl export RUN` writes."
    )
