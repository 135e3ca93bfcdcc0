"""Carrying out a job. Each search is stored as it ends, and the estimates only after the last."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from automl_core.analysis.evaluate import Evaluated, Training, evaluate
from automl_core.analysis.evaluations import store_evaluation
from automl_core.analysis.features import study_features
from automl_core.core.outcome import FeatureStudy, Outcome
from automl_core.core.problems import AutoMLError, Problem, attach, detach, lasting_problems, remedy
from automl_core.core.records import Levels, Progress, Workers
from automl_core.core.trials import SearchResult
from automl_core.job import IN_TEST, Job, Source, check_versions, job_of_run, with_test_of_run
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.search.nested import run_searches
from automl_core.stats.outcome import summarise
from automl_core.store.database import Database, DatabaseError
from automl_core.store.evaluations import save_levels, save_subgroups
from automl_core.store.features import save_study
from automl_core.store.liveness import claim
from automl_core.store.runs import (
    Run,
    count_runs_like,
    create_run,
    delete_run,
    find_run,
    finish_run,
    load_problems,
    rename_run,
    unfinished,
)
from automl_core.store.searches import load_searches, save_search

MANY_RUNS = 5


@dataclass(frozen=True, eq=False)
class Finished:
    run: int | None  # None without a database
    outcome: Outcome  # its problems include the job's
    search: SearchResult  # the final one, on all rows
    features: FeatureStudy
    searches: Sequence[SearchResult]


def run_job(
    job: Job, database: Database | None = None, progress: Progress | None = None
) -> Finished:
    """Run a job from its start. With a database it is recorded there as a new run."""
    if database is None:
        return _conclude(job, None, _search(job, (), lambda _: None, progress))
    with ExitStack() as held:
        with database.writing() as connection:
            run = record_job(connection, job)
            job = replace(job, problems=load_problems(connection, run.id))
            held.enter_context(_discarded_if_hopeless(database, run.id))
            held.enter_context(claim(connection, run.id))
        return _complete(job, database, run, (), progress)


def record_job(connection: Connection, job: Job) -> Run:
    """Store a job as a new run, with no search done yet."""
    problems = (*job.problems, *_many_runs(count_runs_like(connection, job.setup)))
    number = create_run(connection, job.setup, job.recipe.dump(), problems)
    rename_run(connection, number, job.name)
    return find_run(connection, number)


def resume_run(
    database: Database,
    name: int | str,
    registry: Registry,
    workers: Workers,
    progress: Progress | None = None,
    *,
    data: Source = None,
    test: Path | None = None,
) -> Finished:
    """Finish a run that no process is working on. `data` and `test` are for files that moved."""
    with ExitStack() as held:
        with database.writing() as connection:
            run = find_run(connection, name)
            if run.status == "complete":
                raise AutoMLError(
                    f"Run {run.id} is complete already.",
                    remedy("To see it", command=f"show {run.id}"),
                )
            held.enter_context(claim(connection, run.id))
        job = with_test_of_run(job_of_run(database, run, registry, workers, data), run, test)
        check_versions(job, run)
        with database.reading() as connection:
            done = [_revived(result, registry) for result in load_searches(connection, run)]
        return _complete(job, database, run, done, progress)


def _complete(
    job: Job, database: Database, run: Run, done: Sequence[SearchResult], progress: Progress | None
) -> Finished:
    def save(result: SearchResult) -> None:
        with database.writing() as connection:
            save_search(connection, run, result)

    try:
        finished = _conclude(job, run.id, _search(job, done, save, progress))
        test = _evaluate_test(job, finished)
        with database.writing() as connection:
            finished = store_finished(connection, run, finished, job.levels, test)
    except BaseException as error:
        attach(error, unfinished(run.id))
        raise
    return finished


def _search(
    job: Job,
    done: Sequence[SearchResult],
    save: Callable[[SearchResult], None],
    progress: Progress | None,
) -> list[SearchResult]:
    results, report = list(done), progress or (lambda *_: None)
    total = job.setup.planned_searches
    report(len(results), total)
    folds = {(result.repeat, result.fold) for result in done}
    for result in run_searches(job.plan, job.dataset, job.workers, folds):
        save(result)
        results.append(result)
        report(len(results), total)
    return results


def _conclude(job: Job, run: int | None, results: list[SearchResult]) -> Finished:
    outcome = summarise(results, job.plan.space.scoring, job.plan.settings.models, job.subgroups)
    [search] = [result for result in results if result.repeat is None]
    problems = tuple(dict.fromkeys(lasting_problems([*job.problems, *outcome.problems])))
    features = study_features(results, job.plan.space.weighted(job.dataset), job.plan.space.scoring)
    return Finished(run, replace(outcome, problems=problems), search, features, results)


def _evaluate_test(job: Job, finished: Finished) -> Evaluated | None:
    if job.test is None or (predictor := finished.search.choice.predictor) is None:
        return None
    groups = {name for names in job.names.groups.values() for name in names}
    training = Training(job.recipe, finished.outcome.estimates, job.dataset, groups)
    found = evaluate(predictor, job.test, job.plan.space.scoring, training)
    return replace(found, evaluation=replace(found.evaluation, with_search=True))


def store_finished(
    connection: Connection, run: Run, finished: Finished, levels: Levels, test: Evaluated | None
) -> Finished:
    """All but the searches. The test file's warnings are the run's too."""
    outcome = finished.outcome
    save_study(connection, run.id, finished.features)
    save_subgroups(connection, run.id, outcome.subgroups)
    save_levels(connection, run.id, levels)
    if test:
        found = store_evaluation(connection, run, test).outcome.problems
        own = (problem.within(IN_TEST) for problem in found)
        outcome = replace(outcome, problems=(*outcome.problems, *own))
    finish_run(connection, run, outcome)
    return replace(finished, outcome=outcome)


def _revived(result: SearchResult, registry: Registry) -> SearchResult:
    """A stored search with its model ready to predict, as a fresh one has it."""
    document = result.choice.document
    if not document or "failure" in document:
        return result
    predictor = Predictor.load(document, registry)
    return replace(result, choice=replace(result.choice, predictor=predictor))


@contextmanager
def _discarded_if_hopeless(database: Database, run: int) -> Iterator[None]:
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


def _many_runs(earlier: int) -> list[Problem]:
    if earlier < MANY_RUNS:
        return []
    message = (
        f"This data has had {earlier} earlier runs. Each estimate is honest alone, but the best of "
        f"many is optimistic. Report them all."
    )
    return [
        Problem.note("many_runs", message, remedy("To confirm your choice on new rows", test=None))
    ]
