"""Curves for a stored run. They replace its earlier ones of the same kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from automl_core.analysis.bias_variance import (
    find_axis,
    plan_splits,
    split_error,
    split_points,
)
from automl_core.analysis.learning import learning_points, measure, plan_learning
from automl_core.core.records import CurvePoint, Progress
from automl_core.job import Job
from automl_core.store.database import Database
from automl_core.store.models import replace_curves
from automl_core.store.runs import Run, find_run
from automl_core.store.trials import final_winners
from automl_core.workers.tasks import map_unordered

Step = TypeVar("Step")
Result = TypeVar("Result")


def add_learning_curves(
    database: Database, run: Run, job: Job, progress: Progress
) -> list[CurvePoint]:
    plan, steps = plan_learning(job.plan, job.dataset)
    results = _gather(partial(measure, plan, job.dataset), steps, job, progress)
    return _store(database, run, learning_points(plan, results))


def add_bias_variance(
    database: Database, run: Run, job: Job, progress: Progress, along: str | None
) -> list[CurvePoint]:
    """`along` is MODEL.PARAMETER. By default it is the path of the final model."""
    with database.reading() as connection:
        winners = [stored.trial.candidate.model for stored in final_winners(connection, run.id)]
    plan, steps = plan_splits(job.plan, job.dataset, find_axis(job.plan.space, along, winners))
    splits = _gather(partial(split_error, plan, job.dataset), steps, job, progress)
    points = split_points(plan, job.dataset, splits)
    return _store(database, run, points)


def _gather(
    work: Callable[[Step], Result], steps: Sequence[Step], job: Job, progress: Progress
) -> list[Result]:
    gathered: list[Result] = []
    progress(0, len(steps))
    for result in map_unordered(work, steps, job.workers, job.plan.worker_versions):
        gathered.append(result)
        progress(len(gathered), len(steps))
    return gathered


def _store(database: Database, run: Run, points: list[CurvePoint]) -> list[CurvePoint]:
    with database.writing() as connection:
        find_run(connection, run.id)  # it may have been deleted meanwhile
        replace_curves(connection, run.id, points)
    return points
