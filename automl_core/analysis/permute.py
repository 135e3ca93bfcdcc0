"""The whole run again on shuffled labels: what score, and which features, chance alone gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.outcome import MetricInfo, Permutation
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Progress, Workers, quiet
from automl_core.core.table import Dataset
from automl_core.core.trials import Choice, held_out_of
from automl_core.job import RunRows, check_versions, job_of_run
from automl_core.plugin.registry import Registry
from automl_core.search.nested import run_search
from automl_core.search.outer import FINAL, Outer, OuterSplits
from automl_core.search.plan import Plan
from automl_core.store.features import load_permutations, save_permutation
from automl_core.store.stored import StoredRun


@dataclass(frozen=True)
class PermutationTest:
    run: int
    metric: MetricInfo
    observed: float
    shuffled: tuple[float, ...]
    p_value: float

    def document(self) -> Document:
        """What `permute --json` prints."""
        return vars(self) | {"metric": self.metric.name}


def permute_run(
    run: StoredRun,
    shuffles: int,
    registry: Registry,
    workers: Workers,
    progress: Progress = quiet,
    data: RunRows = None,
) -> PermutationTest:
    """The test on shuffles 1 to `shuffles`. Each is stored as it ends, and never repeated."""
    if run.metric is None or run.estimate is None:
        raise AutoMLError(f"Run {run.id} has no estimate to test. Search with outer folds.")
    numbers = range(1, shuffles + 1)
    with run.claimed():
        scores = {p.number: p.score for p in run.read(load_permutations) if p.number in numbers}
        if missing := [number for number in numbers if number not in scores]:
            job = job_of_run(run, registry, workers, data)
            check_versions(job, run)
            work = partial(run_permutation, job.plan, job.dataset)
            for permutation in job.map(work, missing, progress, done=len(scores)):
                with run.writing() as connection:
                    save_permutation(connection, run, permutation)
                scores[permutation.number] = permutation.score
    observed, shuffled = run.estimate.value, tuple(scores[number] for number in numbers)
    p = p_value(observed, shuffled, run.metric)
    return PermutationTest(run.id, run.metric, observed, shuffled, p)


def p_value(observed: float, shuffled: Sequence[float], metric: MetricInfo) -> float:
    """The share of scores at least as good as the observed one, which counts among them."""
    as_good = sum(metric.sign * (score - observed) <= 1e-12 * abs(observed) for score in shuffled)
    return (as_good + 1) / (len(shuffled) + 1)


def shuffled_labels(data: Dataset, rng: np.random.Generator) -> Dataset:
    """The rows with labels that have no tie to the features. A weight goes with its label."""
    donors = data.info.take(_donors(data, rng))
    return data.having(y=donors.y, weights=donors.weights)


def _donors(data: Dataset, rng: np.random.Generator) -> Ints:
    """(rows,) whose label each row gets, with the ties within groups intact.

    Where each group has one label, the groups exchange labels. Otherwise groups of one size
    exchange their sets of labels, and each set is shuffled within its group.
    """
    if data.info.groups is None:
        return rng.permutation(len(data))
    _, first, codes, sizes = np.unique(
        data.info.groups, return_index=True, return_inverse=True, return_counts=True
    )
    if np.array_equal(data.y, data.y[first][codes]):
        return np.asarray(rng.permutation(first)[codes])
    slots = np.lexsort([codes, sizes[codes]])
    donors = np.lexsort([rng.random(len(data)), rng.permutation(len(sizes))[codes], sizes[codes]])
    return donors[np.argsort(slots)]


def run_permutation(plan: Plan, dataset: Dataset, number: int) -> Permutation:
    """Each number gives its own shuffle, whichever others are run."""
    settings = plan.settings
    rng = np.random.default_rng([settings.seed, 0, 0, number + 1])
    dataset = shuffled_labels(dataset, rng)
    outer, rows = Outer.parse(settings.outer), plan.space.rows(dataset)
    plan = replace(plan, splits=OuterSplits.make(plan.splitter, outer, rows, settings.seed))
    results = [run_search(plan, dataset, fold) for fold in plan.folds if fold != FINAL]
    predictions = plan.space.scoring.predictions(held_out_of(r.choice for r in results))
    metric = plan.space.scoring.headline
    if (score := metric.value(predictions)) is None:
        raise AutoMLError(f"The held-out rows are too few to define {metric}. Use more folds.")
    chosen, simple = [r.choice for r in results], [r.simple for r in results]
    return Permutation(number, score, _frequencies(chosen), _frequencies(simple))


def _frequencies(models: Sequence[Choice | None]) -> dict[str, float]:
    counts = Counter(feature for model in models if model for feature in model.features)
    return {feature: count / len(models) for feature, count in counts.items()}
