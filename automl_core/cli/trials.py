from __future__ import annotations

from typing import TYPE_CHECKING

import click

from automl_core.cli import options

if TYPE_CHECKING:
    from automl_core.store.runs import Run
    from automl_core.store.trials import Order, StoredTrial

_PAGE = 15


@click.command()
@options.run
@options.repeatable("--model", "models", "NAME", "Only this model's trials.")
@click.option(
    "--sort",
    type=click.Choice(["search", "score", "trial", "size", "seconds"]),
    default="search",
    help="By default the final search and then each fold, best first.",
)
@options.limit(_PAGE)
@options.db
@options.as_csv
@options.as_json
def command(
    name: str,
    models: tuple[str, ...],
    sort: Order,
    limit: int | None,
    db: str,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List a run's trials with their inner scores."""
    from automl_core.account.documents import TRIAL_COLUMNS, trial_document
    from automl_core.cli.output import print_csv, print_json, suggest
    from automl_core.core.problems import unknown
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_run
    from automl_core.store.trials import list_trials

    limit = limit if as_csv or as_json else limit or _PAGE
    with open_database(db).reading() as connection:
        run = find_run(connection, name)
        for model in models:
            if model not in run.setup.settings.models:
                raise unknown(f"model in run {run.id} named", model, run.setup.settings.models)
        trials = list_trials(connection, run.id, models=models, order=sort, limit=limit)
    if as_json:
        print_json([trial_document(stored) for stored in trials])
    elif as_csv:
        print_csv(TRIAL_COLUMNS, (trial_document(stored).values() for stored in trials))
    else:
        _print_table(trials, run, suggest(f"show {run.id}"), cut=len(trials) == limit)


def _print_table(trials: list[StoredTrial], run: Run, show: str, cut: bool) -> None:
    from automl_core.cli.output import print_note, print_table
    from automl_core.report import terminal as t

    metric = run.setup.metrics[trials[0].trial.metric] if trials else None

    def line(stored: StoredTrial) -> list[str]:
        trial, candidate, inner = stored.trial, stored.trial.candidate, stored.trial.inner
        assert metric is not None
        search = f"{stored.repeat}.{stored.fold}" if stored.repeat else "final"
        details = [t.selection(candidate), t.parameters(candidate), trial.failure]
        return [
            search + ("*" if stored.winner else ""),
            t.score(metric, inner.value if inner else None),
            t.span(metric, inner) if inner else "failed",
            trial.origin or "",
            candidate.model,
            str(trial.size),
            ", ".join(filter(None, details)),
        ]

    print_table(
        ["search", "inner", "interval", "origin", "model", "size", "settings"], map(line, trials)
    )
    if trials:
        print_note(
            f"The inner {metric} is a selection score, optimistic "
            f"for the winners (*). The estimate for new rows is in {show}."
            + (" For more trials, raise --limit." if cut else "")
        )
