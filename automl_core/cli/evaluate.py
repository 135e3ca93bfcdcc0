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
@click.option(
    "--recalibrate",
    type=click.Choice(["intercept", "slope"]),
    help="Also write the model with its risks fitted to these rows: by intercept, or slope too.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The recalibrated model's file.  [default: recalibrated.json]",
)
@options.with_rows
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
    recalibrate: str | None,
    output: Path | None,
    with_rows: bool,
    simple: bool,
    plugins: tuple[str, ...],
    db: str,
    as_json: bool,
    **read: Any,
) -> None:
    """Score a finished model on another cohort, whose targets are known.

    The model is not changed. A run keeps each evaluation, and its report shows them.
    """
    import json

    from automl_core.account.documents import evaluation_document
    from automl_core.analysis.cohorts import cohort_from_file
    from automl_core.analysis.evaluate import evaluate_model
    from automl_core.analysis.evaluations import evaluate_on
    from automl_core.analysis.recalibrate import recalibrate as update
    from automl_core.cli.output import plugins_on_stderr, print_json, remarks, say, tell
    from automl_core.cli.predict import is_run, open_model
    from automl_core.core.options import ReadOptions
    from automl_core.export.files import model_json
    from automl_core.io.writing import write_files
    from automl_core.report.cohorts import render_evaluation
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    if output and not recalibrate:
        raise click.UsageError("-o names a recalibrated model. Add --recalibrate intercept.")
    run, updated, output = None, None, output or Path("recalibrated.json")
    with plugins_on_stderr():
        model, inputs = open_model(name, db, plugins, simple, writing=bool(recalibrate))
        cohort = cohort_from_file(model, data, ReadOptions(**read), prevalence)
        if is_run(name):
            database = open_database(db)
            with database.reading() as connection:
                run = find_complete_run(connection, name)
        if recalibrate:
            shared = json.loads(model_json(database, run, simple, with_rows)) if run else None
            updated = update(model, shared or model.document, cohort, recalibrate, prevalence)
            read_here = {*inputs, str(data), read["labels"]}
            write_files({output: json.dumps(updated.document).encode()}, read_here)
        if run:
            evaluation = evaluate_on(database, run, model, cohort, simple)
        else:
            evaluation = evaluate_model(model, cohort).evaluation
    number = run.id if run else None
    lasting = evaluation.outcome.problems * as_json  # else the summary has those
    tell([*model.problems, *remarks(cohort.problems), *lasting])
    if as_json:
        after = {"recalibrated": evaluation_document(updated.evaluation, None)} if updated else {}
        print_json(evaluation_document(evaluation, number) | after)
    else:
        click.echo(render_evaluation(evaluation, number, CommandLine(), repair=not updated))
        if updated:
            click.echo(f"\n{render_evaluation(updated.evaluation, None, CommandLine())}")
    if updated:
        say(f"Wrote {output}.")
