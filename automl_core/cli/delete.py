import click

from automl_core.cli import options


@click.command()
@options.run
@options.db
def command(name: str, db: str) -> None:
    """Remove a run with its trials, predictions, model and any uploaded table."""
    from automl_core.cli.output import say
    from automl_core.service.uploads import delete_with_upload
    from automl_core.store.database import open_database

    run, uploaded = delete_with_upload(open_database(db), name)
    say(f"Deleted run {run.id}{' and its uploaded table' if uploaded else ''}.")
