"""Held-out predictions: arrays of codes in the engine, rows of labels in the database."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from automl_core.records import HeldOut
from automl_core.store.rows import insert_rows
from automl_core.store.schema import held_out


def save_held_out(
    connection: Connection, search: int, family: str | None, held: HeldOut, labels: Sequence[str]
) -> None:
    columns: dict[str, list[Any]] = {"data_row": (held.rows + 1).tolist()}
    for name, values in (("actual", held.actual.tolist()), ("predicted", held.predicted.tolist())):
        if labels:
            columns[f"{name}_label"] = [labels[code] for code in values]
        else:
            columns[f"{name}_value"] = values
    if held.probabilities is not None:
        columns["probabilities"] = held.probabilities.tolist()
    if held.groups is not None:
        columns["data_group"] = held.groups.tolist()
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    insert_rows(connection, held_out, rows, search_id=search, family=family)


def load_held_out(
    connection: Connection, search: Row[Any], labels: Sequence[str]
) -> dict[str | None, HeldOut]:
    """A search's predictions by model family. The winners' are under None."""
    query = select(held_out).where(held_out.c.search_id == search.id).order_by(held_out.c.id)
    families = defaultdict(list)
    for row in connection.execute(query):
        families[row.family].append(row)
    return {family: _arrays(search, rows, labels) for family, rows in families.items()}


def _arrays(search: Row[Any], rows: list[Row[Any]], labels: Sequence[str]) -> HeldOut:
    columns = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
    codes = {label: code for code, label in enumerate(labels)}

    def array(name: str, dtype: type) -> Any:
        return None if columns[name][0] is None else np.array(columns[name], dtype)

    def targets(name: str) -> Any:
        if labels:
            return np.array([codes[label] for label in columns[f"{name}_label"]], np.intp)
        return array(f"{name}_value", np.float64)

    return HeldOut(
        repeat=search.outer_repeat,
        fold=search.outer_fold,
        rows=array("data_row", np.intp) - 1,
        actual=targets("actual"),
        predicted=targets("predicted"),
        probabilities=array("probabilities", np.float64),
        groups=array("data_group", np.intp),
    )
