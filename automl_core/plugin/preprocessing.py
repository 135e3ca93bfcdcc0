"""A fitted transformer, between the selected columns and a model."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.records import Document, Params, TaskName
from automl_core.core.table import Layout, Table
from automl_core.plugin import calls
from automl_core.plugin.contracts import Transformer
from automl_core.plugin.encoding import Columns, Encoder, Input
from automl_core.plugin.storage import dump_estimator, load_estimator


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """The transformer's output and the coded columns make a new table, encoded for the model."""

    name: str
    params: Params
    transformer: Any
    coded: Ints  # the columns that go round the transformer
    encoder: Encoder  # of the new table

    @classmethod
    def fit(
        cls,
        record: Transformer,
        params: Params,
        X: Matrix,
        y: Targets,
        columns: Columns,
        task: TaskName,
        input: Input,
        seed: int,
        **weights: Floats,
    ) -> Preprocessor:
        """X is in the transformer's input, and `input` is the model's."""
        coded, given = np.flatnonzero(columns.levels), np.flatnonzero(columns.levels == 0)
        transformer = calls.new_estimator(record, task, params, columns.take(given), seed)
        transformer.fit(quantities := _without(X, coded), y, **weights)
        output = calls.transform(transformer, quantities)
        names = tuple(f"{record.name}_{at}" for at in range(output.shape[1]))
        numeric, sparse = ((), names) if sp.issparse(output) else (names, ())
        levels = {columns.names[at]: tuple(map(str, range(columns.levels[at]))) for at in coded}
        table = _table(Layout(numeric, levels, sparse, {}), output, X[:, coded])
        return cls(record.name, params, transformer, coded, Encoder.fit(table, input))

    def transform(self, X: Matrix) -> Matrix:
        output = calls.transform(self.transformer, _without(X, self.coded))
        table = _table(self.encoder.layout, output, X[:, self.coded])
        return calls.read_only(self.encoder.transform(table))

    def dump(self) -> Document:
        return {
            "name": self.name,
            "params": dict(self.params),
            "transformer": dump_estimator(self.transformer),
            "coded": self.coded.tolist(),
            "layout": asdict(self.encoder.layout),
            "encoder": self.encoder.dump(),
        }

    @classmethod
    def load(cls, document: Document, record: Transformer | None, task: TaskName) -> Preprocessor:
        """One of scikit-learn's transformers needs no record."""
        name, params = document["name"], document["params"]
        record = record or Transformer(name=name, build=dict)
        return cls(
            name,
            params,
            load_estimator(record, task, params, document["transformer"]),
            np.array(document["coded"], dtype=np.intp),
            Encoder.load(document["encoder"], Layout.load(document["layout"])),
        )


def _without(X: Matrix, columns: Ints) -> Matrix:
    return calls.with_columns(X, np.delete(np.arange(X.shape[1]), columns))


def _table(layout: Layout, output: Matrix, codes: Matrix) -> Table:
    codes = calls.dense(codes)
    if layout.sparse:
        return Table(layout, codes, sp.csr_array(output))
    return Table(layout, np.hstack([calls.dense(output), codes]), None)
