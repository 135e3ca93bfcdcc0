"""A run's evaluations on other cohorts, and the scores of subgroups. Reading needs no NumPy."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from automl_core.core.documents import from_document
from automl_core.core.outcome import Evaluation, Outcome, Subgroup
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document, Estimate, Levels
from automl_core.core.trials import HeldOut
from automl_core.stats.verdicts import verdicts
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.runs import Run, now
from automl_core.store.schema import cohort_scores, evaluation_predictions, evaluations, row_levels

_COLUMNS = ("number", "evaluated_at", "data_path", "data_hash", "rows", "simple", "with_search")


def save_evaluation(
    connection: Connection, run: Run, found: Evaluation, predictions: HeldOut, levels: Levels
) -> Evaluation:
    """Stores it as the run's next, and returns it with its number and time."""
    from automl_core.store.predictions import prediction_rows

    last = select(func.max(evaluations.c.number)).where(evaluations.c.run_id == run.id)
    found = replace(found, number=(connection.scalar(last) or 0) + 1, evaluated_at=now())
    details = asdict(found)
    outcome = details.pop("outcome")
    details |= {name: outcome[name] for name in ("metric", "confusion")}
    details["notices"] = [problem.dump() for problem in found.outcome.problems]
    values = {name: details.pop(name) for name in _COLUMNS} | {"run_id": run.id, "details": details}
    key = connection.execute(evaluations.insert().returning(evaluations.c.id), values).scalar_one()
    rows = prediction_rows(predictions, run)
    insert_rows(connection, evaluation_predictions, rows, evaluation_id=key)
    scores = _score_rows(found.outcome)
    insert_rows(connection, cohort_scores, scores, run_id=run.id, evaluation=found.number)
    save_subgroups(connection, run, found.outcome.subgroups, found.number)
    save_levels(connection, run, levels, found.number)
    return found


def delete_evaluation(connection: Connection, run: int, number: int) -> None:
    """Removes an evaluation with its scores and predictions. The others keep their numbers."""
    chosen = (evaluations.c.run_id == run) & (evaluations.c.number == number)
    with_search = connection.scalar(select(evaluations.c.with_search).where(chosen))
    if with_search is None:
        raise AutoMLError(f"Run {run} has no evaluation {number}.")
    if with_search:
        raise AutoMLError(f"Evaluation {number} is of the test file, which is part of run {run}.")
    for table in (cohort_scores, row_levels):
        connection.execute(
            table.delete().where(table.c.run_id == run, table.c.evaluation == number)
        )
    connection.execute(evaluations.delete().where(chosen))


def save_subgroups(
    connection: Connection, run: Run, subgroups: Sequence[Subgroup], evaluation: int | None = None
) -> None:
    rows = (
        {"column_name": s.column, "level": s.level, "level_rows": s.rows, "level_events": s.events}
        | row
        for s in subgroups
        for row in _score_rows(s)
    )
    insert_rows(connection, cohort_scores, rows, run_id=run.id, evaluation=evaluation)


def save_levels(
    connection: Connection, run: Run, levels: Levels, evaluation: int | None = None
) -> None:
    rows = (
        {"column_name": column, "data_row": row, "level": level}
        for column, cells in levels.items()
        for row, level in enumerate(cells, 1)
        if level
    )
    insert_rows(connection, row_levels, rows, run_id=run.id, evaluation=evaluation)


def load_levels(connection: Connection, run: Run, columns: Sequence[str]) -> set[str]:
    """The levels that the training rows had in these columns."""
    wanted = row_levels.c.evaluation.is_(None), row_levels.c.column_name.in_(columns)
    return {row.level for row in rows_of_run(connection, row_levels, run.id, *wanted)}


def load_subgroups(
    connection: Connection, run: Run, evaluation: int | None = None
) -> tuple[Subgroup, ...]:
    wanted = cohort_scores.c.evaluation == evaluation, cohort_scores.c.column_name.is_not(None)
    rows = rows_of_run(connection, cohort_scores, run.id, *wanted)
    levels = groupby(rows, lambda r: (r.column_name, r.level, r.level_rows, r.level_events))
    return tuple(
        Subgroup(column, level, size, *_estimates(list(scores)), events)
        for (column, level, size, events), scores in levels
    )


def load_evaluations(connection: Connection, run: Run) -> tuple[Evaluation, ...]:
    rows = rows_of_run(connection, evaluations, run.id)
    return tuple(_evaluation(connection, run, row) for row in rows)


def count_other_models(connection: Connection, run: Run, found: Evaluation) -> int:
    """How many other models have been scored on this cohort."""
    query = select(evaluations.c.run_id, evaluations.c.simple).distinct()
    rows = connection.execute(query.where(evaluations.c.data_hash == found.data_hash))
    return len({tuple(row) for row in rows} - {(run.id, found.simple)})


def _score_rows(scores: Outcome | Subgroup) -> Iterator[Document]:
    for metric in dict.fromkeys([*scores.estimates, *scores.baseline]):
        estimate = scores.estimates.get(metric)
        numbers = asdict(estimate) if estimate else dict.fromkeys(("value", "low", "high"))
        yield {"metric": metric, **numbers, "baseline": scores.baseline.get(metric)}


def _estimates(rows: Sequence[Row[Any]]) -> tuple[dict[str, Estimate], dict[str, float]]:
    return (
        {r.metric: Estimate(r.value, r.low, r.high) for r in rows if r.value is not None},
        {r.metric: r.baseline for r in rows if r.baseline is not None},
    )


def _evaluation(connection: Connection, run: Run, row: Row[Any]) -> Evaluation:
    wanted = cohort_scores.c.evaluation == row.number, cohort_scores.c.column_name.is_(None)
    estimates, baseline = _estimates(rows_of_run(connection, cohort_scores, run.id, *wanted))
    details = row.details or _details_of_first_release(run)
    found = from_document(Evaluation, details | row._asdict(), outcome=None)
    metric = details["metric"]
    by_metric = verdicts(estimates, baseline, found.metrics, metric) if baseline else {}
    outcome = Outcome(
        metric=metric,
        estimates=estimates,
        baseline=baseline,
        verdict=by_metric.get(metric, "not_shown"),
        confusion=tuple(map(tuple, details["confusion"])),
        leaderboard=(),
        problems=tuple(map(Problem.load, details["notices"])),
        verdicts=by_metric,
        subgroups=load_subgroups(connection, run, row.number),
    )
    return replace(found, outcome=outcome)


def _details_of_first_release(run: Run) -> Document:
    """It kept a test file's estimates alone, so there is no baseline to give a verdict."""
    assert run.metric is not None
    return {
        "metric": run.metric.name,
        "metrics": run.setup.metrics,
        "confidence": run.setup.settings.confidence,
        "target": run.setup.target,
        "nested": {run.metric.name: run.estimate} if run.estimate else {},
        "shifts": None,
        "confusion": (),
        "notices": (),
    }
