"""A run's own row: starting, finding and deleting it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, func, select

from automl_core.core.documents import from_document
from automl_core.core.options import ReadOptions
from automl_core.core.outcome import Description, MetricInfo, Verdict
from automl_core.core.problems import AutoMLError, Problem, lasting_problems, remedy
from automl_core.core.records import Document, Estimate, TaskName
from automl_core.core.settings import Settings
from automl_core.store import schema
from automl_core.store.database import Database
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

    @property
    def options(self) -> ReadOptions:
        """How its file was read."""
        return from_document(ReadOptions, {"target": self.target, **self.read_options})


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
_DONE = select(func.count()).where(_searches.c.run_id == _runs.c.id).scalar_subquery().label("done")
_HEADLINE = (_estimates.c.run_id == _runs.c.id) & (_estimates.c.metric == _runs.c.metric)
_RUNS = (
    select(*(column for column in _runs.c if column.name != "recipe"), _DONE)
    .add_columns(*_estimates.c["value", "low", "high"])
    .outerjoin_from(_runs, _estimates, _HEADLINE)
    .order_by(_runs.c.id.desc())
)


def create_run(connection: Connection, setup: Setup, recipe: Document, name: str | None) -> Run:
    values = {**asdict(setup), "recipe": recipe, "name": name, "started_at": now()}
    number = connection.execute(_runs.insert().returning(_runs.c.id), values).scalar_one()
    return find_run(connection, number)


def rename_run(connection: Connection, run: int, name: str | None) -> None:
    connection.execute(_runs.update().where(_runs.c.id == run), {"name": name})


def delete_run(connection: Connection, run: int) -> None:
    """Removes a run with all that belongs to it, unless it is running."""
    with claim(connection, run):
        connection.execute(_runs.delete().where(_runs.c.id == run))


def find_run(connection: Connection, name: int | str) -> Run:
    """The run with this number, or the newest for "last"."""
    name = str(name)
    query = _RUNS.limit(1)
    if name != "last":
        if not (name.isdecimal() and len(name) < 10):
            raise AutoMLError(f"{name!r} is not a run. Give its number, or last.", _LIST)
        query = query.where(_runs.c.id == int(name))
    row = connection.execute(query).first()
    if row is None:
        raise AutoMLError(f"There is no run {name} in this database.", _LIST)
    return _run(connection, row)


def list_runs(connection: Connection, limit: int | None = None, offset: int = 0) -> list[Run]:
    """Runs, newest first."""
    query = _RUNS.limit(limit).offset(offset)
    return [_run(connection, row) for row in connection.execute(query).all()]


def runs_like(connection: Connection, setup: Setup) -> list[Run]:
    """The newest hundred runs that have given an estimate for this target of this data."""
    query = _RUNS.where(_is_like(setup)).limit(100)
    return [_run(connection, row) for row in connection.execute(query).all()]


def count_runs_like(connection: Connection, setup: Setup) -> int:
    """How many runs have given an estimate for this target of this data."""
    like = _RUNS.where(_is_like(setup)).subquery()
    return connection.execute(select(func.count()).select_from(like)).scalar_one()


def _is_like(setup: Setup) -> ColumnElement[bool]:
    same = (_runs.c.data_hash == setup.data_hash) & (_runs.c.target == setup.target)
    return same & _estimates.c.value.is_not(None)


def is_data_used(connection: Connection, path: str) -> bool:
    """Whether any run was searched on this file."""
    return bool(connection.scalar(select(func.count()).where(_runs.c.data_path == path)))


def stored_inputs(database: Database) -> set[str | None]:
    """The path and the digest of every file that a run has read, which no output may replace."""
    queries = (
        select(*_runs.c["data_path", "data_hash", "test_path", "test_hash"]),
        select(_runs.c.read_options["labels"].as_string()),
        select(*schema.evaluations.c["data_path", "data_hash"]),
    )
    with database.reading() as connection:
        return {cell for query in queries for row in connection.execute(query) for cell in row}


def load_problems(connection: Connection, run: int) -> tuple[Problem, ...]:
    rows = rows_of_run(connection, schema.warnings, run)
    return tuple(
        Problem.load({"code": code, "message": message, **(details or {})})
        for code, message, details in rows
    )


def add_problems(connection: Connection, run: int, problems: Iterable[Problem]) -> None:
    stored = load_problems(connection, run)
    documents = (p.dump() for p in dict.fromkeys(lasting_problems(problems)) if p not in stored)
    new = ({"code": d.pop("code"), "message": d.pop("message"), "details": d} for d in documents)
    insert_rows(connection, schema.warnings, new, run_id=run)


def _run(connection: Connection, row: Row[*tuple[Any, ...]]) -> Run:
    setup = from_document(Setup, row._asdict() | {"description": row.description or {}})
    status: Status = "complete"
    if row.finished_at is None:
        status = "running" if is_alive(connection, row.id) else "unfinished"
    return Run(
        id=row.id,
        status=status,
        started_at=row.started_at,
        finished_at=row.finished_at,
        finished_searches=row.done,
        setup=setup,
        metric=setup.metrics.get(row.metric),
        verdict=row.verdict,
        estimate=None if row.value is None else Estimate(row.value, row.low, row.high),
        name=row.name,
    )


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def unfinished(run: int) -> Problem:
    resume = remedy("To finish it", command=f"resume {run}")
    return Problem.stop("unfinished", f"Run {run} is unfinished.", resume)
