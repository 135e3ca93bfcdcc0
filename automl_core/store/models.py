"""A run's final model, with its scores, coefficients and curves."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import Connection, func, select

from automl_core.records import Coefficient, CurvePoint, Document, FinalModel
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.schema import curve_points, models, reference_scores, runs, weights


def save_final_model(connection: Connection, run: int, final: FinalModel) -> None:
    connection.execute(models.insert(), {"run_id": run, "document": final.document})
    for kind, scores in (("training", final.training), ("inner", final.inner)):
        rows = ({"metric": metric, "value": value} for metric, value in scores.items())
        insert_rows(connection, reference_scores, rows, run_id=run, kind=kind)
    insert_rows(connection, weights, map(vars, final.coefficients), run_id=run)
    replace_curves(connection, run, final.curves)


def load_final_model(connection: Connection, run: int) -> FinalModel:
    return FinalModel(
        document=load_model_document(connection, run),
        training=load_scores(connection, run, "training"),
        inner=load_scores(connection, run, "inner"),
        coefficients=load_coefficients(connection, run),
        curves=load_curves(connection, run),
    )


def load_model_document(connection: Connection, run: int) -> Document:
    query = select(models.c.document).where(models.c.run_id == run)
    return dict(connection.execute(query).scalar_one())


def load_recipe(connection: Connection, run: int) -> Document:
    """How the run's columns were read, so that new rows can be read alike."""
    return dict(connection.execute(select(runs.c.recipe).where(runs.c.id == run)).scalar_one())


def load_scores(connection: Connection, run: int, kind: str) -> dict[str, float]:
    """The "baseline", "training" or "inner" scores, by metric."""
    rows = rows_of_run(connection, reference_scores, run)
    return {metric: value for own, metric, value in rows if own == kind}


def load_coefficients(connection: Connection, run: int) -> tuple[Coefficient, ...]:
    return tuple(Coefficient(*row) for row in rows_of_run(connection, weights, run))


def strongest_features(connection: Connection, run: int) -> tuple[str, ...]:
    """The features that have coefficients, by their largest standardised one."""
    name, largest = weights.c.feature, func.max(func.abs(weights.c.standardised))
    query = select(name).where(weights.c.run_id == run).group_by(name)
    return tuple(connection.scalars(query.order_by(largest.desc(), name)))


def replace_curves(connection: Connection, run: int, points: Sequence[CurvePoint]) -> None:
    """Store points in place of the run's earlier ones of the same kinds of curve."""
    same_kind = curve_points.c.curve.in_({point.curve for point in points})
    connection.execute(curve_points.delete().where(curve_points.c.run_id == run, same_kind))
    insert_rows(connection, curve_points, map(asdict, points), run_id=run)


def load_curves(connection: Connection, run: int) -> tuple[CurvePoint, ...]:
    return tuple(CurvePoint(*row) for row in rows_of_run(connection, curve_points, run))
