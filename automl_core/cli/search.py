from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from automl_core.cli import options
from automl_core.core.settings import OPTIONS, Settings

if TYPE_CHECKING:
    from automl_core.core.records import Value


_SINGULAR = {"models": "model", "scorers": "scorer", "strategies": "strategy", "params": "param"}


def _settings(function: options.F) -> options.F:
    """A flag for each field of Settings."""
    usual = Settings()
    for name, option in reversed(list(OPTIONS.items())):
        default = getattr(usual, name)
        plain: dict[str, Any] = (
            {"default": default} if isinstance(default, str | int | float) else {}
        )
        if name != "keep":  # reading the file has it too
            function = click.option(
                f"--{_SINGULAR.get(name, name).replace('_', '-')}",
                name,
                type=click.Choice(option.choices) if option.choices else option.type,
                multiple=option.repeatable,
                metavar=option.metavar,
                help=option.help + " Repeatable." * option.repeatable,
                **plain,
            )(function)
    return function


@click.command()
@options.data
@click.option("--target", metavar="COL", help="The column to predict.")
@click.option("--like", metavar="RUN", help="Take this run's target and options, but those given.")
@click.option("--name", metavar="TEXT", help="A name for the run.")
@options.columns
@options.by
@_settings
@options.plugin
@click.option(
    "--test", type=options.FILE, metavar="FILE", help="Also score the final model on this file."
)
@options.as_is
@options.workers
@options.file_format
@options.db
@options.as_json
def command(
    data: Path,
    like: str | None,
    name: str | None,
    plugins: tuple[str, ...],
    test: Path | None,
    db: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find a model for a table, and estimate its error on new rows.

    DATA is a CSV, TSV, xlsx, Parquet, ARFF, svmlight, SPSS, Stata or SAS file, or - for stdin.
    """
    from dataclasses import fields, replace

    from automl_core.cli.output import plugins_on_stderr, progress_bar, remarks, tell
    from automl_core.cli.show import print_summary
    from automl_core.core.options import ReadOptions
    from automl_core.core.records import Workers
    from automl_core.job import job_from_file, options_like
    from automl_core.plugin.registry import Registry
    from automl_core.run import run_job
    from automl_core.store.database import open_database
    from automl_core.store.runs import find_run

    flags["params"] = _parse_params(flags["params"])
    flags["stop_words"] = _stop_words(flags["stop_words"])

    read, settings, workers = ReadOptions(), Settings(), Workers(flags["jobs"], flags["cluster"])
    with plugins_on_stderr():
        registry = Registry.load(plugins)
    if like is not None:
        with open_database(db).reading() as connection:
            earlier = find_run(connection, like)
        tell(registry.check_files(earlier.setup.versions, earlier.setup.plugin_files))
        read, settings = options_like(earlier)
    source = click.get_current_context().get_parameter_source

    def given(record: Any) -> dict[str, Any]:
        names = (each.name for each in fields(record))
        return {each: flags[each] for each in names if source(each) is ParameterSource.COMMANDLINE}

    read, settings = replace(read, **given(read)), replace(settings, **given(settings))
    with plugins_on_stderr():
        job = job_from_file(data, read, settings, registry, workers, test)
    tell(job.problems if as_json else remarks(job.problems))  # the summary holds the rest
    database = open_database(db, create=True)
    with progress_bar("Searching") as progress:
        finished = run_job(replace(job, name=name), database, progress)
    tell(each for each in finished.outcome.problems if as_json and each not in job.problems)
    print_summary(db, str(finished.run), as_json)


def _parse_params(assignments: tuple[str, ...]) -> dict[str, dict[str, Value]]:
    from automl_core.core.problems import AutoMLError

    params: dict[str, dict[str, Value]] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        plugin, _, name = key.partition(".")
        if not (plugin and name and equals):
            raise AutoMLError(
                f"--param {assignment} is not of the form PLUGIN.NAME=VALUE. "
                "`automl plugins` lists the names."
            )
        params.setdefault(plugin, {})[name] = _parse_value(text)
    return params


def _parse_value(text: str) -> Value:
    """A JSON number, string, true, false or null; anything else is text."""
    import json
    import math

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
