from pathlib import Path

import click

from automl_core.cli import options


@click.command()
@options.run
@click.option(
    "--bias-variance", is_flag=True, help="Split the error into bias and variance instead."
)
@click.option(
    "--along",
    metavar="MODEL.PARAMETER",
    help="What --bias-variance varies, such as ridge_poly.degree.  [default: the final model's "
    "penalty or temperature]",
)
@options.moved_data
@options.plugin
@options.workers
@options.db
@options.as_json
def command(
    name: str,
    bias_variance: bool,
    along: str | None,
    data: Path | None,
    plugins: tuple[str, ...],
    jobs: int,
    cluster: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Measure learning curves: would more rows help?"""
    from dataclasses import asdict

    from automl_core.analysis.curves import add_bias_variance, add_learning_curves
    from automl_core.cli.output import print_json, print_note, progress_bar, suggest
    from automl_core.core.records import Workers
    from automl_core.job import job_of_run
    from automl_core.plugin.registry import Registry
    from automl_core.report.curves import render_curves
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    if along is not None and not bias_variance:
        raise click.UsageError("--along belongs to --bias-variance. Add that, or leave it out.")
    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    job = job_of_run(database, run, Registry.load(plugins), Workers(jobs, cluster), data)
    with progress_bar("Resampling") as progress:
        if bias_variance:
            points = add_bias_variance(database, run, job, progress, along)
        else:
            points = add_learning_curves(database, run, job, progress)
    if as_json:
        print_json([asdict(point) for point in points])
        return
    click.echo(render_curves(points, run.setup))
    print_note(f"{suggest(f'report {run.id}')} now draws these curves.")
