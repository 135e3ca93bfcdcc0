"""Looking through a run's trials."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, func, select

from automl_core.core.records import Estimate
from automl_core.core.trials import Candidate, Trial
from automl_core.store.runs import Run
from automl_core.store.schema import searches, trials

Order: TypeAlias = Literal["search", "score", "trial", "size", "seconds"]


@dataclass(frozen=True)
class StoredTrial:
    repeat: int | None  # None, like `fold`, in the final search
    fold: int | None
    trial: Trial
    winner: int | None  # its place among the winners of its search, from 1
    weight: float | None
    simple: bool  # whether it is its search's simple model


def list_trials(
    connection: Connection,
    run: Run,
    *,
    models: Collection[str] = (),
    order: Order = "search",
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredTrial]:
    """A run's trials. The default order is the final search and then each fold, best first."""
    best = trials.c.inner_loss.nulls_last()
    search = [searches.c.outer_repeat.nulls_first(), searches.c.outer_fold]
    orders: dict[Order, list[ColumnElement[Any]]] = {
        "search": [*search, trials.c.winner.nulls_last(), best],
        "score": [best],
        "trial": [],
        "size": [trials.c.size, best],
        "seconds": [trials.c.seconds.desc()],
    }
    query = _of_run(run).order_by(*orders[order], *search, trials.c.trial)
    if models:
        query = query.where(trials.c.model.in_(models))
    return [_stored(row) for row in connection.execute(query.limit(limit).offset(offset))]


def count_trials(connection: Connection, run: Run) -> dict[str, int]:
    """The number of a run's trials of each model."""
    query = _of_run(run).with_only_columns(trials.c.model, func.count()).group_by(trials.c.model)
    return {row.model: row[1] for row in connection.execute(query)}


def final_winners(connection: Connection, run: Run) -> list[StoredTrial]:
    """The trials that make up the final model and the simple one."""
    chosen = trials.c.simple | trials.c.winner.is_not(None)
    query = _of_run(run).where(searches.c.outer_repeat.is_(None), chosen)
    return [_stored(row) for row in connection.execute(query)]


def _of_run(run: Run) -> Any:
    columns = select(searches.c.outer_repeat, searches.c.outer_fold, trials)
    return columns.join_from(searches, trials).where(searches.c.run_id == run.id)


def _stored(row: Row[Any]) -> StoredTrial:
    preprocessing = (row.transformer, row.transformer_params or {})
    candidate = Candidate(row.model, row.params, row.strategy, row.scorer, row.k, *preprocessing)
    scored = row.inner_score is not None
    inner = Estimate(row.inner_score, row.inner_low, row.inner_high) if scored else None
    trial = Trial(
        row.trial, candidate, row.size, row.metric, inner, row.failure, row.seconds, row.origin
    )
    return StoredTrial(row.outer_repeat, row.outer_fold, trial, row.winner, row.weight, row.simple)
