"""The models that a run's searches chose, and the final one's document, scores and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, Row, select

from automl_core.core.equation import Equation
from automl_core.core.problems import AutoMLError
from automl_core.core.records import CurvePoint, Document
from automl_core.core.trials import Choice, Shuffled
from automl_core.core.upgrade import upgrade
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.runs import Run
from automl_core.store.schema import curve_points, models, reference_scores, runs, weights
from automl_core.store.trials import StoredTrial


def save_final_models(
    connection: Connection, run: Run, final: Choice, simple: Choice | None
) -> None:
    documents = {"document": final.document, "simple_document": simple.document if simple else None}
    connection.execute(models.insert(), {"run_id": run.id, **documents})
    for model, prefix in ((final, ""), (simple, "simple ")):
        if model is None:
            continue
        for kind, scores in (("training", model.training), ("inner", model.inner)):
            save_scores(connection, run, prefix + kind, scores)
        if model.equation:  # for SQL
            rows = model.equation.records()
            insert_rows(connection, weights, rows, run_id=run.id, simple=bool(prefix))
    replace_curves(connection, run, final.curves)


def load_choice(
    connection: Connection, run: Run, search: Row[Any], tried: Sequence[StoredTrial], simple: bool
) -> Choice | None:
    """A search's final model or any simple one, without its predictions, document and curves."""
    if simple:
        shares = [(stored.trial, 1.0) for stored in tried if stored.simple]
        features, threshold = search.simple_features, search.simple_threshold
    else:
        winners = sorted((each for each in tried if each.winner), key=lambda each: each.winner or 0)
        shares = [(stored.trial, stored.weight or 0) for stored in winners]
        features, threshold = search.features, search.threshold
    if not shares:
        return None
    trials, blend = zip(*shares, strict=True)
    choice = Choice(trials, blend, tuple(features), threshold)
    if search.outer_repeat is not None:
        shuffled = search.simple_shuffled if simple else search.shuffled
        return replace(choice, shuffled=Shuffled(**shuffled) if shuffled else None)
    if len(trials) == 1:  # a blend has no equation, and its document may be large
        choice = replace(choice, equation=Equation.of(load_model(connection, run, simple)))
    prefix = "simple " if simple else ""
    return replace(
        choice,
        training=load_scores(connection, run, f"{prefix}training"),
        inner=load_scores(connection, run, f"{prefix}inner"),
    )


def load_model(connection: Connection, run: Run, simple: bool = False) -> Document:
    """The document of the run's final model or of its simple one, in today's form."""
    column = models.c.simple_document if simple else models.c.document
    if (document := connection.scalar(select(column).where(models.c.run_id == run.id))) is None:
        raise no_simple_model(run)
    rows = rows_of_run(connection, weights, run.id, weights.c.simple == simple)
    stored = {"model": document, "weights": [row._asdict() for row in rows]}
    return dict(upgrade(stored | {"versions": run.setup.versions})["model"])


def no_simple_model(run: Run) -> AutoMLError:
    return AutoMLError(
        f"Run {run.id} has no simple model, which comes from the additive models of a search. Use "
        f"its final model, or search again with one of them, such as an L1-penalised regression."
    )


def load_recipe(connection: Connection, run: Run) -> Document:
    """How the run's columns were read, so that new rows can be read alike."""
    recipe = connection.scalar(select(runs.c.recipe).where(runs.c.id == run.id))
    return dict(upgrade({"recipe": recipe, "versions": run.setup.versions})["recipe"])


def replace_curves(connection: Connection, run: Run, points: Sequence[CurvePoint]) -> None:
    """Stores points in place of the run's earlier ones of the same kinds of curve."""
    same_kind = curve_points.c.curve.in_({point.curve for point in points})
    connection.execute(curve_points.delete().where(curve_points.c.run_id == run.id, same_kind))
    insert_rows(connection, curve_points, map(asdict, points), run_id=run.id)


def load_curves(connection: Connection, run: Run) -> tuple[CurvePoint, ...]:
    return tuple(CurvePoint(*row) for row in rows_of_run(connection, curve_points, run.id))


def save_scores(connection: Connection, run: Run, kind: str, scores: Mapping[str, float]) -> None:
    rows = ({"metric": metric, "value": value} for metric, value in scores.items())
    insert_rows(connection, reference_scores, rows, run_id=run.id, kind=kind)


def load_scores(connection: Connection, run: Run, kind: str) -> dict[str, float]:
    """By metric, the scores that are no estimates, such as the "baseline" or "inner" ones."""
    rows = rows_of_run(connection, reference_scores, run.id, reference_scores.c.kind == kind)
    return {row.metric: row.value for row in rows}
