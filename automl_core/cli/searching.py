"""The commands that read a table and search it."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from automl_core.cli import given, options
from automl_core.cli.output import (
    plugins_on_stderr,
    print_json,
    print_table,
    progress_bar,
    remarks,
    tell,
)
from automl_core.cli.results import print_summary
from automl_core.core.options import OF_COLUMNS, READ_OPTIONS, ReadOptions
from automl_core.core.problems import AutoMLError, lasting_problems
from automl_core.core.records import Value
from automl_core.core.settings import OPTIONS, Settings


@click.command()
@options.data
@options.flags("target")
@options.value("--like", "RUN", "Take this run's target and options, but those given.")
@options.value("--name", "TEXT", "A name for the run.")
@options.flags(*OF_COLUMNS, "by")
@options.flags(*(name for name in OPTIONS if name not in OF_COLUMNS), of=OPTIONS)
@options.plugin
@options.value("--test", "FILE", "Also score the final model on this file.", type=options.FILE)
@options.flags("as_is")
@options.workers
@options.file_format
@options.db
@options.as_json
def search(data: Path, like: str | None, db: str, as_json: bool, **flags: Any) -> None:
    """Find a model for a table, and estimate its error on new rows.

    DATA is a CSV, TSV, xlsx, Parquet, ARFF, svmlight, SPSS, Stata or SAS file, or - for stdin.
    """
    from automl_core.job import job_from_file, options_like
    from automl_core.run import run_job
    from automl_core.store.database import open_database

    flags |= {"params": _params(flags["params"]), "stop_words": _stop_words(flags["stop_words"])}
    source = click.get_current_context().get_parameter_source

    def typed(names: Iterable[str]) -> dict[str, Any]:
        return {name: flags[name] for name in names if source(name) is ParameterSource.COMMANDLINE}

    read, settings, registry = ReadOptions(), Settings(), given.registry()
    if like is not None:
        earlier = given.run("like", complete=False)
        tell(registry.check_files(earlier.setup.versions, earlier.setup.plugin_files))
        read, settings = options_like(earlier)
    read, settings = replace(read, **typed(READ_OPTIONS)), replace(settings, **typed(OPTIONS))
    with plugins_on_stderr():
        job = job_from_file(data, read, settings, registry, given.workers(), flags["test"])
    tell(job.problems if as_json else remarks(job.problems))  # the summary holds the rest
    database = open_database(db, create=True)
    with progress_bar("Searching") as progress:
        run = run_job(replace(job, name=flags["name"]), database, progress).run
    if as_json:
        tell(problem for problem in run.summary.problems if problem not in job.problems)
    print_summary(run.summary, as_json)


def _params(assignments: tuple[str, ...]) -> dict[str, dict[str, Value]]:
    params: dict[str, dict[str, Value]] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        plugin, _, name = key.partition(".")
        if not (plugin and name and equals):
            raise AutoMLError(
                f"--param {assignment} is not of the form PLUGIN.NAME=VALUE. "
                "`automl plugins` lists the names."
            )
        params.setdefault(plugin, {})[name] = _value(text)
    return params


def _value(text: str) -> Value:
    """A JSON number, string, true, false or null; anything else is text."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    plain = math.isfinite(value) if isinstance(value, float) else not isinstance(value, list | dict)
    return value if plain else text


def _stop_words(source: str | None) -> tuple[str, ...]:
    from automl_core.core.table import split_terms

    if source is None:
        return ()
    if source == "english":
        return (source,)  # planning knows the list
    return tuple(sorted(set(split_terms(Path(source).read_text("utf-8", "replace")))))


@click.command()
@options.run
@options.moved_data
@options.value("--test", "FILE", "The run's test file, if it has moved.", type=options.FILE)
@options.plugin
@options.workers
@options.db
@options.as_json
def resume(data: Path | None, test: Path | None, as_json: bool, **_: object) -> None:
    """Finish an interrupted run, with the result it would have had."""
    from automl_core.run import resume_run

    run = given.run(complete=False)
    with progress_bar("Searching") as progress:
        run = resume_run(run, given.registry(), given.workers(), progress, data, test).run
    print_summary(run.summary, as_json)


@click.command()
@options.data
@options.flags("target", *OF_COLUMNS, "positive")
@options.file_format
@options.as_json
def inspect(data: Path, as_json: bool, **_: object) -> None:
    """Show how each column of a file is read."""
    from automl_core.account.numbers import count
    from automl_core.io.files import inspect_file
    from automl_core.io.grid import cut

    found = inspect_file(data, given.read_options())
    tell(found.problems)
    if as_json:
        columns = [asdict(column) for column in found.columns]
        warnings = [problem.dump() for problem in lasting_problems(found.problems)]
        print_json({"rows": found.rows, "columns": columns, "warnings": warnings})
        return
    rows = []
    for c in found.columns:
        # Where a rule left a column out, its reason says more than its cells.
        examples = f"({c.reason})" if c.kind == "identifier" else " | ".join(map(cut, c.examples))
        rows.append([c.name, c.kind, f"{c.missing:,}", f"{c.distinct:,}", examples])
    click.echo(f"{count(found.rows, 'row')}, {count(len(found.columns), 'column')}\n")
    print_table(["column", "read as", "missing", "distinct", "examples"], rows)
