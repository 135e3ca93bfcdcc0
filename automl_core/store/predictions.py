"""Held-out predictions: arrays of codes in the engine, rows of labels in the database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from automl_core.core.arrays import outcomes
from automl_core.core.rows import RowInfo
from automl_core.core.trials import HeldOut
from automl_core.store.rows import insert_rows
from automl_core.store.runs import Run
from automl_core.store.schema import (
    evaluation_predictions,
    evaluations,
    held_out,
    other_predictions,
)


def prediction_rows(held: HeldOut, run: Run) -> Iterator[dict[str, Any]]:
    """The rows of `held_out` or `evaluation_predictions`."""
    labels = list(run.setup.classes)
    columns: dict[str, list[Any]] = {"data_row": (held.rows + 1).tolist()}
    actual = held.actual
    if actual.dtype.names:
        actual, columns["actual_event"] = actual["time"], actual["event"].astype(int).tolist()
    for name, values in (("actual", actual.tolist()), ("predicted", held.predicted.tolist())):
        if labels:
            columns[f"{name}_label"] = [labels[code] for code in values]
        else:
            columns[f"{name}_value"] = values
    if held.probabilities is not None:
        columns["probabilities"] = held.probabilities.tolist()
    if held.info.groups is not None:
        columns["data_group"] = held.info.groups.tolist()
    if held.info.weights is not None:
        columns["weight"] = held.info.weights.tolist()
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def load_held_out(connection: Connection, run: Run, search: Row[Any]) -> HeldOut | None:
    """Those of the search's chosen model."""
    query = select(held_out).where(held_out.c.search_id == search.id, held_out.c.family.is_(None))
    rows = connection.execute(query.order_by(held_out.c.id)).all()
    if not rows:
        return None
    found = _arrays(rows, run)
    period = np.full(len(rows), float(search.outer_fold)) if search.ordered else None
    info = replace(found.info, order=period)
    return replace(found, repeat=search.outer_repeat, fold=search.outer_fold, info=info)


def load_evaluated(connection: Connection, run: Run) -> dict[int, HeldOut]:
    """The predictions of a run's evaluations, by their numbers."""
    query = select(evaluations.c.number, evaluation_predictions).join(evaluations)
    query = query.order_by("number", evaluation_predictions.c.id)
    found = groupby(connection.execute(query.where(evaluations.c.run_id == run.id)), itemgetter(0))
    return {number: _arrays(list(rows), run) for number, rows in found}


def save_others(connection: Connection, search: int, others: Mapping[str, HeldOut]) -> None:
    """Other models' predictions for the same rows. No query needs them, so they are packed."""

    def packed(held: HeldOut) -> bytes:
        answers = (held.predicted, held.probabilities)
        np.savez_compressed(file := BytesIO(), *(each for each in answers if each is not None))
        return file.getvalue()

    rows = ({"model": model, "arrays": packed(held)} for model, held in others.items())
    insert_rows(connection, other_predictions, rows, search_id=search)


def load_others(connection: Connection, search: int, chosen: HeldOut) -> dict[str, HeldOut]:
    query = select(other_predictions).where(other_predictions.c.search_id == search)
    others = {}
    for row in connection.execute(query.order_by(other_predictions.c.id)):
        arrays = np.load(BytesIO(row.arrays), allow_pickle=False)
        others[row.model] = replace(
            chosen, predicted=arrays["arr_0"], probabilities=arrays.get("arr_1")
        )
    return others


def _arrays(rows: Sequence[Row[Any]], run: Run) -> HeldOut:
    columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
    codes = {label: code for code, label in enumerate(run.setup.classes)}

    def array(name: str, dtype: type) -> Any:
        return None if columns[name][0] is None else np.array(columns[name], dtype)

    def targets(name: str) -> Any:
        if codes:
            return np.array([codes[label] for label in columns[f"{name}_label"]], np.intp)
        return array(f"{name}_value", np.float64)

    actual, events = targets("actual"), array("actual_event", bool)
    return HeldOut(
        repeat=1,
        fold=1,
        rows=array("data_row", np.intp) - 1,
        info=RowInfo(
            actual if events is None else outcomes(events, actual),
            array("data_group", np.intp),
            weights=array("weight", np.float64),
        ),
        predicted=targets("predicted"),
        probabilities=array("probabilities", np.float64),
    )
