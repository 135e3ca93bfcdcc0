"""A run's own row: starting, finding, finishing and deleting it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, Row, func, select

from automl_core.core.outcome import Description, MetricInfo, Outcome, Verdict
from automl_core.core.problems import AutoMLError, Problem, lasting_problems, remedy
from automl_core.core.records import Document, Estimate, TaskName
from automl_core.core.settings import Settings
from automl_core.store import schema
from automl_core.store.liveness import claim, is_alive
from automl_core.store.rows import insert_rows, rows_of_run

Status: TypeAlias = Literal["running", "unfinished", "complete"]

_LIST = remedy("To list the runs", command="runs")


@dataclass(frozen=True)
class Setup:
    """What is known of a run before its first search: enough to repeat it, given the data."""

    data_path: str | None  # None for data that came from memory or a pipe
    data_hash: str
    task: TaskName
    target: str
    rows: int
    features: int
    classes: Mapping[str, int]  # rows by label, in the order of the class codes
    planned_searches: int
    settings: Settings
    read_options: Document
    versions: Mapping[str, str]
    metrics: Mapping[str, MetricInfo]
    test_path: str | None = None
    test_hash: str | None = None
    description: Description = field(default_factory=Description)
    asked: Document | None = None  # the settings before their defaults were filled in
    labels_hash: str | None = None
    plugin_files: Mapping[str, str] | None = None  # each one's path, by its entry in `versions`


@dataclass(frozen=True)
class Run:
    id: int
    status: Status
    started_at: str
    finished_at: str | None
    finished_searches: int
    setup: Setup
    metric: MetricInfo | None  # None until it is complete, like the two below
    verdict: Verdict | None
    estimate: Estimate | None  # the nested estimate of `metric`; None without outer folds
    name: str | None = None


_runs, _searches, _estimates = schema.runs, schema.searches, schema.estimates
_RUNS = select(
    *(column for column in _runs.c if column.name != "recipe"),
    select(func.count()).where(_searches.c.run_id == _runs.c.id).scalar_subquery().label("done"),
    *_estimates.c["value", "low", "high"],
).outerjoin_from(
    _runs, _estimates, (_estimates.c.run_id == _runs.c.id) & (_estimates.c.metric == _runs.c.metric)
)


def create_run(
    connection: Connection, setup: Setup, recipe: Document, problems: Iterable[Problem]
) -> int:
    values = {**asdict(setup), "recipe": recipe, "started_at": now()}
    run: int = connection.execute(_runs.insert().returning(_runs.c.id), values).scalar_one()
    _add_problems(connection, run, problems)
    return run


def finish_run(connection: Connection, run: Run, outcome: Outcome) -> None:
    """Store the estimates and mark the run complete, so that neither is seen without the other."""
    labels = list(run.setup.classes)
    contents: dict[Any, Iterable[Document]] = {
        schema.estimates: ({"metric": m, **asdict(e)} for m, e in outcome.estimates.items()),
        schema.simple_estimates: (
            {
                "metric": m,
                **asdict(e),
                **_difference(simple.difference if m == outcome.metric else None),
            }
            for simple in filter(None, [outcome.simple])
            for m, e in simple.estimates.items()
        ),
        schema.reference_scores: (
            {"kind": "baseline", "metric": metric, "value": value}
            for metric, value in outcome.baseline.items()
        ),
        schema.standings: (
            {
                "model": ranking.model,
                **asdict(ranking.estimate),
                **_difference(ranking.difference),
                "tied": bool(ranking.tied),
            }
            for ranking in outcome.leaderboard
        ),
        schema.confusion: (
            {"actual_label": labels[i], "predicted_label": labels[j], "rows": rows}
            for i, line in enumerate(outcome.confusion)
            for j, rows in enumerate(line)
        ),
    }
    for table, rows in contents.items():
        insert_rows(connection, table, rows, run_id=run.id)
    _add_problems(connection, run.id, outcome.problems)
    finished = {"finished_at": now(), "metric": outcome.metric, "verdict": outcome.verdict}
    connection.execute(_runs.update().where(_runs.c.id == run.id), finished)


def _difference(gap: Estimate | None) -> Document:
    values = astuple(gap) if gap else (None, None, None)
    return dict(zip(("difference", "difference_low", "difference_high"), values, strict=True))


def rename_run(connection: Connection, run: int, name: str | None) -> None:
    connection.execute(_runs.update().where(_runs.c.id == run), {"name": name})


def delete_run(connection: Connection, run: int) -> None:
    """Remove a run with all that belongs to it, unless it is running."""
    with claim(connection, run):
        connection.execute(_runs.delete().where(_runs.c.id == run))


def find_run(connection: Connection, name: int | str) -> Run:
    """The run with this number, or the newest for "last"."""
    name = str(name)
    query = _RUNS.order_by(_runs.c.id.desc()).limit(1)
    if name != "last":
        if not (name.isdecimal() and len(name) < 10):
            raise AutoMLError(f"{name!r} is not a run. Give its number, or last.", _LIST)
        query = query.where(_runs.c.id == int(name))
    row = connection.execute(query).first()
    if row is None:
        raise AutoMLError(f"There is no run {name} in this database.", _LIST)
    return _run(connection, row)


def find_complete_run(connection: Connection, name: int | str) -> Run:
    run = find_run(connection, name)
    if run.status == "running":
        raise AutoMLError(f"Run {run.id} is still running. Wait for it to end.")
    if run.status == "unfinished":
        raise AutoMLError([unfinished(run.id)])
    return run


def list_runs(connection: Connection, limit: int | None = None, offset: int = 0) -> list[Run]:
    """Runs, newest first."""
    query = _RUNS.order_by(_runs.c.id.desc()).limit(limit).offset(offset)
    return [_run(connection, row) for row in connection.execute(query).all()]


def runs_like(connection: Connection, setup: Setup) -> list[Run]:
    """The newest runs that have given an estimate for this target of this data."""
    query = _RUNS.where(
        _runs.c.data_hash == setup.data_hash,
        _runs.c.target == setup.target,
        _estimates.c.value.is_not(None),
    )
    rows = connection.execute(query.order_by(_runs.c.id.desc()).limit(100)).all()
    return [_run(connection, row) for row in rows]


def count_runs_like(connection: Connection, setup: Setup) -> int:
    """How many runs have given an estimate for this target of this data."""
    query = select(func.count()).where(
        _runs.c.data_hash == setup.data_hash,
        _runs.c.target == setup.target,
        select(_estimates).where(_estimates.c.run_id == _runs.c.id).exists(),
    )
    return connection.execute(query).scalar_one()


def is_data_used(connection: Connection, path: str) -> bool:
    """Whether any run was searched on this file."""
    return bool(connection.scalar(select(func.count()).where(_runs.c.data_path == path)))


def load_problems(connection: Connection, run: int) -> tuple[Problem, ...]:
    rows = rows_of_run(connection, schema.warnings, run)
    return tuple(
        Problem.load({"code": code, "message": message, **(details or {})})
        for code, message, details in rows
    )


def _add_problems(connection: Connection, run: int, problems: Iterable[Problem]) -> None:
    stored = load_problems(connection, run)
    documents = (p.dump() for p in dict.fromkeys(lasting_problems(problems)) if p not in stored)
    new = ({"code": d.pop("code"), "message": d.pop("message"), "details": d} for d in documents)
    insert_rows(connection, schema.warnings, new, run_id=run)


def _run(connection: Connection, row: Row[*tuple[Any, ...]]) -> Run:
    setup = {each.name: getattr(row, each.name) for each in fields(Setup)}
    setup["description"] = Description.load(row.description or {})
    setup["settings"] = Settings.load(row.settings)
    setup["metrics"] = {name: MetricInfo(**own) for name, own in row.metrics.items()}
    status: Status = "complete"
    if row.finished_at is None:
        status = "running" if is_alive(connection, row.id) else "unfinished"
    return Run(
        id=row.id,
        status=status,
        started_at=row.started_at,
        finished_at=row.finished_at,
        finished_searches=row.done,
        setup=Setup(**setup),
        metric=setup["metrics"].get(row.metric),
        verdict=row.verdict,
        estimate=None if row.value is None else Estimate(row.value, row.low, row.high),
        name=row.name,
    )


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def unfinished(run: int) -> Problem:
    resume = remedy("To finish it", command=f"resume {run}")
    return Problem.stop("unfinished", f"Run {run} is unfinished.", resume)
