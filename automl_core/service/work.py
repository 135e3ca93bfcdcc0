"""What child processes do. Imports are inside the functions, so the server itself needs none."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from automl_core.data.reading.options import ReadOptions
from automl_core.records import Document, Notice
from automl_core.runs.spreadsheet import csv_notes, to_csv
from automl_core.service.config import Config
from automl_core.settings import Settings
from automl_core.store.database import open_database
from automl_core.store.runs import Run, find_run


def prepare(config: Config) -> None:
    """Refuses the operator's mistakes before the first request."""
    from automl_core.plugin.registry import Registry

    Registry.load(config.plugins)
    open_database(config.db, create=True)


def inspect(table: Path, options: ReadOptions) -> Document:
    from automl_core.data.reading.files import inspect_file

    return asdict(inspect_file(table, options))


def record(config: Config, table: Path, options: ReadOptions, settings: Settings) -> int:
    """Reads and plans as `automl search` does, and stores the run with no search done."""
    from automl_core.plugin.registry import Registry
    from automl_core.runs.execute import record_job
    from automl_core.runs.job import job_from_file

    job = job_from_file(table, options, settings, Registry.load(config.plugins), config.workers)
    with open_database(config.db).writing() as connection:
        return record_job(connection, job).id


def search(config: Config, run: int) -> None:
    from automl_core.plugin.registry import Registry
    from automl_core.runs.execute import resume_run

    database = open_database(config.db)
    while True:  # the workers of a killed server hold their run for a moment
        with database.reading() as connection:
            status = find_run(connection, run).status
        if status != "running":
            break
        time.sleep(0.5)
    if status == "unfinished":
        resume_run(database, run, Registry.load(config.plugins), config.workers)


def predict(
    config: Config, run: Run, table: Path, options: ReadOptions, carry: Sequence[str], csv: bool
) -> tuple[str, list[Document]]:
    """What `automl predict` prints, and its warnings."""
    from automl_core.runs.model import model_of_run

    model = model_of_run(open_database(config.db), run, config.plugins)
    found = model.predict_file(table, options, carry)
    notes = [*found.notes, *(csv_notes([found.columns, *found.rows]) if csv else ())]
    notices = [*found.notices, *(Notice("note", note) for note in notes)]
    warnings = [asdict(notice) for notice in notices]
    if csv:
        return to_csv(found.columns, found.rows), warnings
    return json.dumps([dict(zip(found.columns, row, strict=True)) for row in found.rows]), warnings


def report(config: Config, run: Run) -> str:
    from automl_core.report.page import render_report

    return render_report(open_database(config.db), run)
