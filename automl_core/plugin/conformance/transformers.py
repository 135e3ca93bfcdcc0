"""The rules for a transformer."""

import json
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Matrix
from automl_core.core.records import Params
from automl_core.plugin import calls
from automl_core.plugin.conformance.examples import SIGNAL, Example, examples
from automl_core.plugin.conformance.models import extremes
from automl_core.plugin.conformance.rules import (
    Case,
    check_record,
    check_weights,
    require_close,
    unchanged,
)
from automl_core.plugin.contracts import Transformer
from automl_core.plugin.storage import dump_estimator, load_estimator


def check_transformer(transformer: Transformer) -> None:
    """Fits a transformer to small tables, at both ends of its space, as a search would.

    Parameters
    ----------
    transformer : Transformer

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(transformer, Transformer)
    for example in examples(transformer):
        if example.columns.levels.any():
            example = example.only(np.flatnonzero(example.columns.levels == 0))
        for params in extremes(transformer):
            _check(transformer, params, example)
            if transformer.subsets:
                _check(transformer, params, example.only(np.array([SIGNAL])))


def _check(record: Transformer, params: Params, example: Example) -> None:
    case, task = Case.on(record, example.description, params), example.task.name

    def fitted(X: Matrix, y: Any, **weights: Floats) -> Any:
        transformer = calls.new_estimator(record, task, params, example.columns, seed=0)
        transformer.fit(X, y, **weights)
        return transformer

    with unchanged(case, example.X, example.y, example.X_new) as (X, y, X_new), case.rule("runs"):
        transformer = fitted(X, y)
        transformer.transform(X_new)
    with case.rule("shape"):
        output = _output(transformer, example.X_new.copy())
    with case.rule("read-only input"):
        again = _output(fitted(example.X, example.y), example.X_new)
    with case.rule("repeatable"):
        require_close(again, output, "Two fits to the same rows differ. Fix any seed.")
    with case.rule("independent rows"):
        parts = [_output(transformer, example.X_new[rows]) for rows in (np.s_[:1], np.s_[1:])]
        complaint = "A row's output depends on the rows beside it. Learn only in `fit`."
        require_close(np.concatenate(parts), output, complaint)
    if record.weighted and example.X.shape[1] > 1:

        def weighted(weights: Floats) -> Floats:
            return _output(fitted(example.X, example.y, sample_weight=weights), example.X)

        check_weights(case, weighted)
    with case.rule("storage"):
        document = json.loads(json.dumps(dump_estimator(transformer), allow_nan=False))
        loaded = load_estimator(record, task, params, document)
        complaint = "Its output differs once it is stored and loaded. Put all it learned in `dump`."
        require_close(_output(loaded, example.X_new), output, complaint)


def _output(transformer: Any, X: Matrix) -> Floats:
    """Dense, with a number for NaN so that missing cells compare equal."""
    output = calls.transform(transformer, X)
    dense: Floats = output.toarray() if sp.issparse(output) else output
    return np.nan_to_num(dense, nan=-1e9)
