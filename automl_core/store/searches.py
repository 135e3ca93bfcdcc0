"""Finished searches. They load back exactly, which is what makes a resumed run exact."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, select

from automl_core.core.problems import Problem
from automl_core.core.records import Document
from automl_core.core.trials import SearchResult, StudyLog, Trial
from automl_core.store.models import load_choice, load_curves, load_model, save_final_models
from automl_core.store.predictions import load_held_out, load_others, prediction_rows, save_others
from automl_core.store.rows import insert_rows
from automl_core.store.runs import Run
from automl_core.store.schema import held_out, searches, trials
from automl_core.store.trials import StoredTrial, list_trials

SIMPLE = "simple model"  # stands where a family's name would; no plugin can be so named
SIZE = " features"  # likewise, after their number


def save_search(connection: Connection, run: Run, result: SearchResult) -> None:
    choice, simple = result.choice, result.simple
    values = {
        "run_id": run.id,
        "outer_repeat": result.repeat,
        "outer_fold": result.fold,
        "training_rows": result.rows,
        "unused_rows": result.unused_rows,
        "ordered": bool(choice.held_out and choice.held_out.info.order is not None),
        "seconds": result.seconds,
        "warnings": [problem.dump() for problem in result.problems],
        "threshold": choice.threshold,
        "features": choice.features,
        "simple_threshold": simple.threshold if simple else None,
        "simple_features": simple.features if simple else None,
        "shuffled": vars(choice.shuffled) if choice.shuffled else None,
        "simple_shuffled": vars(simple.shuffled) if simple and simple.shuffled else None,
        "study": vars(result.study) if result.study else None,
    }
    search = connection.execute(searches.insert().returning(searches.c.id), values).scalar_one()
    rows = (_trial_row(trial, result, run) for trial in result.trials)
    insert_rows(connection, trials, rows, search_id=search)
    if choice.held_out:
        insert_rows(connection, held_out, prediction_rows(choice.held_out, run), search_id=search)
        others = {SIMPLE: simple.held_out} if simple and simple.held_out else {}
        others |= {f"{size}{SIZE}": each for size, each in result.sizes.items()}
        save_others(connection, search, {**result.families, **others})
    if result.repeat is None:
        save_final_models(connection, run, choice, simple)


def load_searches(connection: Connection, run: Run) -> list[SearchResult]:
    """The searches stored so far: the outer folds in order, then the final one."""
    tried = defaultdict(list)
    for stored in list_trials(connection, run, order="trial"):
        tried[stored.repeat, stored.fold].append(stored)
    order = (searches.c.outer_repeat.nulls_last(), searches.c.outer_fold)
    rows = connection.execute(select(searches).where(searches.c.run_id == run.id).order_by(*order))
    return [_result(connection, run, r, tried[r.outer_repeat, r.outer_fold]) for r in rows.all()]


def _result(
    connection: Connection, run: Run, row: Row[Any], tried: list[StoredTrial]
) -> SearchResult:
    chosen = load_held_out(connection, run, row)
    families = load_others(connection, row.id, chosen) if chosen else {}
    sized = [name for name in families if name.endswith(SIZE)]
    sizes = {int(name.removesuffix(SIZE)): families.pop(name) for name in sized}
    choice = load_choice(connection, run, row, tried, simple=False)
    simple = load_choice(connection, run, row, tried, simple=True)
    assert choice is not None
    if row.outer_repeat is None:
        curves = load_curves(connection, run)
        choice = replace(choice, document=load_model(connection, run), curves=curves)
        simple = (
            replace(simple, document=load_model(connection, run, simple=True)) if simple else None
        )
    return SearchResult(
        repeat=row.outer_repeat,
        fold=row.outer_fold,
        rows=row.training_rows,
        trials=tuple(stored.trial for stored in tried),
        choice=replace(choice, held_out=chosen),
        simple=replace(simple, held_out=families.pop(SIMPLE, None)) if simple else None,
        problems=tuple(map(Problem.load, row.warnings)),
        seconds=row.seconds,
        unused_rows=tuple(map(tuple, row.unused_rows or ())),
        families=families,
        sizes=sizes,
        study=StudyLog(**row.study) if row.study else None,
    )


def _trial_row(trial: Trial, result: SearchResult, run: Run) -> Document:
    winners = [winner.number for winner in result.choice.trials]
    weights = dict(zip(winners, result.choice.weights, strict=True))
    candidate, inner = trial.candidate, trial.inner
    # SQLite would store a NumPy integer as a blob.
    return {
        "trial": int(trial.number),
        "model": candidate.model,
        "scorer": candidate.scorer,
        "strategy": candidate.strategy,
        "k": None if candidate.k is None else int(candidate.k),
        "params": dict(candidate.params),
        "transformer": candidate.transformer,
        "transformer_params": dict(candidate.transformer_params) if candidate.transformer else None,
        "size": int(trial.size),
        "metric": trial.metric,
        "inner_score": inner.value if inner else None,
        "inner_low": inner.low if inner else None,
        "inner_high": inner.high if inner else None,
        "inner_loss": run.setup.metrics[trial.metric].sign * inner.value if inner else None,
        "winner": winners.index(trial.number) + 1 if trial.number in winners else None,
        "failure": trial.failure,
        "seconds": trial.seconds,
        "origin": trial.origin,
        "weight": weights.get(trial.number),
        "simple": result.simple is not None and trial in result.simple.trials,
    }
