"""A stored run against shuffled labels. Each shuffle is stored as it ends, and never repeated."""

from contextlib import ExitStack
from dataclasses import dataclass

from automl_core.analysis.shuffles import p_value, run_permutations
from automl_core.core.outcome import MetricInfo
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Progress, Workers
from automl_core.job import Source, check_versions, job_of_run
from automl_core.plugin.registry import Registry
from automl_core.store.database import Database
from automl_core.store.liveness import claim
from automl_core.store.permutations import load_permutations, save_permutation
from automl_core.store.runs import find_complete_run


@dataclass(frozen=True)
class PermutationTest:
    run: int
    metric: MetricInfo
    observed: float
    shuffled: tuple[float, ...]
    p_value: float


def permute_run(
    database: Database,
    name: int | str,
    shuffles: int,
    registry: Registry,
    workers: Workers,
    progress: Progress | None = None,
    *,
    data: Source = None,
) -> PermutationTest:
    """The test on shuffles 1 to `shuffles`, of which only the missing ones are run."""
    numbers, report = range(1, shuffles + 1), progress or (lambda *_: None)
    with ExitStack() as held:
        with database.writing() as connection:
            run = find_complete_run(connection, name)
            held.enter_context(claim(connection, run.id))
            stored = load_permutations(connection, run.id)
        if run.metric is None or run.estimate is None:
            raise AutoMLError(f"Run {run.id} has no estimate to test. Search with outer folds.")
        scores = {p.number: p.score for p in stored if p.number in numbers}
        if missing := [number for number in numbers if number not in scores]:
            job = job_of_run(database, run, registry, workers, data)
            check_versions(job, run)
            report(len(scores), shuffles)
            for permutation in run_permutations(job.plan, job.dataset, missing, workers):
                with database.writing() as connection:
                    save_permutation(connection, run.id, permutation)
                scores[permutation.number] = permutation.score
                report(len(scores), shuffles)
    observed, shuffled = run.estimate.value, tuple(scores[number] for number in numbers)
    p = p_value(observed, shuffled, run.metric)
    return PermutationTest(run.id, run.metric, observed, shuffled, p)
