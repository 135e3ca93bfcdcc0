from pathlib import Path

import click

from automl_core.cli import options


@click.command()
@options.run
@options.moved_data
@click.option(
    "--test", type=options.FILE, metavar="FILE", help="The run's test file, if it has moved."
)
@options.plugin
@options.workers
@options.db
@options.as_json
def command(
    name: str,
    data: Path | None,
    test: Path | None,
    plugins: tuple[str, ...],
    jobs: int,
    cluster: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Finish an interrupted run, with the result it would have had."""
    from automl_core.cli.output import progress_bar
    from automl_core.cli.show import print_summary
    from automl_core.core.records import Workers
    from automl_core.plugin.registry import Registry
    from automl_core.run import resume_run
    from automl_core.store.database import open_database

    database, workers = open_database(db), Workers(jobs, cluster)
    with progress_bar("Searching") as progress:
        registry = Registry.load(plugins)
        finished = resume_run(database, name, registry, workers, progress, data=data, test=test)
    print_summary(db, str(finished.run), as_json)
