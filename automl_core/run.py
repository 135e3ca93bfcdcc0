"""Carrying out a job. Each search is stored as it ends, and the estimates only after the last."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from automl_core.analysis.evaluate import Training, evaluate, store_evaluation
from automl_core.analysis.features import study_features
from automl_core.core.problems import AutoMLError, Problem, attach, detach, remedy
from automl_core.core.records import Progress, Workers, quiet
from automl_core.core.trials import Choice, SearchResult
from automl_core.job import IN_TEST, Job, RunRows, check_versions, job_of_run, with_test
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.search.nested import run_searches
from automl_core.stats.outcome import summarise
from automl_core.store.database import Database, DatabaseError, InMemory
from automl_core.store.evaluations import save_levels
from automl_core.store.features import save_study
from automl_core.store.liveness import claim
from automl_core.store.runs import (
    Run,
    add_problems,
    count_runs_like,
    create_run,
    delete_run,
    find_run,
    unfinished,
)
from automl_core.store.searches import save_search
from automl_core.store.stored import StoredRun, open_run
from automl_core.store.summary import finish_run

MANY_RUNS = 5


class Finished(NamedTuple):
    run: StoredRun
    searches: Sequence[SearchResult]  # with the live models, of which some cannot be stored


def run_job(job: Job, database: Database, progress: Progress = quiet) -> Finished:
    """Records a job as a new run, and runs it from its start."""
    with ExitStack() as held:
        with database.writing() as connection:
            run = record_job(connection, job)
            held.enter_context(_deleted_if_refused(database, run.id))
            held.enter_context(claim(connection, run.id))
        return _complete(job, database, run, [], progress)


def record_job(connection: Connection, job: Job) -> Run:
    """Stores a job as a new run, with no search done yet."""
    problems = list(job.problems)
    if (earlier := count_runs_like(connection, job.setup)) >= MANY_RUNS:
        message = (
            f"This data has had {earlier} earlier runs. Each estimate is honest alone, but the "
            "best of many is optimistic. Report them all."
        )
        confirm = remedy("To confirm your choice on new rows", test=None)
        problems.append(Problem.note("many_runs", message, confirm))
    run = create_run(connection, job.setup, job.recipe.dump(), job.name)
    add_problems(connection, run.id, problems)
    return run


def resume_run(
    run: StoredRun,
    registry: Registry,
    workers: Workers,
    progress: Progress = quiet,
    data: RunRows = None,
    test: Path | None = None,
) -> Finished:
    """Finishes a run that no process is working on. `data` and `test` are for files that moved."""
    with run.claimed() as run:
        if run.status == "complete":
            show = remedy("To see it", command=f"show {run.id}")
            raise AutoMLError(f"Run {run.id} is complete already.", show)
        job = with_test(job_of_run(run, registry, workers, data), run, test)
        check_versions(job, run)
        done = [_with_predictors(search, registry) for search in run.searches]
        return _complete(job, run.database, run, done, progress)


def _complete(
    job: Job, database: Database, run: Run, searches: list[SearchResult], progress: Progress
) -> Finished:
    """Adds the `searches` that are missing, and then the estimates."""
    try:
        done = {(search.repeat, search.fold) for search in searches}
        progress(len(searches), job.setup.planned_searches)
        for search in run_searches(job.plan, job.dataset, job.workers, done):
            with database.writing() as connection:
                save_search(connection, run, search)
            searches.append(search)
            progress(len(searches), job.setup.planned_searches)
        _conclude(job, database, run, searches)
    except BaseException as error:
        if not isinstance(database, InMemory):
            attach(error, unfinished(run.id))
        raise
    return Finished(open_run(database, run.id), searches)


def _conclude(job: Job, database: Database, run: Run, searches: list[SearchResult]) -> None:
    """Stores all but the searches. The test file's warnings are the run's too."""
    scoring = job.plan.space.scoring
    outcome = summarise(searches, scoring, job.plan.settings.models, job.subgroups)
    features = study_features(searches, job.plan.space.weighted(job.dataset), scoring)
    [predictor] = [search.choice.predictor for search in searches if search.repeat is None]
    problems, tested = [*job.problems, *outcome.problems], None
    if job.test and predictor:
        groups = {name for names in job.names.groups.values() for name in names}
        training = Training(job.recipe, outcome.estimates, job.dataset, groups)
        tested = evaluate(predictor, job.test, scoring, training)
    with database.writing() as connection:
        save_study(connection, run, features)
        save_levels(connection, run, {**job.names.groups, **job.subgroups})
        if tested:
            evaluation = store_evaluation(connection, run, tested, with_search=True)
            problems += (problem.within(IN_TEST) for problem in evaluation.outcome.problems)
        finish_run(connection, run, replace(outcome, problems=tuple(problems)))


def _with_predictors(search: SearchResult, registry: Registry) -> SearchResult:
    """A stored search with its models ready to predict, as a fresh one has them."""

    def loaded(choice: Choice) -> Choice:
        if not choice.document or "failure" in choice.document:
            return choice
        return replace(choice, predictor=Predictor.load(choice.document, registry))

    simple = loaded(search.simple) if search.simple else None
    return replace(search, choice=loaded(search.choice), simple=simple)


@contextmanager
def _deleted_if_refused(database: Database, run: int) -> Iterator[None]:
    """Removes a run whose first search was refused, since resuming it would be refused too."""
    try:
        yield
    except AutoMLError as error:
        if isinstance(error, DatabaseError) or isinstance(error.__cause__, BrokenExecutor):
            raise
        with database.writing() as connection:
            if find_run(connection, run).finished_searches == 0:
                delete_run(connection, run)
                detach(error)
        raise
