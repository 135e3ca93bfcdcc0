"""The commands that use a model, whether a run holds it or a file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from automl_core.cli import given, options
from automl_core.cli.output import (
    plugins_on_stderr,
    print_csv,
    print_json,
    progress_bar,
    remarks,
    say,
    tell,
)
from automl_core.cli.terms import CommandLine, shell_word
from automl_core.core.problems import Problem, remedy, unknown
from automl_core.core.settings import OPTIONS

if TYPE_CHECKING:
    from automl_core.model.fitted import PredictedRows


@click.command()
@options.model
@options.data
@options.output("Write this .csv, .tsv, .xlsx or .parquet file, not CSV to stdout.")
@options.repeatable("--carry", "carry", "COL", "Copy a column, such as an ID, to the output.")
@options.repeatable(
    "--horizon",
    "horizon",
    "TIME",
    "Give a survival model's risk by this time, not the run's.",
    float,
)
@options.value(
    "--interval",
    "LEVEL",
    "Add each row's interval, or set of classes, at a level such as 0.9.",
    type=float,
)
@options.value(
    "--reasons", "N", "Add each row's answer and its N strongest reasons, in words.", type=int
)
@click.option("--explain", is_flag=True, help="Add each feature's contribution to each row.")
@options.flags("as_is")
@options.simple
@options.plugin
@options.file_format
@options.db
@options.as_json
def predict(
    data: Path,
    output: Path | None,
    carry: tuple[str, ...],
    horizon: tuple[float, ...],
    interval: float | None,
    reasons: int | None,
    explain: bool,
    as_json: bool,
    **_: object,
) -> None:
    """Predict new rows with a run's model, or an exported one.

    Columns are matched by name. The output has the columns prediction, then p_<class>.
    """
    from automl_core.account.account import caveats_of
    from automl_core.io.writing import check_output

    output = None if output == Path("-") else output
    if output and as_json:
        raise click.UsageError("-o writes a table. To save JSON, redirect stdout with >.")
    with plugins_on_stderr():
        model, read = given.model().load(intervals=interval is not None), given.read_options()
        if output:
            check_output(output, given.inputs())
        found = model.predict_file(
            data, read, carry, horizon, interval=interval, explain=explain, reasons=reasons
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
    from automl_core.account.numbers import count
    from automl_core.io.spreadsheet import EXACT_FORMATS, csv_notes, to_csv
    from automl_core.io.writing import write_files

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


@click.command()
@options.model
@options.data
@options.flags("by", "weight")
@click.option("--prevalence", type=options.Share(), help=OPTIONS["prevalence"].help)
@click.option(
    "--recalibrate",
    type=click.Choice(["intercept", "slope"]),
    help="Also write the model with its risks fitted to these rows: by intercept, or slope too.",
)
@options.output("The recalibrated model's file.  [default: recalibrated.json]")
@options.with_rows
@options.flags("as_is")
@options.simple
@options.plugin
@options.file_format
@options.db
@options.as_json
def evaluate(
    data: Path,
    prevalence: float | None,
    recalibrate: str | None,
    output: Path | None,
    with_rows: bool,
    as_json: bool,
    **_: object,
) -> None:
    """Score a finished model on another cohort, whose targets are known.

    The model is not changed. A run keeps each evaluation, and its report shows them.
    """
    from automl_core.account.documents import evaluation_document
    from automl_core.analysis.evaluate import cohort_from_file, evaluate_model
    from automl_core.analysis.recalibrate import recalibrate as update
    from automl_core.io.writing import write_files
    from automl_core.report.cohorts import render_evaluation

    if output and not recalibrate:
        raise click.UsageError("-o names a recalibrated model. Add --recalibrate intercept.")
    saved, updated, output = given.model(), None, output or Path("recalibrated.json")
    with plugins_on_stderr():
        model = saved.load()
        cohort = cohort_from_file(model, data, given.read_options(), prevalence)
        if recalibrate:
            updated = update(model, saved.model_json(with_rows), cohort, recalibrate, prevalence)
            write_files({output: json.dumps(updated.document).encode()}, given.inputs())
        evaluation = evaluate_model(saved, model, cohort)
    run = saved.run.id if saved.run else None
    tell([*model.problems, *remarks(cohort.problems)])
    if as_json:
        tell(evaluation.outcome.problems)
        after = {"recalibrated": evaluation_document(updated.evaluation, None)} if updated else {}
        print_json(evaluation_document(evaluation, run) | after)
    else:
        click.echo(render_evaluation(evaluation, run, CommandLine(), repair=not updated))
        if updated:
            click.echo(f"\n{render_evaluation(updated.evaluation, None, CommandLine())}")
    if updated:
        say(f"Wrote {output}.")


@click.command()
@options.model
@options.output(
    "The folder to write in, or with --as the file.  [default: run-N]", options.NEW_PATH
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
    type=options.NEW_FILE,
    help="Write the trials to this new SQLite file instead, for optuna-dashboard.",
)
@options.with_rows
@options.simple
@options.plugin
@options.db
def export(
    name: str,
    output: Path | None,
    language: str | None,
    studies: Path | None,
    with_rows: bool,
    **_: object,
) -> None:
    """Write a run's model file, trials and held-out predictions, or its equation."""
    from automl_core.export.languages import LANGUAGES
    from automl_core.export.writing import write_export
    from automl_core.io.spreadsheet import csv_notes

    if language and (language := language.lower()) not in LANGUAGES:
        raise click.BadParameter(str(unknown("language", language, LANGUAGES)), param_hint="--as")
    model = given.model()
    if not model.run and (studies or not language):
        raise click.UsageError("A model's file holds no trials. Name its run, or give --as alone.")
    usual = Path(f"run-{model.run.id}" if model.run else name)
    if studies:
        with progress_bar("Exporting") as progress:
            write_export(model, studies, "optuna", progress=progress)
        say(f"Wrote {studies}. To open it: optuna-dashboard {shell_word(f'sqlite:///{studies}')}")
    if language:
        path = output or usual.with_suffix(LANGUAGES[language].suffix)
        write_export(model, path, language, with_rows, given.inputs())
        say(f"Wrote {path}.")
    elif model.run and (output or not studies):
        files = write_export(model, output or usual, "folder", with_rows, given.inputs())
        tell(csv_notes([model.run.setup.classes]))
        say(f"Wrote {', '.join(file.name for file in files)} in {output or usual}.")
