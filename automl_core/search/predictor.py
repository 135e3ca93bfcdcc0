"""A fitted model, from a table's rows to answers, and its form as JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from automl_core.arrays import Floats, Ints, Matrix, Targets
from automl_core.data.encoding import Encoder
from automl_core.data.table import Layout, Table
from automl_core.errors import AutoMLError
from automl_core.plugin import calls
from automl_core.plugin.registry import Registry
from automl_core.plugin.storage import dump_estimator, load_estimator
from automl_core.records import Document, Params, Task
from automl_core.stats.decision import decide


@dataclass(frozen=True, eq=False)
class Member:
    """One fitted estimator, with what it needs to read a table."""

    model: str
    params: Params
    encoder: Encoder
    columns: Ints  # of the encoder's matrix
    present: Ints  # the classes that its training rows had
    estimator: Any  # None if they had only one

    @property
    def features(self) -> Ints:
        """Positions in the layout's features."""
        return np.unique(self.encoder.features[self.encoder.owners[self.columns]])

    def output(self, table: Table, classes: int) -> Floats:
        return self.output_for(self.encoder.transform(table)[:, self.columns], classes)

    def output_for(self, X: Matrix, classes: int) -> Floats:
        if self.estimator is None:
            return widen(np.ones((X.shape[0], 1)), self.present, classes)
        return widen(calls.predict(self.estimator, X, len(self.present)), self.present, classes)


@dataclass(frozen=True, eq=False)
class Predictor:
    """The mean of its members' outputs."""

    members: tuple[Member, ...]
    classes: tuple[str, ...]
    decision: Floats | None  # (classes,) weights on the probabilities; None takes the likeliest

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

    def predict(self, table: Table) -> tuple[Targets, Floats | None]:
        """Class codes and (rows, classes) probabilities, or a regression's values and None."""
        if table.layout is not self.layout:
            table = table.align(self.layout, self.needed)
        output = np.mean([member.output(table, len(self.classes)) for member in self.members], 0)
        return decide(output, self.decision), output if self.classes else None

    def dump(self) -> Document:
        return {
            "layout": asdict(self.layout),
            "classes": list(self.classes),
            "decision": None if self.decision is None else self.decision.tolist(),
            "members": [
                {
                    "model": member.model,
                    "params": dict(member.params),
                    "encoder": member.encoder.dump(),
                    "columns": member.columns.tolist(),
                    "present": member.present.tolist(),
                    "estimator": dump_estimator(member.estimator),
                }
                for member in self.members
            ],
        }

    @classmethod
    def load(cls, document: Document, registry: Registry) -> Predictor:
        if "failure" in document:
            raise AutoMLError(document["failure"])
        layout, decision = Layout.load(document["layout"]), document["decision"]
        members = tuple(_load_member(member, layout, registry) for member in document["members"])
        return cls(members, tuple(document["classes"]), np.array(decision) if decision else None)


def widen(output: Floats, present: Ints, classes: int) -> Floats:
    """Probabilities for all the classes, from those for the ones present in training."""
    if len(present) == classes:
        return output
    wide = np.zeros((len(output), classes))
    wide[:, present] = output
    return wide


def _load_member(document: Document, layout: Layout, registry: Registry) -> Member:
    name, params = document["model"], document["params"]
    if name not in registry.models:
        problems = " ".join(problem.message for problem in registry.problems)
        raise AutoMLError(
            f"This model was made by the plugin model {name!r}, which is not installed. Install "
            f"it, or name its file with --plugin. {problems}".strip()
        )
    task: Task = "classification" if document["present"] else "regression"
    return Member(
        name,
        params,
        Encoder.load(document["encoder"], layout),
        np.array(document["columns"], dtype=np.intp),
        np.array(document["present"], dtype=np.intp),
        load_estimator(registry.models[name], task, params, document["estimator"]),
    )
