from pathlib import Path

import click

from automl_core.cli import options


@click.command()
@options.run
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write in.  [default: run-N]",
)
@options.db
def command(name: str, output: Path | None, db: str) -> None:
    """Write a run's model file, trials and held-out predictions."""
    from automl_core.cli.output import check_output, say
    from automl_core.runs.export import export_files
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    folder = output or Path(f"run-{run.id}")
    files = export_files(database, run)
    inputs = [database.engine.url.database, run.setup.data_path, run.setup.test_path]
    for file in files:
        check_output(folder / file, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (folder / file).write_bytes(text.encode())
    say(f"Wrote {', '.join(files)} in {folder}.")
