from pathlib import PurePath

import click

from automl_core.cli import options

_PAGE = 20


@click.command()
@options.limit(_PAGE)
@options.db
@options.as_json
def command(limit: int | None, db: str, as_json: bool) -> None:
    """List the runs, newest first."""
    from automl_core.account.documents import run_document
    from automl_core.cli.output import print_json, print_note, print_table
    from automl_core.report import terminal as t
    from automl_core.store.database import open_database
    from automl_core.store.runs import Run, list_runs

    limit = limit if as_json else limit or _PAGE
    with open_database(db).reading() as connection:
        runs = list_runs(connection, limit)

    def result(run: Run) -> str:
        if run.metric is None:
            return f"{run.status}, {run.finished_searches}/{run.setup.planned_searches} searches"
        if run.estimate is None:
            return "none"
        return f"{run.metric} {t.with_span(run.metric, run.estimate)}"

    def line(run: Run) -> list[str]:
        data = run.name or PurePath(run.setup.data_path or "-").name
        return [str(run.id), run.started_at[:10], data, run.setup.target, result(run)]

    if as_json:
        print_json([run_document(run) for run in runs])
    else:
        print_table(
            ["run", "started", "name or data", "target", "nested estimate"], map(line, runs)
        )
        if len(runs) == limit:
            print_note("For older runs, raise --limit.")
