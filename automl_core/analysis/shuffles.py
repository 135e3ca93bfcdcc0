"""The whole run again on shuffled labels: what score, and which features, chance alone gives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.outcome import MetricInfo, Permutation
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Workers
from automl_core.core.table import Dataset
from automl_core.core.trials import Choice, held_out_of
from automl_core.search.nested import run_search
from automl_core.search.outer import FINAL, Outer, OuterSplits
from automl_core.search.plan import Plan
from automl_core.workers.tasks import map_unordered


def run_permutations(
    plan: Plan, dataset: Dataset, numbers: Iterable[int], workers: Workers
) -> Iterator[Permutation]:
    """Each number gives its own shuffle, whichever others are run."""
    work = partial(_permutation, plan, dataset)
    return map_unordered(work, list(numbers), workers, plan.worker_versions)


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


def _permutation(plan: Plan, dataset: Dataset, number: int) -> Permutation:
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
