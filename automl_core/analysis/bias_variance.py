"""Squared error split into bias (with noise) and variance, along one parameter of one model.

Two models are fitted to disjoint halves of a fold's training rows. For a held-out target y and
their predictions a and b, the mean of (y - a)² and (y - b)² is (y - a)(y - b) + (a - b)²/2. The
halves are independent, so these terms estimate bias² + noise and variance without bias. Bootstrap
samples would overlap, and their copies of a row would straddle the inner folds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.analysis.learning import with_curve_folds
from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import AutoMLError, remedy, unknown
from automl_core.core.records import CurvePoint, Progress
from automl_core.core.table import Dataset
from automl_core.job import Job
from automl_core.plugin.calls import FAILURES
from automl_core.plugin.ranges import readable
from automl_core.search.outer import Fold
from automl_core.search.plan import Plan
from automl_core.search.space import Space
from automl_core.search.threads import single_threaded
from automl_core.search.trials import Search
from automl_core.stats.intervals import Sampling
from automl_core.store.models import replace_curves
from automl_core.store.stored import StoredRun

VALUES = 7  # the most that are taken from a searched range


@dataclass(frozen=True)
class Axis:
    model: str
    name: str
    values: tuple[float, ...]


FoldAndAxis = tuple[Fold, Axis]


@dataclass(frozen=True, eq=False)
class Parts:
    """One fold's held-out rows, and the two parts of each one's squared error."""

    step: FoldAndAxis
    rows: Ints
    bias: Floats  # (values, rows)
    variance: Floats  # (values, rows)


def add_bias_variance(
    run: StoredRun, job: Job, progress: Progress, along: str | None
) -> list[CurvePoint]:
    """The run's new curves, stored. By default they run `along` the path of its final model."""
    assert run.summary.choice is not None
    winners = [trial.candidate.model for trial in run.summary.choice.trials]
    axis = find_axis(job.plan.space, along, winners)
    plan, steps = plan_splits(job.plan, job.dataset, axis)
    results = job.map(partial(split_error, plan, job.dataset), steps, progress)
    points = split_points(plan, job.dataset, list(results))
    with run.writing() as connection:
        replace_curves(connection, run, points)
    return points


def find_axis(space: Space, along: str | None, preferred: Sequence[str]) -> Axis:
    """The axis named MODEL.PARAMETER, or else the first axis of the first model that has one."""
    models = dict.fromkeys(name for name in [*preferred, *space.contenders] if name in space.models)
    axes = {f"{axis.model}.{axis.name}": axis for name in models for axis in _axes(space, name)}
    if along is not None and along not in axes:
        raise unknown("searched parameter", along, axes)
    if not axes:
        raise AutoMLError("No model of this run has a parameter to vary. Search with one that has.")
    return axes[along or next(iter(axes))]


def plan_splits(plan: Plan, data: Dataset, axis: Axis) -> tuple[Plan, list[FoldAndAxis]]:
    plan, folds = with_curve_folds(plan, data, steps=1)
    sides = (data.take(rows) for fold in folds for rows in halves(plan, data, fold)[:2])
    if any(not len(side) or plan.space.rows(side).unit_count < 2 for side in sides):
        raise AutoMLError(
            "Too few groups to tell bias from variance: half of a fold's training rows must hold "
            "2 groups. Add more."
        )
    return plan, [(fold, axis) for fold in folds]


def halves(plan: Plan, data: Dataset, fold: Fold) -> tuple[Ints, Ints, Ints]:
    """Two disjoint sets of training rows and the held-out rows, all in whole groups."""
    train, held_out = plan.splits[fold]
    half = plan.space.rows(data.take(train)).sample(0.5, np.random.default_rng(plan.seed(fold)))
    return train[half], np.delete(train, half), held_out


def split_error(plan: Plan, data: Dataset, step: FoldAndAxis) -> Parts:
    fold, axis = step
    *trains, held_out = halves(plan, data, fold)
    test = data.take(held_out)
    with single_threaded():
        searches = (plan.search(data.take(rows), fold) for rows in trains)
        a, b = (_residuals(search, plan.space, axis, test) for search in searches)
    return Parts(step, held_out, (a * b).sum(axis=2), ((a - b) ** 2).sum(axis=2) / 2)


def split_points(plan: Plan, data: Dataset, splits: Sequence[Parts]) -> list[CurvePoint]:
    """The series "bias" and "variance", and "held_out", which is their sum."""
    _, axis = splits[0].step
    repeats = max(repeat or 0 for repeat, _ in plan.folds)
    bias, variance = np.empty((2, len(axis.values), repeats, len(data)))
    for split in splits:
        (repeat, _), _ = split.step
        bias[:, (repeat or 0) - 1, split.rows] = split.bias
        variance[:, (repeat or 0) - 1, split.rows] = split.variance
    scored = np.unique(np.concatenate([split.rows for split in splits]))
    bias, variance = bias[:, :, scored], variance[:, :, scored]
    info, points = plan.space.weighted(data).info, []
    sampling = Sampling(plan.settings.confidence).over(info).where(scored)
    metric = plan.space.task.selection_metric if data.classes else "squared_error"
    for x, shared, spread in zip(axis.values, bias, variance, strict=True):
        point = partial(CurvePoint, "bias_variance", axis.model, axis.name, x, metric=metric)
        points += [
            point("bias", value=sampling.mean(shared)),
            point("variance", value=sampling.mean(spread)),
            point("held_out", **vars(sampling.mean_loss(shared + spread))),
        ]
    return points


def _residuals(search: Search, space: Space, axis: Axis, test: Dataset) -> Floats:
    """(values, rows, outputs). Nothing comes from the run's winner, which saw the held-out rows.

    The model takes every feature where it may, and its other parameters' starting values. Along
    any other axis, its path's parameter is tuned on the training rows.
    """
    start = search.with_most_features(space.start(axis.model))
    steps = [replace(start, params={**start.params, axis.name: value}) for value in axis.values]
    fitter, path = search.fitter, space.path(axis.model)
    try:
        if path and path.name == axis.name:
            outputs = list(fitter.predict_path(steps, test.table))
        else:
            if path:
                steps = [tried.steps[tried.best] for tried in map(search.inner.path, steps)]
            outputs = [fitter.predict(fitter.fit(step), test.table) for step in steps]
    except FAILURES as error:
        raise AutoMLError(
            f"{axis.model} failed on {len(fitter.train)} rows: {error!r}. Add rows.",
            remedy("To vary another model", along=None),
        ) from error
    return np.stack([space.task.residuals(test.y, output, test.info.weights) for output in outputs])


def _axes(space: Space, model: str) -> Iterator[Axis]:
    if path := space.path(model):
        yield Axis(model, path.name, path.values)
    for name, d in space.searched(model).items():
        if isinstance(d, FloatDistribution | IntDistribution) and not d.single():
            spaced = (np.geomspace if d.log else np.linspace)(d.low, d.high, 2 * VALUES - 1)
            if isinstance(d, FloatDistribution) and not d.step:
                values = [readable(value, d) for value in spaced.tolist()]
            else:
                step = d.step or 1
                values = [d.low + step * round((v - d.low) / step) for v in spaced.tolist()]
            distinct = tuple(dict.fromkeys(values))
            yield Axis(model, name, distinct if len(distinct) <= VALUES else distinct[::2])
