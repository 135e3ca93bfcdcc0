"""What worker processes do."""

import time
from dataclasses import replace
from pathlib import Path

from automl_core.account.numbers import capitalised
from automl_core.core.options import ReadOptions
from automl_core.core.problems import PYTHON, Terms
from automl_core.core.settings import Settings
from automl_core.service.config import Config
from automl_core.service.uploads import delete_with_upload
from automl_core.store.database import open_database
from automl_core.store.evaluations import delete_evaluation
from automl_core.store.runs import rename_run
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
    delete_with_upload(_once_released(config, run).database, run)


def remove_evaluation(run: StoredRun, number: int) -> None:
    with run.writing() as connection:
        delete_evaluation(connection, run.id, number)


def search(config: Config, number: int) -> None:
    from automl_core.plugin.registry import Registry
    from automl_core.run import resume_run

    if (run := _once_released(config, number)).status == "unfinished":
        resume_run(run, Registry.load(config.plugins), config.workers)


def _once_released(config: Config, number: int) -> StoredRun:
    """The run, when it is not running. The workers of a killed search hold it for a moment."""
    while (run := open_run(config.db, number, complete=False)).status == "running":
        time.sleep(0.2)
    return run


def report(run: StoredRun, terms: Terms = PYTHON, back: str | None = None) -> str:
    from automl_core.report.findings import Findings
    from automl_core.report.page import render_page

    return render_page(Findings(run), terms, back)


def compare(config: Config, first: StoredRun, second: StoredRun) -> tuple[str, list[list[str]]]:
    """The conclusion, and the table of every measure with its header."""
    from automl_core.analysis.compare import compare_runs
    from automl_core.plugin.registry import Registry
    from automl_core.report.comparison import comparison_table

    found = compare_runs(first, second, Registry.load(config.plugins))
    return found[0].sentence, comparison_table(found)
