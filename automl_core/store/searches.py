"""Finished searches. They load back exactly, which is what makes a resumed run exact."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Row, select

from automl_core.core.records import Chosen, Document, Notice, SearchResult, Shuffled, Trial
from automl_core.store.models import load_final_model, save_final_models
from automl_core.store.predictions import load_held_out, load_others, save_held_out, save_others
from automl_core.store.rows import insert_rows
from automl_core.store.runs import Run
from automl_core.store.schema import searches, trials
from automl_core.store.trials import StoredTrial, list_trials

SIMPLE = "simple model"  # stands where a family's name would; no plugin can be so named
SIZE = " features"  # likewise, after their number


def save_search(connection: Connection, run: Run, result: SearchResult) -> None:
    chosen, simple = result.chosen, result.simple
    values = {
        "run_id": run.id,
        "outer_repeat": result.repeat,
        "outer_fold": result.fold,
        "training_rows": result.rows,
        "unused_rows": result.unused_rows,
        "ordered": bool(chosen.held_out and chosen.held_out.ordered),
        "seconds": result.seconds,
        "warnings": [asdict(notice) for notice in result.notices],
        "threshold": chosen.threshold,
        "features": chosen.features,
        "simple_threshold": simple and simple.threshold,
        "simple_features": simple and simple.features,
        "shuffled": chosen.shuffled and vars(chosen.shuffled),
        "simple_shuffled": simple and simple.shuffled and vars(simple.shuffled),
    }
    search = connection.execute(searches.insert().returning(searches.c.id), values).scalar_one()
    rows = (_trial_row(trial, result, run) for trial in result.trials)
    insert_rows(connection, trials, rows, search_id=search)
    if chosen.held_out:
        save_held_out(connection, search, chosen.held_out, list(run.setup.classes))
        others = {SIMPLE: simple.held_out} if simple and simple.held_out else {}
        others |= {f"{size}{SIZE}": held_out for size, held_out in result.sizes.items()}
        save_others(connection, search, {**result.families, **others})
    if chosen.final:
        save_final_models(connection, run.id, chosen.final, simple.final if simple else None)


def load_searches(connection: Connection, run: Run) -> list[SearchResult]:
    """The searches stored so far: the outer folds in order, then the final one."""
    tried = defaultdict(list)
    for stored in list_trials(connection, run.id, order="trial"):
        tried[stored.repeat, stored.fold].append(stored)
    order = (searches.c.outer_repeat.nulls_last(), searches.c.outer_fold)
    rows = connection.execute(select(searches).where(searches.c.run_id == run.id).order_by(*order))
    return [_result(connection, run, r, tried[r.outer_repeat, r.outer_fold]) for r in rows.all()]


def _result(
    connection: Connection, run: Run, row: Row[Any], own: list[StoredTrial]
) -> SearchResult:
    held_out = load_held_out(connection, row, list(run.setup.classes))
    families = load_others(connection, row.id, held_out) if held_out else {}
    sized = [name for name in families if name.endswith(SIZE)]
    sizes = {int(name.removesuffix(SIZE)): families.pop(name) for name in sized}
    winners = sorted((stored for stored in own if stored.winner), key=lambda s: s.winner or 0)
    is_final = row.outer_repeat is None
    chosen = Chosen(
        tuple(stored.trial.number for stored in winners),
        tuple(stored.weight or 0 for stored in winners),
        tuple(row.features),
        row.threshold,
        held_out,
        load_final_model(connection, run.id) if is_final else None,
        row.shuffled and Shuffled(**row.shuffled),
    )
    simple = None
    if row.simple_features is not None:
        simple = Chosen(
            tuple(stored.trial.number for stored in own if stored.simple),
            (1.0,),
            tuple(row.simple_features),
            row.simple_threshold,
            families.pop(SIMPLE, None),
            load_final_model(connection, run.id, simple=True) if is_final else None,
            row.simple_shuffled and Shuffled(**row.simple_shuffled),
        )
    return SearchResult(
        repeat=row.outer_repeat,
        fold=row.outer_fold,
        rows=row.training_rows,
        trials=tuple(stored.trial for stored in own),
        chosen=chosen,
        simple=simple,
        notices=tuple(Notice(**notice) for notice in row.warnings),
        seconds=row.seconds,
        unused_rows=tuple(map(tuple, row.unused_rows or ())),
        families=families,
        sizes=sizes,
    )


def _trial_row(trial: Trial, result: SearchResult, run: Run) -> Document:
    winners = result.chosen.trials
    weights = dict(zip(winners, result.chosen.weights, strict=True))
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
        "origin": trial.origin,
        "weight": weights.get(trial.number),
        "simple": result.simple is not None and trial.number in result.simple.trials,
    }
