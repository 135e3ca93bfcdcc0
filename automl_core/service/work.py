"""What worker processes do."""

import time
from dataclasses import replace
from pathlib import Path

from automl_core.account.numbers import capitalised
from automl_core.core.options import ReadOptions
from automl_core.core.problems import Terms
from automl_core.core.settings import Settings
from automl_core.service.config import Config
from automl_core.service.uploads import delete_with_upload
from automl_core.store.database import Database, open_database
from automl_core.store.evaluations import delete_evaluation
from automl_core.store.runs import Run, Status, find_run, rename_run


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
) -> int:
    """Reads and plans as `automl search` does, and stores the run with no search done."""
    from automl_core.job import job_from_file
    from automl_core.plugin.registry import Registry
    from automl_core.run import record_job

    job = job_from_file(table, options, settings, Registry.load(config.plugins), config.workers)
    with open_database(config.db).writing() as connection:
        return record_job(connection, replace(job, name=name)).id


def rename(config: Config, run: int, name: str | None) -> None:
    with open_database(config.db).writing() as connection:
        rename_run(connection, run, name)


def delete(config: Config, run: int) -> None:
    database = open_database(config.db)
    _wait_for_workers(database, run)
    delete_with_upload(database, run)


def remove_evaluation(config: Config, run: int, number: int) -> None:
    with open_database(config.db).writing() as connection:
        delete_evaluation(connection, run, number)


def search(config: Config, run: int) -> None:
    from automl_core.plugin.registry import Registry
    from automl_core.run import resume_run

    database = open_database(config.db)
    if _wait_for_workers(database, run) == "unfinished":
        resume_run(database, run, Registry.load(config.plugins), config.workers)


def _wait_for_workers(database: Database, run: int) -> Status:
    """Those of a killed search hold their run for a moment."""
    while True:
        with database.reading() as connection:
            status = find_run(connection, run).status
        if status != "running":
            return status
        time.sleep(0.2)


def report(config: Config, run: Run) -> str:
    from automl_core.report.page import render_report

    return render_report(open_database(config.db), run)


def linked_report(config: Config, run: Run, back: str, terms: Terms) -> str:
    from automl_core.report.findings import load_findings
    from automl_core.report.page import render_page

    return render_page(load_findings(open_database(config.db), run), terms, back)


def compare(config: Config, first: Run, second: Run) -> tuple[str, list[list[str]]]:
    """The conclusion, and the table of every measure with its header."""
    from automl_core.analysis.compare import compare_runs
    from automl_core.plugin.registry import Registry
    from automl_core.report.comparison import comparison_table

    database, registry = open_database(config.db), Registry.load(config.plugins)
    found = compare_runs(database, first.id, second.id, registry)
    return found[0].sentence, comparison_table(found)
