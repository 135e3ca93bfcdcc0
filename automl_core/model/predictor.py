"""A fitted model, from a table's rows to answers, and its form as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.equation import Link
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.records import Document, Params
from automl_core.core.table import Layout, Table
from automl_core.model.linear import LinearScores
from automl_core.plugin import calls
from automl_core.plugin.encoding import Encoder
from automl_core.plugin.preprocessing import Preprocessor
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator, load_estimator
from automl_core.tasks import TASKS, Decision, Task
from automl_core.tasks.base import Answers
from automl_core.tasks.regression import ValueDecision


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
    linear: LinearScores | None = None
    preprocessor: Preprocessor | None = None  # between those columns and the estimator

    @property
    def owners(self) -> Ints:
        """(columns,) the feature of each, as a position in the layout's features."""
        return self.encoder.features[self.encoder.owners[self.columns]]

    @property
    def features(self) -> Ints:
        """Those that its output depends on."""
        return np.unique(self.owners[self.linear.used] if self.linear else self.owners)

    def encoded(self, table: Table) -> Matrix:
        return calls.with_columns(self.encoder.transform(table), self.columns)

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
            "equation": to_document(self.linear) if self.linear else None,
            "preprocessor": self.preprocessor.dump() if self.preprocessor else None,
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
        encoder = Encoder.load(document["encoder"], layout)
        estimator = load_estimator(registry.models[name], task.name, params, document["estimator"])
        parts = {"encoder": encoder, "estimator": estimator, "preprocessor": preprocessor}
        return from_whole_document(
            cls, document | {"linear": document["equation"]}, task=task, **parts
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
    def threshold(self) -> float | None:
        """The probability above which the positive one of two classes is the answer."""
        return self.decision.threshold(self.task.positive)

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
    def linear(self) -> LinearScores | None:
        """Of the whole model, calibration included, if it is one linear model."""
        member, *others = self.members
        if others or (linear := member.linear) is None:
            return None
        slope, offsets = self.decision.rescaling(member.present)
        intercepts, coefficients = slope * linear.intercepts + offsets, slope * linear.coefficients
        return replace(linear, intercepts=intercepts, coefficients=coefficients)

    @property
    def link(self) -> Link:
        """From the scores of `linear` to the answers."""
        linear = self.members[0].linear
        if linear and linear.ceiling and isinstance(self.decision, ValueDecision):
            return self.decision.log_link(linear.ceiling)
        return self.decision.link(self.task)

    @property
    def reference(self) -> Table:
        """The typical row, which has no terms. If none is known, every cell is missing."""
        layout = self.layout
        width = len(layout.numeric) + len(layout.categorical)
        dense = np.full((1, width), np.nan) if self.typical is None else self.typical[None]
        sparse = sp.csr_array((1, len(layout.features) - width))
        return Table(layout, dense, sparse if layout.sparse or layout.text else None)

    def predict(self, table: Table) -> Answers:
        """Class codes and (rows, classes) probabilities, or a regression's values and None."""
        if table.layout is not self.layout:
            table = table.align(self.layout, self.needed)
        return self.answer(self.outputs(table))

    def matrices(self, table: Table) -> Iterator[Matrix]:
        """Each member's columns, for rows in the layout. Members may share an encoder's work."""
        encoded = lru_cache(2)(lambda encoder: encoder.transform(table))
        return (calls.with_columns(encoded(each.encoder), each.columns) for each in self.members)

    def outputs(self, table: Table) -> list[Floats]:
        """Each member's, for rows in the layout."""
        return list(map(Member.output_for, self.members, self.matrices(table)))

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
            "layout": to_document(self.layout),
            "task": self.task.name,
            **to_document(self.task),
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
        task = from_whole_document(TASKS[document["task"]], document)
        layout = Layout.load(document["layout"])
        members = tuple(Member.load(each, task, layout, registry) for each in document["members"])
        decision = task.decision_type.load(document)
        return from_whole_document(cls, document, members=members, decision=decision)
