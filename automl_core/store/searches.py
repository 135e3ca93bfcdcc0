"""Finished searches. They load back exactly, which is what makes a resumed run exact."""

from collections import defaultdict
from dataclasses import asdict

from sqlalchemy import Connection, select

from automl_core.records import Document, Notice, SearchResult, Trial
from automl_core.store.models import load_final_model, save_final_model
from automl_core.store.predictions import load_held_out, save_held_out
from automl_core.store.rows import insert_rows
from automl_core.store.runs import Run
from automl_core.store.schema import searches, trials
from automl_core.store.trials import list_trials


def save_search(connection: Connection, run: Run, result: SearchResult) -> None:
    values = {
        "run_id": run.id,
        "outer_repeat": result.repeat,
        "outer_fold": result.fold,
        "training_rows": result.rows,
        "threshold": result.threshold,
        "seconds": result.seconds,
        "warnings": [asdict(notice) for notice in result.notices],
        "features": list(result.features),
        "unused_rows": result.unused_rows,
    }
    search = connection.execute(searches.insert().returning(searches.c.id), values).scalar_one()
    rows = (_trial_row(trial, result.winners, run) for trial in result.trials)
    insert_rows(connection, trials, rows, search_id=search)
    labels = list(run.setup.classes)
    for family, held in [(None, result.held_out), *result.families.items()]:
        if held is not None:
            save_held_out(connection, search, family, held, labels)
    if result.final is not None:
        save_final_model(connection, run.id, result.final)


def load_searches(connection: Connection, run: Run) -> list[SearchResult]:
    """The searches stored so far: the outer folds in order, then the final one."""
    tried = defaultdict(list)
    for stored in list_trials(connection, run.id, order="trial"):
        tried[stored.repeat, stored.fold].append(stored)

    order = (searches.c.outer_repeat.nulls_last(), searches.c.outer_fold)
    query = select(searches).where(searches.c.run_id == run.id).order_by(*order)
    results = []
    for row in connection.execute(query).all():
        own = tried[row.outer_repeat, row.outer_fold]
        places = sorted((stored.winner, stored.trial.number) for stored in own if stored.winner)
        held = load_held_out(connection, row, list(run.setup.classes))
        result = SearchResult(
            repeat=row.outer_repeat,
            fold=row.outer_fold,
            rows=row.training_rows,
            trials=tuple(stored.trial for stored in own),
            winners=tuple(number for _, number in places),
            features=tuple(row.features),
            threshold=row.threshold,
            notices=tuple(Notice(**notice) for notice in row.warnings),
            seconds=row.seconds,
            unused_rows=tuple(map(tuple, row.unused_rows or ())),
            held_out=held.get(None),
            families={family: rows for family, rows in held.items() if family is not None},
            final=load_final_model(connection, run.id) if row.outer_repeat is None else None,
        )
        results.append(result)
    return results


def _trial_row(trial: Trial, winners: tuple[int, ...], run: Run) -> Document:
    candidate, inner = trial.candidate, trial.inner
    # SQLite would store a NumPy integer as a blob.
    return {
        "trial": int(trial.number),
        "model": candidate.model,
        "scorer": candidate.scorer,
        "strategy": candidate.strategy,
        "k": None if candidate.k is None else int(candidate.k),
        "params": dict(candidate.params),
        "size": int(trial.size),
        "metric": trial.metric,
        "inner_score": inner and inner.value,
        "inner_low": inner and inner.low,
        "inner_high": inner and inner.high,
        "inner_loss": inner and run.setup.metrics[trial.metric].sign * inner.value,
        "winner": winners.index(trial.number) + 1 if trial.number in winners else None,
        "failure": trial.failure,
        "seconds": trial.seconds,
    }
