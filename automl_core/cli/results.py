"""The commands that look through the database. They start without NumPy."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import PurePath
from typing import TYPE_CHECKING

import click

from automl_core.cli import given, options
from automl_core.cli.output import print_csv, print_json, print_note, print_table, say, suggest
from automl_core.cli.terms import CommandLine
from automl_core.core.problems import AutoMLError, unknown

if TYPE_CHECKING:
    from automl_core.model.equation_table import EquationTable
    from automl_core.store.features import Feature
    from automl_core.store.stored import StoredRun
    from automl_core.store.summary import Summary
    from automl_core.store.trials import Order, StoredTrial

_RUNS, _TRIALS, _FEATURES = 20, 15, 30  # in a table


@click.command()
@options.limit(_RUNS)
@options.db
@options.as_json
def runs(limit: int | None, db: str, as_json: bool) -> None:
    """List the runs, newest first."""
    from automl_core.account.documents import run_document
    from automl_core.account.numbers import with_span
    from automl_core.store.database import open_database
    from automl_core.store.runs import list_runs

    limit = limit if as_json else limit or _RUNS
    with open_database(db).reading() as connection:
        found = list_runs(connection, limit)
    if as_json:
        print_json([run_document(run) for run in found])
        return
    rows = []
    for run in found:
        result = f"{run.status}, {run.finished_searches}/{run.setup.planned_searches} searches"
        if metric := run.metric:
            result = f"{metric} {with_span(metric, run.estimate)}" if run.estimate else "none"
        data = run.name or PurePath(run.setup.data_path or "-").name
        rows.append([str(run.id), run.started_at[:10], data, run.setup.target, result])
    print_table(["run", "started", "name or data", "target", "nested estimate"], rows)
    if len(found) == limit:
        print_note("For older runs, raise --limit.")


@click.command()
@options.run
@click.option("--full", is_flag=True, help="Add every metric and the confusion matrix.")
@options.db
@options.as_json
def show(full: bool, as_json: bool, **_: object) -> None:
    """Show a run's estimate, model and warnings. RUN is a number, or last."""
    print_summary(given.run(complete=False).summary, as_json, full)


def print_summary(summary: Summary, as_json: bool, full: bool = False) -> None:
    from automl_core.account.documents import summary_document
    from automl_core.report.terminal_summary import render_summary

    if as_json:
        print_json(summary_document(summary))
    else:
        click.echo(render_summary(summary, CommandLine(), full))


@click.command()
@options.run
@options.repeatable("--model", "models", "NAME", "Only this model's trials.")
@click.option(
    "--sort",
    type=click.Choice(["search", "score", "trial", "size", "seconds"]),
    default="search",
    help="By default the final search and then each fold, best first.",
)
@options.limit(_TRIALS)
@options.db
@options.as_csv
@options.as_json
def trials(
    models: tuple[str, ...],
    sort: Order,
    limit: int | None,
    as_csv: bool,
    as_json: bool,
    **_: object,
) -> None:
    """List a run's trials with their inner scores."""
    from automl_core.account.documents import TRIAL_COLUMNS, trial_document
    from automl_core.store.trials import list_trials

    run = given.run(complete=False)
    limit = limit if as_csv or as_json else limit or _TRIALS
    for model in models:
        if model not in run.setup.settings.models:
            raise unknown(f"model in run {run.id} named", model, run.setup.settings.models)
    found = run.read(list_trials, models=models, order=sort, limit=limit)
    if as_json:
        print_json([trial_document(stored) for stored in found])
    elif as_csv:
        print_csv(TRIAL_COLUMNS, (trial_document(stored).values() for stored in found))
    else:
        header = ["search", "inner", "interval", "origin", "model", "size", "settings"]
        print_table(header, (_trial_line(stored, run) for stored in found))
        more = " For more trials, raise --limit." if len(found) == limit else ""
        if found:
            print_note(
                f"The inner {run.setup.metrics[found[0].trial.metric]} is a selection score, "
                "optimistic for the winners (*). The estimate for new rows is in "
                f"{suggest(f'show {run.id}')}.{more}"
            )


def _trial_line(stored: StoredTrial, run: StoredRun) -> list[str]:
    from automl_core.account.numbers import score, span
    from automl_core.report.terminal import parameters, selection

    trial, candidate, inner = stored.trial, stored.trial.candidate, stored.trial.inner
    metric = run.setup.metrics[trial.metric]
    search = f"{stored.repeat}.{stored.fold}" if stored.repeat else "final"
    return [
        f"{search}*" if stored.winner else search,
        score(metric, inner.value if inner else None),
        span(metric, inner) if inner else "failed",
        trial.origin or "",
        candidate.model,
        str(trial.size),
        ", ".join(filter(None, [selection(candidate), parameters(candidate), trial.failure])),
    ]


