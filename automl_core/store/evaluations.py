"""A run's evaluations on other cohorts, and the scores of subgroups. Reading needs no NumPy."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from automl_core.core.outcome import Evaluation, MetricInfo, Outcome, Shift, Subgroup
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document, Estimate, Levels
from automl_core.stats.verdicts import verdicts
from automl_core.store.rows import insert_rows
from automl_core.store.runs import Run, now
from automl_core.store.schema import cohort_scores, evaluations, row_levels, runs

_COLUMNS = ("number", "evaluated_at", "data_path", "data_hash", "rows", "simple", "with_search")


def save_evaluation(connection: Connection, run: int, found: Evaluation) -> tuple[int, Evaluation]:
    """Stores it as the run's next. Gives its key, and the record with its number and time."""
    connection.execute(select(runs.c.id).where(runs.c.id == run).with_for_update())
    last = select(func.max(evaluations.c.number)).where(evaluations.c.run_id == run)
    found = replace(found, number=(connection.scalar(last) or 0) + 1, evaluated_at=now())
    details = asdict(found)
    outcome = details.pop("outcome")
    details |= {name: outcome[name] for name in ("metric", "confusion")}
    details["notices"] = [problem.dump() for problem in found.outcome.problems]
    values = {name: details.pop(name) for name in _COLUMNS} | {"run_id": run, "details": details}
    key = connection.execute(evaluations.insert().returning(evaluations.c.id), values).scalar_one()
    rows = _score_rows(found.outcome)
    insert_rows(connection, cohort_scores, rows, run_id=run, evaluation=found.number)
    save_subgroups(connection, run, found.outcome.subgroups, found.number)
    return key, found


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
    connection: Connection, run: int, subgroups: Sequence[Subgroup], evaluation: int | None = None
) -> None:
    rows = (
        {"column_name": s.column, "level": s.level, "level_rows": s.rows, "level_events": s.events}
        | row
        for s in subgroups
        for row in _score_rows(s)
    )
    insert_rows(connection, cohort_scores, rows, run_id=run, evaluation=evaluation)


def save_levels(
    connection: Connection, run: int, levels: Levels, evaluation: int | None = None
) -> None:
    rows = (
        {"column_name": column, "data_row": row, "level": level}
        for column, cells in levels.items()
        for row, level in enumerate(cells, 1)
        if level
    )
    insert_rows(connection, row_levels, rows, run_id=run, evaluation=evaluation)


def load_levels(connection: Connection, run: int, columns: Sequence[str]) -> set[str]:
    """The levels that the training rows had in these columns."""
    own = row_levels.c
    query = select(own.level).where(
        own.run_id == run, own.evaluation.is_(None), own.column_name.in_(columns)
    )
    return set(connection.scalars(query.distinct()))


def load_subgroups(
    connection: Connection, run: int, evaluation: int | None = None
) -> tuple[Subgroup, ...]:
    rows = (row for row in _scores(connection, run, evaluation) if row.column_name is not None)
    levels = groupby(
        rows, lambda row: (row.column_name, row.level, row.level_rows, row.level_events)
    )
    return tuple(
        Subgroup(column, level, size, *_estimates(list(scores)), events)
        for (column, level, size, events), scores in levels
    )


def load_evaluations(connection: Connection, run: Run) -> tuple[Evaluation, ...]:
    query = select(evaluations).where(evaluations.c.run_id == run.id).order_by(evaluations.c.number)
    return tuple(_evaluation(connection, run, row) for row in connection.execute(query).all())


def count_other_models(connection: Connection, run: int, found: Evaluation) -> int:
    """How many other models have been scored on this cohort."""
    query = select(evaluations.c.run_id, evaluations.c.simple).distinct()
    rows = connection.execute(query.where(evaluations.c.data_hash == found.data_hash))
    return len({tuple(row) for row in rows} - {(run, found.simple)})


def _score_rows(scores: Outcome | Subgroup) -> Iterator[Document]:
    for metric in dict.fromkeys([*scores.estimates, *scores.baseline]):
        estimate = scores.estimates.get(metric)
        numbers = asdict(estimate) if estimate else dict.fromkeys(("value", "low", "high"))
        yield {"metric": metric, **numbers, "baseline": scores.baseline.get(metric)}


def _scores(connection: Connection, run: int, evaluation: int | None) -> Sequence[Row[Any]]:
    own = cohort_scores.c
    query = select(cohort_scores).where(own.run_id == run, own.evaluation == evaluation)
    return connection.execute(query.order_by(own.id)).all()


def _estimates(rows: Sequence[Row[Any]]) -> tuple[dict[str, Estimate], dict[str, float]]:
    return (
        {r.metric: Estimate(r.value, r.low, r.high) for r in rows if r.value is not None},
        {r.metric: r.baseline for r in rows if r.baseline is not None},
    )


def _evaluation(connection: Connection, run: Run, row: Row[Any]) -> Evaluation:
    scores = _scores(connection, run.id, row.number)
    estimates, baseline = _estimates([own for own in scores if own.column_name is None])
    details = dict(row.details or _details_of_first_release(run))
    metric, shifts = details.pop("metric"), details["shifts"]
    details["metrics"] = {name: MetricInfo(**own) for name, own in details["metrics"].items()}
    details["nested"] = {name: Estimate(**own) for name, own in details["nested"].items()}
    details["shifts"] = None if shifts is None else tuple(Shift(**shift) for shift in shifts)
    found = verdicts(estimates, baseline, details["metrics"], metric) if baseline else {}
    outcome = Outcome(
        metric=metric,
        estimates=estimates,
        baseline=baseline,
        verdict=found.get(metric, "not_shown"),
        confusion=tuple(map(tuple, details.pop("confusion"))),
        leaderboard=(),
        problems=tuple(Problem.load(problem) for problem in details.pop("notices")),
        verdicts=found,
        subgroups=load_subgroups(connection, run.id, row.number),
    )
    return Evaluation(outcome=outcome, **details, **{own: getattr(row, own) for own in _COLUMNS})


def _details_of_first_release(run: Run) -> Document:
    """It kept a test file's estimates alone, so there is no baseline to give a verdict."""
    assert run.metric is not None
    return {
        "metric": run.metric.name,
        "metrics": {name: asdict(metric) for name, metric in run.setup.metrics.items()},
        "confidence": run.setup.settings.confidence,
        "target": run.setup.target,
        "nested": {run.metric.name: asdict(run.estimate)} if run.estimate else {},
        "shifts": None,
        "confusion": (),
        "notices": (),
    }
