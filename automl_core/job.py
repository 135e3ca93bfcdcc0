"""A run that is read, checked and planned, but not yet recorded. All bad input is refused here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from automl_core.account.description import describe
from automl_core.core.documents import from_document
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.records import PERIOD, Levels, Progress, Workers
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import held_out_of
from automl_core.hazards.shifts import profile_of
from automl_core.io.cohorts import Cohort, read_cohort
from automl_core.io.columns.levels import match_levels
from automl_core.io.columns.roles import RowNames
from automl_core.io.files import read_dataset
from automl_core.io.sources import digest_of, file_digest, lasting
from automl_core.io.training import Reading
from automl_core.plugin.registry import DISTRIBUTION, Registry
from automl_core.search.plan import Plan, make_plan
from automl_core.store.runs import Run, Setup
from automl_core.store.stored import StoredRun
from automl_core.workers.tasks import check_workers, map_unordered

S = TypeVar("S")
T = TypeVar("T")

IN_TEST = "In the test file"

RunRows: TypeAlias = Path | Reading | None
"""A stored run's rows: in a file, in memory, or where they were."""


@dataclass(frozen=True, eq=False)
class Job:
    dataset: Dataset
    recipe: Recipe
    plan: Plan
    workers: Workers
    setup: Setup
    problems: tuple[Problem, ...]
    names: RowNames
    test: Cohort | None = None
    name: str | None = None  # the user's, for the run

    @property
    def subgroups(self) -> Levels:
        """The columns to score each level of: those asked for, and any periods."""
        if (order := self.dataset.info.order) is None:
            return self.names.subgroups
        times = self.names.times or [f"{time:g}" for time in order]
        periods = np.full(len(order), "", dtype=object)
        held_out = self.plan.splits.held_out
        for fold in {fold for _, fold in held_out}:
            rows = np.concatenate([part for (_, n), part in held_out.items() if n == fold])
            first, last = (times[row] for row in rows[np.argsort(order[rows])[[0, -1]]])
            periods[rows] = f"{fold}: {first}" if last == first else f"{fold}: {first} to {last}"
        return {PERIOD: periods.tolist(), **self.names.subgroups}

    def map(
        self, work: Callable[[S], T], steps: Sequence[S], progress: Progress, done: int = 0
    ) -> Iterator[T]:
        """`work(step)` for each step, as the workers finish it. Progress counts on from `done`."""
        total = done + len(steps)
        progress(done, total)
        for result in map_unordered(work, steps, self.workers, self.plan.worker_versions):
            yield result
            done += 1
            progress(done, total)


def job_from_file(
    data: Path,
    options: ReadOptions,
    settings: Settings,
    registry: Registry,
    workers: Workers,
    test: Path | None = None,
) -> Job:
    """A job on a file, where `Path("-")` is standard input."""
    options = replace(options, positive=settings.positive)
    reading = read_dataset(data, options)
    if (typed := settings.positive) is not None:  # 1 finds a label spelt 1.0
        found = match_levels([typed], reading.dataset.classes)[typed]
        settings = replace(settings, positive=found or typed)
    job = job_from_reading(reading, options, settings, registry, workers)
    job = replace(job, setup=replace(job.setup, data_path=lasting(data)))
    return job if test is None else _add_test(job, test, options)


def job_from_reading(
    reading: Reading,
    options: ReadOptions,
    settings: Settings,
    registry: Registry,
    workers: Workers,
    stored: bool = True,
) -> Job:
    """Raises the reading's open questions, and plans the run.

    `options` read these rows from a file, or would. `stored`: its models must outlive the process.
    """
    fixed = (value for values in settings.params.values() for value in values.values())
    if stored and any(isinstance(value, float) and not np.isfinite(value) for value in fixed):
        raise AutoMLError("A database holds only finite numbers.", option="params")
    reading = reading.answered(settings.outer)
    data, plan = reading.dataset, make_plan(reading.dataset, settings, registry, workers, stored)
    check_workers(workers, plan.worker_versions)
    space = plan.space
    records = space.models, space.scorers, space.strategies, space.transformers
    setup = Setup(
        data_path=None,
        data_hash=reading.digest,
        task=data.task,
        target=data.target,
        rows=len(data),
        features=len(data.table.layout.features),
        classes=data.class_sizes,
        planned_searches=len(plan.folds),
        settings=plan.settings,
        read_options=asdict(options),
        versions=plan.versions,
        metrics={name: metric.info for name, metric in space.scoring.metrics.items()},
        description=describe(
            data, reading.recipe, space.scoring.task, *records, {space.sampler.name: space.sampler}
        ),
        asked=asdict(settings),
        labels_hash=file_digest(Path(options.labels)) if options.labels else None,
        plugin_files={k: v for k, v in registry.files.items() if k in plan.versions.values()},
    )
    recipe = replace(reading.recipe, profile=profile_of(data))
    return Job(
        data, recipe, plan, workers, setup, (*reading.problems, *plan.problems), reading.names
    )


