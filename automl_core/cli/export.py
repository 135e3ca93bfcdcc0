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
    metavar="LANGUAGE",
    help="Write an additive model's equation as sql, r, python or xlsx, which need no automl.",
)
@click.option(
    "--optuna",
    "studies",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the trials to this new SQLite file instead, for optuna-dashboard.",
)
@click.option(
    "--with-rows",
    "with_rows",
    is_flag=True,
    help="Write the model even if it keeps training rows, as a kernel does.",
)
@options.simple
@options.db
def command(
    name: str,
    output: Path | None,
    language: str | None,
    studies: Path | None,
    with_rows: bool,
    simple: bool,
    db: str,
) -> None:
    """Write a run's model file, trials and held-out predictions, or its equation."""
    from automl_core.cli.output import progress_bar, say, tell
    from automl_core.core.problems import AutoMLError, unknown
    from automl_core.export.files import export_files
    from automl_core.io.spreadsheet import csv_notes
    from automl_core.io.writing import write_files
    from automl_core.store.database import open_database
    from automl_core.store.inputs import stored_inputs
    from automl_core.store.runs import find_complete_run

    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    if studies and studies.exists():  # it could hold someone's own studies
        raise AutoMLError(f"{studies} exists already. Delete it, or give --optuna another name.")

    if language:
        from automl_core.export.languages import LANGUAGES, export_as

        if (language := language.lower()) not in LANGUAGES:
            raise click.BadParameter(
                str(unknown("language", language, LANGUAGES)), param_hint="--as"
            )
        path = output or Path(f"run-{run.id}{LANGUAGES[language].suffix}")
        content = export_as(database, run, language, simple, with_rows)
        write_files({path: content}, stored_inputs(database))
        say(f"Wrote {path}.")
    elif output or not studies:
        folder = output or Path(f"run-{run.id}")
        if folder.is_file():
            raise click.UsageError(f"{folder} is a file. Without --as, -o names a folder.")
        files = export_files(database, run, simple, with_rows)
        folder.mkdir(parents=True, exist_ok=True)
        write_files({folder / file: data for file, data in files.items()}, stored_inputs(database))
        tell(csv_notes([run.setup.classes]))
        say(f"Wrote {', '.join(files)} in {folder}.")
    if studies:
        from automl_core.export.studies import optuna_file

        with progress_bar("Exporting") as progress:
            write_files({studies: optuna_file(database, run, progress)})
        url = shell_word(f"sqlite:///{studies}")
        say(f"Wrote {studies}. To open it: optuna-dashboard {url}")
