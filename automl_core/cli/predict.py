from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from automl_core.cli import options
from automl_core.core.problems import AutoMLError, Problem, remedy

if TYPE_CHECKING:
    from automl_core.model.fitted import FittedModel, PredictedRows


@click.command()
@click.argument("name", metavar="RUN|MODEL")
@options.data
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this .csv, .tsv, .xlsx or .parquet file, not CSV to stdout.",
)
@options.repeatable("--carry", "carry", "COL", "Copy a column, such as an ID, to the output.")
@click.option(
    "--horizon",
    "horizon",
    type=float,
    multiple=True,
    metavar="TIME",
    help="Give a survival model's risk by this time, not the run's. Repeatable.",
)
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="Add each row's interval, or set of classes, at a level such as 0.9.",
)
@click.option(
    "--reasons",
    type=int,
    metavar="N",
    help="Add each row's answer and its N strongest reasons, in words.",
)
@click.option("--explain", is_flag=True, help="Add each feature's contribution to each row.")
@options.as_is
@options.simple
@options.plugin
@options.file_format
@options.db
@options.as_json
def command(
    name: str,
    data: Path,
    output: Path | None,
    carry: tuple[str, ...],
    horizon: tuple[float, ...],
    interval: float | None,
    reasons: int | None,
    explain: bool,
    simple: bool,
    plugins: tuple[str, ...],
    db: str,
    as_json: bool,
    **read: Any,
) -> None:
    """Predict new rows with a run's model, or an exported one.

    Columns are matched by name. The output has the columns prediction, then p_<class>.
    """
    from automl_core.cli.output import plugins_on_stderr, print_csv, print_json, tell
    from automl_core.core.options import ReadOptions
    from automl_core.export.files import caveats_of
    from automl_core.io.writing import check_output

    output = None if output == Path("-") else output
    if output and as_json:
        raise click.UsageError("-o writes a table. To save JSON, redirect stdout with >.")
    with plugins_on_stderr():
        model, sources = open_model(name, db, plugins, simple, interval is not None, bool(output))
        if output:
            check_output(output, {str(data), read["labels"], *plugins, *sources})
        found = model.predict_file(
            data,
            ReadOptions(**read),
            carry,
            horizon,
            interval=interval,
            explain=explain,
            reasons=reasons,
        )
    caveats = caveats_of(model.account)
    tell([*found.problems, *map(Problem.remark, caveats)])
    if as_json:
        print_json([dict(zip(found.columns, row, strict=True)) for row in found.rows])
    elif output:
        _write(found, output, caveats)
    else:
        print_csv(found.columns, found.rows)


def _write(found: PredictedRows, output: Path, notes: list[str]) -> None:
    from automl_core.cli.output import say, tell
    from automl_core.io.spreadsheet import EXACT_FORMATS, csv_notes, to_csv
    from automl_core.io.writing import write_files
    from automl_core.report.terminal import count

    suffix = output.suffix.lower()
    if suffix in EXACT_FORMATS:
        content = EXACT_FORMATS[suffix](found.columns, found.rows, notes)
    else:
        content = to_csv(found.columns, found.rows, "\t" if suffix == ".tsv" else ",").encode()
        exact = remedy("For the exact text", output="FILE.xlsx")
        tell(csv_notes([found.columns, *found.rows], exact))
    write_files({output: content})
    named = suffix in (".csv", ".tsv", *EXACT_FORMATS)
    say(f"Wrote {count(len(found.rows), 'prediction')} to {output}{'' if named else ', as CSV'}.")


def is_run(name: str) -> bool:
    return name == "last" or name.isdecimal()


def open_model(
    name: str,
    db: str,
    plugins: tuple[str, ...],
    simple: bool,
    intervals: bool = False,
    writing: bool = False,
) -> tuple[FittedModel, set[str | None]]:
    """The model of a run or a file, and the inputs that no output may replace."""
    from automl_core.export.files import model_of_run
    from automl_core.model.fitted import read_model
    from automl_core.store.database import open_database
    from automl_core.store.inputs import stored_inputs
    from automl_core.store.runs import find_complete_run

    if not is_run(name):
        if simple:
            raise click.UsageError(
                "A file holds one model. Write the simple one with `export --simple`."
            )
        inputs: set[str | None] = {name}
        with suppress(AutoMLError):  # a model file needs no database
            inputs |= stored_inputs(open_database(db)) if writing else set()
        return read_model(name, plugins), inputs
    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    return model_of_run(database, run, plugins, simple, intervals), stored_inputs(database)
