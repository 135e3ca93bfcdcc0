import click

from automl_core.cli import options


@click.command()
@options.run
@options.db
def command(name: str, db: str) -> None:
    """Remove a run with its trials, predictions and model."""
    from automl_core.cli.output import say
    from automl_core.store.database import open_database
    from automl_core.store.runs import delete_run, find_run

    with open_database(db).writing() as connection:
        run = find_run(connection, name)
        delete_run(connection, run.id)
    say(f"Deleted run {run.id}.")
