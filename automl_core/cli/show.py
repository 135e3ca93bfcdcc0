import click

from automl_core.cli import options
from automl_core.cli.terms import CommandLine


@click.command()
@options.run
@click.option("--full", is_flag=True, help="Add every metric and the confusion matrix.")
@options.db
@options.as_json
def command(name: str, full: bool, db: str, as_json: bool) -> None:
    """Show a run's estimate, model and warnings. RUN is a number, or last."""
    print_summary(db, name, as_json, full)


def print_summary(db: str, name: str, as_json: bool, full: bool = False) -> None:
    from automl_core.account.documents import summary_document
    from automl_core.cli.output import print_json
    from automl_core.report.terminal_summary import render_summary
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_run
    from automl_core.store.summary import load_summary

    with open_database(db).reading() as connection:
        summary = load_summary(connection, find_run(connection, name))
    if as_json:
        print_json(summary_document(summary))
    else:
        click.echo(render_summary(summary, CommandLine(), full))
