"""What worker processes do with runs: store, search and change them, and make files of them."""

import json
import time
from dataclasses import replace
from pathlib import Path

from automl_core.account.numbers import capitalised
from automl_core.core.options import ReadOptions
from automl_core.core.problems import PYTHON, Problem, Terms
from automl_core.core.settings import Settings
from automl_core.export.equation import equation_table, no_equation
from automl_core.io.spreadsheet import to_csv
from automl_core.service.config import Config
from automl_core.service.served import ServedRun
from automl_core.service.uploads import delete_with_upload
from automl_core.store.database import open_database
from automl_core.store.evaluations import delete_evaluation
from automl_core.store.runs import Run, rename_run
from automl_core.store.stored import StoredRun, open_run


def prepare(config: Config) -> dict[str, str]:
    """The models that can be fixed in advance, in words. It refuses the operator's mistakes."""
    from automl_core.plugin.registry import Registry

    models = Registry.load(config.plugins).models.values()
    open_database(config.db, create=True)
    return {
        model.name: f"{capitalised(model.prose or model.name)}, for {' or '.join(model.tasks)}"
        for model in models
        if model.prespecified
    }


def record(
    config: Config, table: Path, options: ReadOptions, settings: Settings, name: str | None
) -> Run:
    """Reads and plans as `automl search` does, and stores the run with no search done."""
    from automl_core.job import job_from_file
    from automl_core.plugin.registry import Registry
    from automl_core.run import record_job

    job = job_from_file(table, options, settings, Registry.load(config.plugins), config.workers)
    with open_database(config.db).writing() as connection:
        return record_job(connection, replace(job, name=name))


def search(run: ServedRun) -> None:
    from automl_core.plugin.registry import Registry
    from automl_core.run import resume_run

    if (released := _once_released(run)).status == "unfinished":
        resume_run(released, Registry.load(run.config.plugins), run.config.workers)


def delete(run: ServedRun) -> None:
    delete_with_upload(_once_released(run).database, run.id)


def _once_released(run: ServedRun) -> StoredRun:
    """The run, when it is not running. The workers of a killed search hold it for a moment."""
    while (now := open_run(run.config.db, run.id, complete=False)).status == "running":
        time.sleep(0.2)
    return now


def rename(run: ServedRun, name: str | None) -> None:
    with run.writing() as connection:
        rename_run(connection, run.id, name)


def remove_evaluation(run: ServedRun, number: int) -> None:
    with run.writing() as connection:
        delete_evaluation(connection, run.id, number)


def report(run: ServedRun, terms: Terms = PYTHON, back: str | None = None) -> str:
    from automl_core.report.findings import Findings
    from automl_core.report.page import render_page

    return render_page(Findings(run), terms, back)


def compare(first: ServedRun, second: ServedRun) -> tuple[str, list[list[str]]]:
    """The conclusion, and the table of every measure with its header."""
    from automl_core.analysis.compare import compare_runs
    from automl_core.plugin.registry import Registry
    from automl_core.report.comparison import comparison_table

    found = compare_runs(first, second, Registry.load(first.config.plugins))
    return found[0].sentence, comparison_table(found)


def rows_held(run: ServedRun, simple: list[bool]) -> dict[bool, Problem | None]:
    """For each of these models, why its files would give training rows away, if they would."""
    return {each: run.model(each).rows_held for each in simple}


def model_file(run: ServedRun, simple: bool, with_rows: bool) -> bytes:
    return json.dumps(run.model(simple).model_json(with_rows)).encode()


def equation_file(run: ServedRun, simple: bool, language: str) -> bytes:
    """In one of the `LANGUAGES`, or for "csv" the table with its notes."""
    if language != "csv":
        return run.model(simple).in_language(language)
    if (table := equation_table(run, simple, shared=True)) is None:
        raise no_equation(run, simple)
    rows = [*table.rows, (), *([note] for note in table.notes)]
    return to_csv(table.header, rows).encode("utf-8-sig")  # Excel needs the byte order mark
