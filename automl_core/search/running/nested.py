"""The nested loop: a search in each outer fold, and the same search on all the rows."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from automl_core.arrays import Ints
from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError
from automl_core.plugin.calls import FAILURES
from automl_core.plugin.rows import Split
from automl_core.records import HeldOut, SearchResult, Workers
from automl_core.search.planning.outer import FINAL, Fold
from automl_core.search.planning.plan import Plan
from automl_core.search.predictor import Predictor
from automl_core.search.running.final import describe
from automl_core.search.running.parallel import map_unordered, single_threaded
from automl_core.search.tuning.choice import Blend, choose
from automl_core.search.tuning.search import Search, tune


def run_searches(
    plan: Plan, dataset: Dataset, workers: Workers, done: Collection[Fold] = ()
) -> Iterator[SearchResult]:
    """The searches that are not yet `done`, as they finish. The final one, the longest, leads."""
    folds = sorted((fold for fold in plan.folds if fold not in done), key=lambda f: f != FINAL)
    return map_unordered(partial(run_search, plan, dataset), folds, workers, plan.worker_versions)


def run_search(
    plan: Plan, dataset: Dataset, fold: Fold, split: Split | None = None
) -> SearchResult:
    """By default, on the plan's split for this fold."""
    start = perf_counter()
    with single_threaded() as notices:
        result = _search(plan, dataset, fold, split or plan.splits[fold])
    return replace(result, notices=tuple(notices), seconds=perf_counter() - start)


def _search(plan: Plan, dataset: Dataset, fold: Fold, split: Split) -> SearchResult:
    search = tune(dataset.take(split.train), plan.space, plan.settings, plan.seed(fold))
    blend = choose(search, plan.space, plan.settings)
    try:
        predictor = blend.refit(search)
        result = SearchResult(
            *fold,
            rows=len(split.train),
            trials=tuple(search.trials),
            winners=tuple(trial.number for trial in blend.trials),
            features=tuple(predictor.layout.features[predictor.features]),
            threshold=predictor.decision.threshold(predictor.task.positive),
            notices=(),
            seconds=0.0,
            unused_rows=_ranges(np.delete(np.arange(len(dataset)), np.concatenate(split)) + 1),
        )
        if fold == FINAL:
            return replace(result, final=describe(predictor, blend, search, plan))
        return _scored(result, search, predictor, dataset, split.held_out)
    except FAILURES as error:
        names = ", ".join(trial.candidate.model for trial in blend.trials)
        raise AutoMLError(
            f"The winning model ({names}) passed its trials and then failed: {error!r}. Mend its "
            "plugin, or leave it out."
        ) from error


def _scored(
    result: SearchResult, search: Search, predictor: Predictor, dataset: Dataset, rows: Ints
) -> SearchResult:
    """Adds the held-out predictions of the chosen model, and of each model's best trial."""
    test = dataset.take(rows)

    def held_out(own: Predictor) -> HeldOut:
        answers = own.answer([search.fitter.predict(member, test.table) for member in own.members])
        return HeldOut(result.repeat or 0, result.fold or 0, rows, test.y, *answers, test.groups)

    families = {}
    for trial in search.best_of_each_model():
        if trial.candidate.strategy is None:  # the baseline has a figure of its own
            continue
        try:
            families[trial.candidate.model] = held_out(Blend.mean_of(trial).refit(search))
        except FAILURES as error:
            message = f"{trial.candidate.model} is left off the leaderboard: {error!r}."
            warnings.warn(message, stacklevel=1)
    return replace(result, held_out=held_out(predictor), families=families)


def _ranges(numbers: Ints) -> tuple[tuple[int, int], ...]:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return tuple((int(run[0]), int(run[-1])) for run in runs if len(run))
