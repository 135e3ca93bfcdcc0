"""A fitted model, from a table's rows to answers, and its form as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.core.equation import Link
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.records import Document, Params
from automl_core.core.table import Layout, Table
from automl_core.model.linear import LinearScores, on_log_scale
from automl_core.plugin import calls
from automl_core.plugin.encoding import Encoder
from automl_core.plugin.preprocessing import Preprocessor
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator, load_estimator
from automl_core.tasks import TASKS, Decision, Task
from automl_core.tasks.base import Answers


@dataclass(frozen=True, eq=False)
class Member:
    """One fitted estimator, with what it needs to read a table."""

    model: str
    params: Params
    task: Task
    encoder: Encoder
    columns: Ints  # of the encoder's matrix
    present: Ints  # the classes that its training rows had
    estimator: Any  # None if they had only one
    equation: LinearScores | None = None  # of a linear model
    preprocessor: Preprocessor | None = None  # between those columns and the estimator

    @property
    def features(self) -> Ints:
        """Those that its output depends on, as positions in the layout's features."""
        used = self.columns[self.equation.used] if self.equation else self.columns
        return np.unique(self.encoder.features[self.encoder.owners[used]])

    def output(self, table: Table) -> Floats:
        return self.output_for(calls.with_columns(self.encoder.transform(table), self.columns))

    def output_for(self, X: Matrix) -> Floats:
        if self.estimator is None:
            return self.task.widen(np.ones((X.shape[0], 1)), self.present)
        X = self.preprocessor.transform(X) if self.preprocessor else X
        return calls.predict(self.estimator, X, self.task, self.present)

    def dump(self) -> Document:
        return {
            "model": self.model,
            "params": dict(self.params),
            "encoder": self.encoder.dump(),
            "columns": self.columns.tolist(),
            "present": self.present.tolist(),
            "estimator": dump_estimator(self.estimator),
            "equation": self.equation and self.equation.dump(),
            "preprocessor": self.preprocessor and self.preprocessor.dump(),
        }

    @classmethod
    def load(cls, document: Document, task: Task, layout: Layout, registry: Registry) -> Member:
        name, params = document["model"], document["params"]
        if name not in registry.models:
            raise _not_installed("model", name, registry)
        preprocessor = None
        if stored := document["preprocessor"]:
            record = registry.transformers.get(stored["name"])
            if record is None and "json" in stored["transformer"]:
                raise _not_installed("transformer", stored["name"], registry)
            preprocessor = Preprocessor.load(stored, record, task.name)
        return cls(
            name,
            params,
            task,
            Encoder.load(document["encoder"], layout),
            np.array(document["columns"], dtype=np.intp),
            np.array(document["present"], dtype=np.intp),
            load_estimator(registry.models[name], task.name, params, document["estimator"]),
            LinearScores.load(document["equation"]) if document["equation"] else None,
            preprocessor,
        )


def _not_installed(kind: str, name: str, registry: Registry) -> AutoMLError:
    broken = "".join(f" {problem.message}" for problem in registry.problems)
    return AutoMLError(
        f"This model was made by the plugin {kind} {name!r}, which is not installed. "
        f"Install it.{broken}",
        remedy("If it is in a file", plugins=None),
    )


def blended(outputs: Sequence[Floats], weights: Sequence[float]) -> Floats:
    return np.asarray(np.average(outputs, axis=0, weights=weights))


@dataclass(frozen=True, eq=False)
class Predictor:
    """The weighted mean of its members' outputs, turned into answers."""

    members: tuple[Member, ...]
    weights: tuple[float, ...]
    decision: Decision
    typical: Floats | None = None  # (dense,) a final model's medians and commonest levels

    @property
    def task(self) -> Task:
        return self.members[0].task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def layout(self) -> Layout:
        return self.members[0].encoder.layout

    @property
    def features(self) -> Ints:
        return np.unique(np.concatenate([member.features for member in self.members]))

    @property
    def needed(self) -> frozenset[str]:
        """The columns that new rows must have."""
        columns = self.layout.columns
        return frozenset(columns[at] for at in np.unique(self.layout.origins[self.features]))

    @property
    def equation(self) -> LinearScores | None:
        """Of the whole model, calibration included, if it is one linear model."""
        member, *others = self.members
        if others or member.equation is None:
            return None
        slope, offsets = self.decision.rescaling(member.present)
        own = member.equation
        intercepts, coefficients = slope * own.intercepts + offsets, slope * own.coefficients
        return replace(own, intercepts=intercepts, coefficients=coefficients)

    @property
    def link(self) -> Link:
        """From the scores of `equation` to the answers."""
        link, own = self.decision.link(self.task), self.members[0].equation
        return on_log_scale(link, own.ceiling) if own and own.ceiling else link

    @property
    def reference(self) -> Table:
        """The typical row, which has no terms. If none is known, every cell is missing."""
        empty = Table.build(1, numeric=([""], np.zeros((1, 1)))).align(self.layout, ())
        dense = np.full(empty.dense.shape, np.nan) if self.typical is None else self.typical[None]
        return replace(empty, dense=dense)

    def predict(self, table: Table) -> Answers:
        """Class codes and (rows, classes) probabilities, or a regression's values and None."""
        if table.layout is not self.layout:
            table = table.align(self.layout, self.needed)
        return self.answer([member.output(table) for member in self.members])

    def risks(self, table: Table, times: Sequence[float]) -> Floats:
        """(rows, times) a survival model's risks of the event by each time."""
        task = self.task.at_times(times, self.decision)
        members = tuple(replace(member, task=task) for member in self.members)
        return np.asarray(replace(self, members=members).predict(table)[1])[:, : len(times)]

    def answer(self, outputs: Sequence[Floats]) -> Answers:
        """From each member's output for the same rows."""
        return self.decision.answer(blended(outputs, self.weights))

    def dump(self) -> Document:
        return {
            "layout": asdict(self.layout),
            "task": self.task.name,
            **asdict(self.task),
            **self.decision.dump(),
            "members": [member.dump() for member in self.members],
            "weights": list(self.weights),
            "typical": [None if np.isnan(x) else x for x in self.reference.dense[0].tolist()],
        }

    @classmethod
    def load(cls, document: Document, registry: Registry) -> Predictor:
        """From a document in today's form: see `upgrade`."""
        if "failure" in document:
            raise AutoMLError(document["failure"])
        task, layout = TASKS[document["task"]].load(document), Layout.load(document["layout"])
        members = tuple(Member.load(own, task, layout, registry) for own in document["members"])
        typical = None if document["typical"] is None else np.array(document["typical"], float)
        return cls(members, tuple(document["weights"]), task.load_decision(document), typical)
