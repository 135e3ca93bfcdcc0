"""The nested loop: a search in each outer fold, and the same search on all the rows."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from automl_core.arrays import Floats, Ints
from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError
from automl_core.records import HeldOut, SearchResult, Trial, Workers
from automl_core.search.planning.plan import FINAL, Fold, Plan
from automl_core.search.predictor import Member, Predictor
from automl_core.search.running.final import describe
from automl_core.search.running.parallel import map_unordered, single_threaded
from automl_core.search.tuning import choice
from automl_core.search.tuning.tune import Tuning, tune
from automl_core.stats.decision import choose_weights, decide, threshold
from automl_core.stats.panel import positive_class


def run_searches(
    plan: Plan, dataset: Dataset, workers: Workers, done: Collection[Fold] = ()
) -> Iterator[SearchResult]:
    """The searches that are not yet `done`, as they finish. The final one, the longest, leads."""
    folds = sorted((fold for fold in plan.folds if fold not in done), key=lambda f: f != FINAL)
    return map_unordered(partial(run_search, plan, dataset), folds, workers, plan.worker_versions)


def run_search(plan: Plan, dataset: Dataset, fold: Fold) -> SearchResult:
    start = perf_counter()
    with single_threaded() as notices:
        result = _search(plan, dataset, fold)
    return replace(result, notices=tuple(notices), seconds=perf_counter() - start)


def _search(plan: Plan, dataset: Dataset, fold: Fold) -> SearchResult:
    rows, held_out = plan.split(fold)
    tuning = tune(dataset.take(rows), plan.space, plan.settings, plan.seed(fold))
    winners = choice.winners(tuning, plan.space, plan.settings)
    try:
        members = {trial.number: tuning.bench.fit(trial.candidate) for trial in winners}
        predictor = Predictor(tuple(members.values()), dataset.classes, _decision(tuning, winners))
        result = SearchResult(
            *fold,
            rows=len(rows),
            trials=tuple(tuning.trials),
            winners=tuple(members),
            features=tuple(predictor.layout.features[predictor.features]),
            threshold=threshold(predictor.decision, positive_class(dataset.classes, plan.settings)),
            notices=(),
            seconds=0.0,
        )
        if fold == FINAL:
            return replace(result, final=describe(predictor, winners, tuning, plan))
        return _scored(result, tuning, members, dataset, held_out)
    except Exception as error:
        names = ", ".join(trial.candidate.model for trial in winners)
        raise AutoMLError(
            f"The winning model ({names}) passed its trials and then failed: {error!r}. Mend its "
            "plugin, or leave it out."
        ) from error


def _scored(
    result: SearchResult, tuning: Tuning, members: dict[int, Member], dataset: Dataset, rows: Ints
) -> SearchResult:
    """Adds the held-out predictions of the winners, and of each model's best trial."""
    test, bench = dataset.take(rows), tuning.bench

    def predictions(trials: list[Trial]) -> HeldOut:
        fitted = [members.get(trial.number) or bench.fit(trial.candidate) for trial in trials]
        output = np.mean([bench.predict(member, test.table) for member in fitted], axis=0)
        predicted = decide(output, _decision(tuning, trials))
        probabilities = output if test.classes else None
        repeat, fold = result.repeat or 0, result.fold or 0
        return HeldOut(repeat, fold, rows, test.y, predicted, probabilities, test.groups)

    held_out = predictions([tuning.trials[number] for number in result.winners])
    families = {}
    for trial in choice.champions(tuning):
        if trial.candidate.strategy is None:  # the baseline has a figure of its own
            continue
        try:
            families[trial.candidate.model] = predictions([trial])
        except Exception as error:
            warnings.warn(f"{trial.candidate.model} has no standing: {error!r}.", stacklevel=1)
    return replace(result, held_out=held_out, families=families)


def _decision(tuning: Tuning, trials: list[Trial]) -> Floats | None:
    return choose_weights(tuning.inner.metric, tuning.inner.data.y, choice.blended(tuning, trials))