@click.command()
@options.run
@options.simple
@click.option("--equation", "alone", is_flag=True, help="Print the equation alone, and all of it.")
@options.limit(_FEATURES)
@options.db
@options.as_json
def features(simple: bool, alone: bool, limit: int | None, as_json: bool, **_: object) -> None:
    """Show the features' importance, how many are needed, and the equation."""
    from automl_core.export.equation import nearest_equation, no_equation

    run = given.run()
    found, (equation, model) = run.features(simple), nearest_equation(run, simple)
    if alone:
        if equation is None:
            raise no_equation(run, simple)
        if as_json:
            print_json({"model": model, **equation.document()})
        else:
            _print_equation(equation, model, None)
    elif as_json:
        print_json([asdict(feature) for feature in found[:limit]])
    elif not found:
        click.echo("No search chose any feature: the baseline won them all.")
    else:
        _print_features(run, found, simple, limit or _FEATURES)
        if equation:
            click.echo()
            _print_equation(equation, model, limit or _FEATURES)


def _print_features(run: StoredRun, features: list[Feature], simple: bool, limit: int) -> None:
    from automl_core.account.numbers import count
    from automl_core.model.equation_table import without_empty_columns
    from automl_core.report.features import importance_cells, importance_meaning, render_selection

    shown, rows, notes = features[:limit], [], []
    for feature, importance in zip(shown, importance_cells(shown), strict=True):
        shares = ("" if x is None else f"{x:.0%}" for x in (feature.frequency, feature.chance))
        rows.append([feature.name, "yes" if feature.in_model else "no", *shares, importance])
    header = ["feature", "in model", "folds", "chance", "importance"]
    print_table(*without_empty_columns(header, rows))
    if len(shown) < len(features):
        notes.append(f"Raise --limit for {count(len(features) - len(shown), 'more feature')}.")
    notes.append(importance_meaning(features, run.setup))
    if shown[0].chance is not None:
        notes.append("Chance is how often the feature of that rank was chosen on shuffled labels.")
    elif shown[0].frequency is not None:
        notes.append(
            "Folds share most rows, so noise too can be chosen in all of them: "
            f"{suggest(f'permute {run.id}')} shows what chance gives."
        )
    print_note(" ".join(notes))
    for part in render_selection(run.summary, features, simple):
        click.echo(f"\n{part}")


def _print_equation(equation: EquationTable, model: str, limit: int | None) -> None:
    lines, notes = equation.first(limit), list(equation.notes)
    click.echo(f"The {model} model's equation")
    for number, (header, rows) in enumerate(equation.blocks(lines)):
        if number:
            click.echo()
        print_table(header, rows)
    if lines < (total := len(equation.rows)):
        notes.insert(0, f"This is only {lines:,} of its {total:,} lines: --equation prints all.")
    print_note(" ".join(notes))


@click.command(context_settings={"ignore_unknown_options": True})  # SQL may start with "--"
@click.argument("sql")
@options.db
@options.as_csv
@options.as_json
def query(sql: str, db: str, as_csv: bool, as_json: bool) -> None:
    """Run one SELECT on the database.

    Start from the views run_results and trial_results.
    """
    from automl_core.store.database import open_database
    from automl_core.store.query import run_query

    answer = run_query(open_database(db), sql)
    if not answer.columns:
        raise AutoMLError("The query gives no columns. Try: SELECT * FROM run_results")
    if as_json:
        if len(set(answer.columns)) < len(answer.columns):
            raise AutoMLError("JSON cannot hold two columns of one name. Rename one with AS.")
        print_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    elif as_csv:
        print_csv(answer.columns, answer.rows)
    else:
        print_table(answer.columns, ([_cell(value) for value in row] for row in answer.rows))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value)


@click.command()
@options.run
@options.db
def delete(name: str, db: str) -> None:
    """Remove a run with its trials, predictions, model and any uploaded table."""
    from automl_core.service.uploads import delete_with_upload
    from automl_core.store.database import open_database

    run, uploaded = delete_with_upload(open_database(db), name)
    say(f"Deleted run {run.id}{' and its uploaded table' if uploaded else ''}.")
