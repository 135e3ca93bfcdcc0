"""The nested loop: a search in each outer fold, and the same search on all the rows."""

import math
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter

import numpy as np
from joblib import effective_n_jobs

from automl_core.core.arrays import Ints
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Workers
from automl_core.core.table import Dataset
from automl_core.core.trials import Choice, HeldOut, SearchResult, Shuffled, Trial
from automl_core.model.predictor import Predictor
from automl_core.plugin.calls import FAILURES, cause, or_warn
from automl_core.plugin.rows import Split
from automl_core.search.choice import choose, choose_simple, mean_of, trials_by_size
from automl_core.search.final import describe
from automl_core.search.importance import BLOCKS, shuffle_features
from automl_core.search.outer import FINAL, Fold
from automl_core.search.plan import Plan
from automl_core.search.study import tune
from automl_core.search.threads import single_threaded
from automl_core.search.trials import Search
from automl_core.workers.tasks import map_unordered


def run_searches(
    plan: Plan, dataset: Dataset, workers: Workers, done: Collection[Fold] = ()
) -> Iterator[SearchResult]:
    """The searches that are not yet `done`, as they finish. The final one, the longest, leads.

    Cores that outnumber the searches work on inner folds.
    """
    folds = sorted((fold for fold in plan.folds if fold not in done), key=lambda f: f != FINAL)
    cores = 1 if workers.cluster else effective_n_jobs(workers.jobs)
    threads = math.ceil(cores / max(len(folds), 1))
    work = partial(run_search, plan, dataset, threads=threads, measure_features=True)
    return map_unordered(work, folds, workers, plan.worker_versions)


def run_search(
    plan: Plan,
    dataset: Dataset,
    fold: Fold,
    split: Split | None = None,
    threads: int = 1,
    measure_features: bool = False,
) -> SearchResult:
    """One search with its predictions, by default on the plan's split for this fold.

    `measure_features` adds their importance and the scores by their number.
    """
    start, split = perf_counter(), split or plan.splits[fold]
    with single_threaded() as problems:
        search = plan.search(dataset if fold == FINAL else dataset.take(split.train), fold, threads)
        study = tune(search)
        test = plan.space.weighted(dataset).take(split.held_out)
        finishing = _Finishing(plan, search, fold, split.held_out, test, measure_features)
        chosen, simple = finishing.chosen(), finishing.simple()
        families = {} if fold == FINAL else finishing.families()
        trials = tuple(search.trials)
        sizes = finishing.sizes() if measure_features and fold[0] == 1 else {}
    return SearchResult(
        *fold,
        rows=len(search.train),
        trials=trials,
        choice=chosen,
        simple=simple,
        problems=tuple(problems),
        seconds=perf_counter() - start,
        unused_rows=_ranges(np.delete(np.arange(len(dataset)), np.concatenate(split)) + 1),
        families=families,
        sizes=sizes,
        study=study,
    )


@dataclass(frozen=True, eq=False)
class _Finishing:
    """Refits what a search chose, and predicts the rows that it held out."""

    plan: Plan
    search: Search
    fold: Fold
    rows: Ints
    test: Dataset
    measure_features: bool

    def chosen(self) -> Choice:
        """The search's model. A trial that fails its refit gives way to the next best."""
        search = self.search
        table = search.train.table if self.fold == FINAL else self.test.table
        while True:
            choice = choose(search)
            try:
                for trial in choice.trials:
                    search.output(trial, table)
            except FAILURES as error:
                del search.losses[trial.number]
                winner = f"The winning model ({trial.candidate.model})"
                failure = f"{winner} passed its trials and then failed: {cause(error)}"
                if not search.with_features():
                    raise AutoMLError(f"{failure} Mend its plugin, or leave it out.") from error
                warnings.warn(f"{failure} The runner-up took its place.", stacklevel=1)
            else:
                return self._describe(choice, with_curves=self.plan.stored)

    def simple(self) -> Choice | None:
        with or_warn("The simple model failed"):
            if choice := choose_simple(self.search):
                return self._describe(choice, with_curves=False)
        return None

    def families(self) -> dict[str, HeldOut]:
        """The predictions of each model's best trial, but for the baseline's."""
        families = {}
        for trial in self.search.best_of_each_model():
            if trial.candidate.strategy:
                with or_warn(f"{trial.candidate.model} is left off the leaderboard"):
                    families[trial.candidate.model] = self._alone(trial)
        return families

    def sizes(self) -> dict[int, HeldOut]:
        """The predictions at each number of features. It adds trials, so it comes last."""
        sizes = {}
        with or_warn("Some numbers of features were not scored"):
            for k, trial in trials_by_size(self.search):
                sizes[k] = self._alone(trial)
        return sizes

    def _alone(self, trial: Trial) -> HeldOut:
        """In single precision: with many classes, these are most of what a run stores."""
        choice = mean_of(trial)
        found = self._held_out(self.search.predictor(choice), choice)
        if found.probabilities is None:
            return found
        return replace(found, probabilities=found.probabilities.astype(np.float32).astype(float))

    def _shuffled(self, predictor: Predictor) -> Shuffled | None:
        search, blocks = self.search, math.ceil(BLOCKS / len(self.plan.splits.held_out))
        with or_warn("The features' importance is missing"):
            return shuffle_features(predictor, search.train, self.test, blocks, search.seed)
        return None

    def _describe(self, choice: Choice, with_curves: bool) -> Choice:
        predictor = self.search.predictor(choice)
        chosen = replace(
            choice,
            features=tuple(predictor.layout.features[predictor.features]),
            threshold=predictor.threshold,
        )
        if self.fold != FINAL:
            shuffled = self._shuffled(predictor) if self.measure_features else None
            return replace(chosen, held_out=self._held_out(predictor, choice), shuffled=shuffled)
        return describe(chosen, predictor, self.search, with_curves)

    def _held_out(self, predictor: Predictor, choice: Choice) -> HeldOut:
        (repeat, fold), test = self.fold, self.test
        answers = predictor.answer([self.search.output(t, test.table) for t in choice.trials])
        return HeldOut(repeat or 0, fold or 0, self.rows, test.info, *answers)


def _ranges(numbers: Ints) -> tuple[tuple[int, int], ...]:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return tuple((int(run[0]), int(run[-1])) for run in runs if len(run))