def job_of_run(run: StoredRun, registry: Registry, workers: Workers, data: RunRows = None) -> Job:
    """A stored run's job again, without its test file."""
    setup = run.setup
    if changed := registry.check_files(setup.versions, setup.plugin_files):
        raise AutoMLError(changed)
    if not isinstance(data, Reading):
        data = _read_again(run, data)
    elif data.digest != setup.data_hash:
        raise AutoMLError(f"Run {run.id} was fitted to other rows. Give the same X, y and weights.")
    reading = data.answered("none")  # the run is past its questions
    job = job_from_reading(reading, setup.options, setup.settings, registry, workers)
    if setup.data_path is None:  # its hash covers neither the groups and order, nor a splitter
        planned, stored = job.plan.splits.held_out, held_out_of(run.choices())
        if any(set(f.rows) != set(planned.get((f.repeat, f.fold), ())) for f in stored):
            raise AutoMLError(
                f"These rows fall into other folds than those of run {run.id}. Give the same "
                "groups and order, and any splitter the same seed."
            )
    return job


def _read_again(run: Run, moved: Path | None) -> Reading:
    setup, labels = run.setup, Path(run.setup.options.labels or "")
    if not setup.read_options:
        raise AutoMLError(
            f"Run {run.id} was fitted from Python by an earlier release. Fit it again."
        )
    if setup.labels_hash and file_digest(labels) != setup.labels_hash:
        raise AutoMLError(
            f"The labels file {labels} has changed or gone since the run started. Restore it, or "
            "start a new search."
        )
    path = moved or _stored_path(setup.data_path, "data")
    reading = read_dataset(path, setup.options)
    if setup.data_hash not in (reading.digest, digest_of(reading.dataset)):
        raise _changed(path, "data")
    return reading


def options_like(run: Run) -> tuple[ReadOptions, Settings]:
    """What makes the same analysis of other rows.

    Defaults that follow the table's size are chosen again. What defines the question, such as the
    horizon, stays as the run had it, and so do the trials that a time limit became.
    """
    setup, used = run.setup, run.setup.settings
    settings = from_document(Settings, setup.asked) if setup.asked else used
    settings = replace(settings, horizon=used.horizon, positive=used.positive, time_limit=None)
    if setup.asked and setup.asked["time_limit"]:
        settings = replace(settings, trials=used.trials)
    return replace(setup.options, as_is=False), settings


def check_versions(job: Job, run: Run) -> None:
    """Refuses to add to a run the results of other code."""
    then, now = run.setup.versions, job.plan.versions
    if then.get(DISTRIBUTION) != now[DISTRIBUTION]:
        raise AutoMLError(
            f"Run {run.id} was started by version {then.get(DISTRIBUTION)}, which searches "
            "differently, so this version cannot add to it. What it has stored is intact. Start a "
            "new search."
        )
    if changed := [name for name in then if now.get(name) != then[name]]:
        changes = (f"{n} was {then[n]} and is {now.get(n, 'absent')}" for n in changed[:3])
        raise AutoMLError(
            f"Run {run.id} was started with other code: {'; '.join(changes)}. "
            "Restore those versions, or start a new search."
        )


def with_test(job: Job, run: Run, moved: Path | None) -> Job:
    """Adds the test file that the run was started with, if any."""
    if run.setup.test_hash is None and moved is None:
        return job
    path = moved or _stored_path(run.setup.test_path, "test")
    job = _add_test(job, path, run.setup.options)
    if job.setup.test_hash != run.setup.test_hash:
        raise _changed(path, "test")
    return job


def _add_test(job: Job, path: Path, options: ReadOptions) -> Job:
    """Any feature may end up in the model, so the file needs them all."""
    try:
        test = read_cohort(path, job.recipe, job.dataset.table.layout, job.recipe.features, options)
        test = test.at_prevalence(job.plan.space.task.positive, job.plan.settings.prevalence)
    except AutoMLError as error:
        raise error.within(IN_TEST) from error
    setup = replace(job.setup, test_path=test.path, test_hash=digest_of(test.dataset))
    remarks = (p.within(IN_TEST) for p in test.problems if p.treatment == "remark")
    return replace(job, setup=setup, problems=(*job.problems, *remarks), test=test)


def _stored_path(stored: str | None, option: str) -> Path:
    if stored is None or not Path(stored).is_file():
        cause = "came from a pipe or Python" if stored is None else f"are no longer at {stored}"
        raise AutoMLError(
            f"Rows of this run {cause}.", remedy("To say where they are", **{option: None})
        )
    return Path(stored)


def _changed(path: Path, option: str) -> AutoMLError:
    return AutoMLError(
        f"The data in {path} has changed since the run started. Start a new search.",
        remedy("To name the original", **{option: None}),
    )
