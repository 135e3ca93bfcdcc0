"""A run's final model, with its scores, equation and curves."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, Row, select

from automl_core.core.equation import Equation
from automl_core.core.problems import AutoMLError
from automl_core.core.records import CurvePoint, Document
from automl_core.core.trials import Choice, Shuffled
from automl_core.core.upgrade import upgrade
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.schema import curve_points, models, reference_scores, runs, weights
from automl_core.store.trials import StoredTrial, final_winners


def save_final_models(
    connection: Connection, run: int, final: Choice, simple: Choice | None
) -> None:
    documents = {"document": final.document, "simple_document": simple and simple.document}
    connection.execute(models.insert(), {"run_id": run, **documents})
    for model, is_simple in ((final, False), (simple, True)):
        if model is None:
            continue
        for kind, scores in (("training", model.training), ("inner", model.inner)):
            rows = ({"metric": metric, "value": value} for metric, value in scores.items())
            insert_rows(connection, reference_scores, rows, run_id=run, kind=_kind(kind, is_simple))
        if model.equation:  # for SQL
            insert_rows(connection, weights, model.equation.records(), run_id=run, simple=is_simple)
    replace_curves(connection, run, final.curves)


def load_model_document(connection: Connection, run: int, simple: bool = False) -> Document:
    """The run's final model or its simple one, in today's form."""
    column = models.c.simple_document if simple else models.c.document
    if (document := connection.scalar(select(column).where(models.c.run_id == run))) is None:
        raise no_simple_model(run)
    rows = select(weights).where(weights.c.run_id == run, weights.c.simple == simple)
    coefficients = connection.execute(rows.order_by(weights.c.id)).mappings().all()
    return dict(upgrade({"model": document, "weights": coefficients})["model"])


def load_equation(connection: Connection, run: int, simple: bool = False) -> Equation | None:
    """That of the run's final model or of its simple one, if there is one that has an equation."""
    winners = final_winners(connection, run, simple)
    return Equation.of(load_model_document(connection, run, simple)) if len(winners) == 1 else None


def no_simple_model(run: int) -> AutoMLError:
    return AutoMLError(
        f"Run {run} has no simple model, which comes from the additive models of a search. Use its "
        f"final model, or search again with one of them, such as l1_logistic or lasso."
    )


def load_recipe(connection: Connection, run: int) -> Document:
    """How the run's columns were read, so that new rows can be read alike."""
    return dict(connection.execute(select(runs.c.recipe).where(runs.c.id == run)).scalar_one())


def load_scores(
    connection: Connection, run: int, kind: str, simple: bool = False
) -> dict[str, float]:
    """The "baseline", "training" or "inner" scores, by metric."""
    rows = rows_of_run(connection, reference_scores, run)
    return {metric: value for stored, metric, value in rows if stored == _kind(kind, simple)}


def _kind(kind: str, simple: bool) -> str:
    return f"simple {kind}" if simple else kind


def replace_curves(connection: Connection, run: int, points: Sequence[CurvePoint]) -> None:
    """Store points in place of the run's earlier ones of the same kinds of curve."""
    same_kind = curve_points.c.curve.in_({point.curve for point in points})
    connection.execute(curve_points.delete().where(curve_points.c.run_id == run, same_kind))
    insert_rows(connection, curve_points, map(asdict, points), run_id=run)


def load_curves(connection: Connection, run: int) -> tuple[CurvePoint, ...]:
    return tuple(CurvePoint(*row) for row in rows_of_run(connection, curve_points, run))


def choice_of(
    connection: Connection, search: Row[Any], winners: Sequence[StoredTrial], simple: bool
) -> Choice:
    """A stored search's final or simple model, without its predictions, document and curves."""
    prefix, run = "simple_" * simple, search.run_id
    shuffled = getattr(search, f"{prefix}shuffled")
    choice = Choice(
        tuple(stored.trial for stored in winners),
        (1.0,) if simple else tuple(stored.weight or 0 for stored in winners),
        tuple(getattr(search, f"{prefix}features")),
        getattr(search, f"{prefix}threshold"),
        shuffled=shuffled and Shuffled(**shuffled),
    )
    if search.outer_repeat is not None:
        return choice
    return replace(
        choice,
        training=load_scores(connection, run, "training", simple),
        inner=load_scores(connection, run, "inner", simple),
        equation=load_equation(connection, run, simple),
    )
