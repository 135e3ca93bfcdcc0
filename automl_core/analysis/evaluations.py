"""Evaluations of a stored run. Each is kept, so that the run shows how often it was tested."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from automl_core.analysis.cohorts import cohort_from_file
from automl_core.analysis.evaluate import Evaluated, evaluate_model
from automl_core.core.options import ReadOptions
from automl_core.core.outcome import Evaluation
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.table import Dataset
from automl_core.export.files import model_of_run
from automl_core.io.cohorts import Cohort
from automl_core.io.files import read_dataset
from automl_core.model.fitted import FittedModel
from automl_core.store.database import Database
from automl_core.store.evaluations import (
    count_other_models,
    load_levels,
    save_evaluation,
    save_levels,
)
from automl_core.store.predictions import save_evaluated
from automl_core.store.runs import Run, find_complete_run


def evaluate_run(
    database: Database,
    run: Run,
    data: Path,
    options: ReadOptions,
    plugins: Iterable[object] = (),
    simple: bool = False,
    name: str | None = None,
    prevalence: float | None = None,
) -> Evaluation:
    """Scores a complete run's model on a file, and stores that.

    `name` is stored in place of the path of a file that will not last.
    """
    model = model_of_run(database, run, plugins, simple)
    cohort = cohort_from_file(model, data, options, prevalence)
    return evaluate_on(database, run, model, replace(cohort, path=name or cohort.path), simple)


def evaluate_on(
    database: Database, run: Run, model: FittedModel, cohort: Cohort, simple: bool
) -> Evaluation:
    """Scores one of a run's models on a cohort, and stores that."""
    with database.reading() as connection:
        groups = load_levels(connection, run.id, model.recipe.named("group"))
    found = evaluate_model(model, cohort, _training_rows(run), groups)
    found = replace(found, evaluation=replace(found.evaluation, simple=simple))
    with database.writing() as connection:
        run = find_complete_run(connection, run.id)  # it may have been deleted meanwhile
        return store_evaluation(connection, run, found)


def store_evaluation(connection: Connection, run: Run, found: Evaluated) -> Evaluation:
    evaluation, outcome = found.evaluation, found.evaluation.outcome
    if others := count_other_models(connection, run.id, evaluation):
        message = (
            f"Other models that these rows have scored: {others:,}. Each score is honest alone, "
            "but the best of several is optimistic. Report them all."
        )
        problems = (*outcome.problems, Problem.note("cohort_reused", message))
        evaluation = replace(evaluation, outcome=replace(outcome, problems=problems))
    key, evaluation = save_evaluation(connection, run.id, evaluation)
    save_evaluated(connection, key, found.predictions, list(run.setup.classes))
    save_levels(connection, run.id, found.cohort.names.levels, evaluation.number)
    return evaluation


def _training_rows(run: Run) -> Dataset | None:
    """To find rows that a cohort shares with them, if their file is still there, unchanged."""
    setup = run.setup
    if setup.data_path is not None:
        with suppress(AutoMLError):
            reading = read_dataset(Path(setup.data_path), ReadOptions.load(setup.read_options))
            return reading.dataset if reading.digest == setup.data_hash else None
    return None
