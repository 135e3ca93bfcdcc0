from pathlib import Path
from typing import Any

import click

from automl_core.cli import options
from automl_core.cli.terms import CommandLine
from automl_core.core.settings import OPTIONS


@click.command()
@click.argument("name", metavar="RUN|MODEL")
@options.data
@options.by
@options.weight
@click.option("--prevalence", type=options.Share(), help=OPTIONS["prevalence"].help)
@options.as_is
@options.simple
@options.plugin
@options.file_format
@options.db
@options.as_json
def command(
    name: str,
    data: Path,
    prevalence: float | None,
    simple: bool,
    plugins: tuple[str, ...],
    db: str,
    as_json: bool,
    **read: Any,
) -> None:
    """Score a finished model on another cohort, whose targets are known.

    The model is not changed. A run keeps each evaluation, and its report shows them.
    """
    from automl_core.account.documents import evaluation_document
    from automl_core.analysis.cohorts import cohort_from_file
    from automl_core.analysis.evaluate import evaluate_model
    from automl_core.analysis.evaluations import evaluate_run
    from automl_core.cli.output import plugins_on_stderr, print_json, remarks, tell
    from automl_core.cli.predict import is_run, open_model
    from automl_core.core.options import ReadOptions
    from automl_core.report.cohorts import render_evaluation
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    number, reading = None, ReadOptions(**read)
    with plugins_on_stderr():
        if is_run(name):
            database = open_database(db)
            with database.reading() as connection:
                run = find_complete_run(connection, name)
            number = run.id
            evaluation, found = evaluate_run(
                database, run, data, reading, plugins, simple, prevalence=prevalence
            )
        else:
            model, _ = open_model(name, db, plugins, simple)
            cohort = cohort_from_file(model, data, reading, prevalence)
            evaluation, found = evaluate_model(model, cohort).evaluation, cohort.problems
    tell([*remarks(found), *evaluation.outcome.problems * as_json])  # else the summary has those
    if as_json:
        print_json(evaluation_document(evaluation, number))
    else:
        click.echo(render_evaluation(evaluation, number, CommandLine()))
