from pathlib import Path

import click

from automl_core.cli import options
from automl_core.cli.terms import shell_word


@click.command()
@options.run
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The folder to write in, or with --as the file.  [default: run-N]",
)
@click.option(
    "--as",
    "language",
    type=click.Choice(["sql", "r", "python", "xlsx"], case_sensitive=False),
    help="Write an additive model's equation, as a file that needs nothing of automl.",
)
@click.option(
    "--optuna",
    "studies",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the trials to this new SQLite file instead, for optuna-dashboard.",
)
@options.simple
@options.db
def command(
    name: str,
    output: Path | None,
    language: str | None,
    studies: Path | None,
    simple: bool,
    db: str,
) -> None:
    """Write a run's model file, trials and held-out predictions, or its equation."""
    from automl_core.cli.output import check_output, inputs_of, progress_bar, say, tell
    from automl_core.core.problems import AutoMLError
    from automl_core.export.files import export_files, export_problems
    from automl_core.io.spreadsheet import csv_notes
    from automl_core.io.writing import write_files
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    if studies and studies.exists():  # it could hold someone's own studies
        raise AutoMLError(f"{studies} exists already. Delete it, or give --optuna another name.")

    if language:
        from automl_core.export.languages import LANGUAGES, export_as

        path = output or Path(f"run-{run.id}{LANGUAGES[language].suffix}")
        check_output(path, inputs_of(database, run))
        write_files({path: export_as(database, run, language, simple)})
        say(f"Wrote {path}.")
    elif output or not studies:
        folder = output or Path(f"run-{run.id}")
        if folder.is_file():
            raise click.UsageError(f"{folder} is a file. Without --as, -o names a folder.")
        files = export_files(database, run, simple)
        for file in files:
            check_output(folder / file, inputs_of(database, run))
        folder.mkdir(parents=True, exist_ok=True)
        write_files({folder / file: text.encode() for file, text in files.items()})
        tell([*export_problems(database, run, simple), *csv_notes([run.setup.classes])])
        say(f"Wrote {', '.join(files)} in {folder}.")
    if studies:
        from automl_core.export.studies import optuna_file

        with progress_bar("Exporting") as progress:
            write_files({studies: optuna_file(database, run, progress)})
        url = shell_word(f"sqlite:///{studies}")
        say(f"Wrote {studies}. To open it: optuna-dashboard {url}")
