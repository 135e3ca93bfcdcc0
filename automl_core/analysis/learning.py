"""Learning curves: the run's own search, repeated on samples of each fold's training rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import AutoMLError
from automl_core.core.records import CurvePoint, Progress, quiet
from automl_core.core.settings import FEWEST_ROWS
from automl_core.core.table import Dataset
from automl_core.core.trials import HeldOut
from automl_core.job import Job
from automl_core.plugin.rows import Split
from automl_core.search.checks import FEWEST_GROUPS
from automl_core.search.nested import run_search
from automl_core.search.outer import FINAL, Fold, Outer, OuterSplits
from automl_core.search.plan import Plan
from automl_core.stats.compare import compare, difference
from automl_core.store.models import replace_curves
from automl_core.store.stored import StoredRun

WHOLE_SEARCH = "whole search"  # stands where a model's name would; no plugin can be so named
FOLDS = 5
SHARES = (1 / 8, 1 / 4, 1 / 2, 1.0)
MOST_REPEATS = 3

FoldAndShare = tuple[Fold, float]


@dataclass(frozen=True, eq=False)
class Measured:
    """One search on a share of one fold's training rows. The predictions are by model."""

    share: float
    rows: int
    held_out: dict[str, HeldOut]
    training: dict[str, HeldOut]


def add_learning_curves(run: StoredRun, job: Job, progress: Progress = quiet) -> list[CurvePoint]:
    """The run's new learning curves, which are stored in place of any earlier ones."""
    plan, steps = plan_learning(job.plan, job.dataset)
    results = job.map(partial(measure, plan, job.dataset), steps, progress)
    points = learning_points(plan, list(results))
    with run.writing() as connection:
        replace_curves(connection, run, points)
    return points


def with_curve_folds(plan: Plan, data: Dataset, steps: int) -> tuple[Plan, list[Fold]]:
    """The plan with new outer folds, so that a curve exists whatever the run's scheme was.

    They are repeated as often as the run's number of searches pays for, at `steps` for each fold.
    """
    repeats = int(np.clip(len(plan.folds) // (FOLDS * steps), 1, MOST_REPEATS))
    outer = Outer(None, repeats if data.info.order is None else 1, FOLDS)
    splits = OuterSplits.make(plan.space.splitter, outer, plan.space.rows(data), plan.settings.seed)
    plan = replace(plan, splitter=plan.space.splitter, splits=splits)
    return plan, [fold for fold in plan.folds if fold != FINAL]


def plan_learning(
    plan: Plan, data: Dataset, shares: Sequence[float] = SHARES
) -> tuple[Plan, list[FoldAndShare]]:
    """The plan for the curves, and their steps, the longest first."""
    plan, folds = with_curve_folds(plan, data, len(shares))
    kept = min(len(plan.splits[fold].train) for fold in folds) / len(data)
    units = plan.space.rows(data).unit_count
    usable = [
        share
        for share in sorted(shares, reverse=True)
        if round(share * kept * len(data)) >= FEWEST_ROWS
        and round(share * kept * units) >= FEWEST_GROUPS - 1
    ]
    if len(usable) < 2:
        raise AutoMLError(
            f"Too few rows or groups for a learning curve: half of a fold's training rows must "
            f"hold {FEWEST_ROWS} rows and {FEWEST_GROUPS - 1} groups. Add more."
        )
    return plan, [(fold, share) for share in usable for fold in folds]


def measure(plan: Plan, data: Dataset, step: FoldAndShare) -> Measured:
    fold, share = step
    train, held_out = training_sample(plan, data, step)
    # The search sees `train` alone. It then predicts the held-out rows and `train`.
    result = run_search(plan, data, fold, Split(train, np.concatenate([held_out, train])))
    assert result.choice.held_out is not None
    predictions = {WHOLE_SEARCH: result.choice.held_out, **result.families}

    def part(positions: Ints, numbers: Ints) -> dict[str, HeldOut]:
        return {name: _part(held, positions, numbers) for name, held in predictions.items()}

    new, fitted = np.split(np.arange(len(held_out) + len(train)), [len(held_out)])
    return Measured(share, len(train), part(new, held_out), part(fitted, train))


def training_sample(plan: Plan, data: Dataset, step: FoldAndShare) -> tuple[Ints, Ints]:
    """A share of a fold's training rows, in whole groups, and its held-out rows."""
    fold, share = step
    train, held_out = plan.splits[fold]
    rng = np.random.default_rng([plan.seed(fold), round(1 / share)])
    return train[plan.space.rows(data.take(train)).sample(share, rng)], held_out


def learning_points(plan: Plan, results: Sequence[Measured]) -> list[CurvePoint]:
    """The series "held_out" and "training" of each model that never failed, and paired intervals:

    - "difference", from the best family at the same size, best first;
    - "change", of the whole search from the size before.
    """
    scoring, metric = plan.space.scoring, plan.space.scoring.headline
    names = [WHOLE_SEARCH, *plan.space.contenders]
    names = [name for name in names if all(name in result.held_out for result in results)]
    by_share = defaultdict(list)
    for result in sorted(results, key=_order):
        by_share[result.share].append(result)

    def points(same: list[Measured], before: list[Measured] | None) -> Iterator[CurvePoint]:
        rows = round(float(np.mean([result.rows for result in same])))
        point = partial(CurvePoint, "learning", axis="rows", x=rows, metric=metric.name)
        folds = {name: [result.held_out[name] for result in same] for name in names}
        for name in names:
            estimate = metric.evaluate(scoring.predictions(folds[name]))
            fits = (scoring.predictions([result.training[name]]) for result in same)
            training = [value for fit in fits if (value := metric.value(fit)) is not None]
            assert estimate is not None  # every row is held out, and the target is not constant
            yield point(name, series="held_out", **vars(estimate))
            if training:
                yield point(name, series="training", value=float(np.mean(training)))
        whole = folds.pop(WHOLE_SEARCH)
        for standing in compare(dict(folds), metric, scoring):
            yield point(standing.model, series="difference", **vars(standing.difference))
        if before:
            earlier = [result.held_out[WHOLE_SEARCH] for result in before]
            if change := difference(whole, earlier, metric, scoring):
                yield point(WHOLE_SEARCH, series="change", **vars(change))

    sizes = list(by_share.values())
    return [p for pair in zip(sizes, [None, *sizes], strict=False) for p in points(*pair)]


def _order(result: Measured) -> tuple[float, int, int]:
    fold = result.held_out[WHOLE_SEARCH]
    return result.share, fold.repeat, fold.fold


def _part(held: HeldOut, positions: Ints, rows: Ints) -> HeldOut:
    probabilities = None if held.probabilities is None else held.probabilities[positions]
    info, predicted = held.info.take(positions), held.predicted[positions]
    return HeldOut(held.repeat, held.fold, rows, info, predicted, probabilities)
