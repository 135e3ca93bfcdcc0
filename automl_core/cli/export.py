from pathlib import Path

import click

from automl_core.cli import options
from automl_core.cli.terms import shell_word


@click.command()
@click.argument("name", metavar="RUN|MODEL")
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
@options.with_rows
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
    from automl_core.cli.predict import is_run, open_model
    from automl_core.core.problems import unknown
    from automl_core.export.languages import LANGUAGES, document_as
    from automl_core.export.writing import write_export
    from automl_core.io.spreadsheet import csv_notes
    from automl_core.io.writing import write_files
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_complete_run

    if language and (language := language.lower()) not in LANGUAGES:
        raise click.BadParameter(str(unknown("language", language, LANGUAGES)), param_hint="--as")
    if language and not is_run(name):
        model, inputs = open_model(name, db, (), simple, writing=True)
        path = output or Path(name).with_suffix(LANGUAGES[language].suffix)
        write_files({path: document_as(model.document, language)}, inputs)
        say(f"Wrote {path}.")
        return
    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    if studies:
        with progress_bar("Exporting") as progress:
            write_export(database, run, studies, "optuna", progress=progress)
        url = shell_word(f"sqlite:///{studies}")
        say(f"Wrote {studies}. To open it: optuna-dashboard {url}")
    if language:
        path = output or Path(f"run-{run.id}{LANGUAGES[language].suffix}")
        write_export(database, run, path, language, simple, with_rows)
        say(f"Wrote {path}.")
    elif output or not studies:
        folder = output or Path(f"run-{run.id}")
        files = write_export(database, run, folder, "folder", simple, with_rows)
        tell(csv_notes([run.setup.classes]))
        say(f"Wrote {', '.join(file.name for file in files)} in {folder}.")
