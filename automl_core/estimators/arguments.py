"""Python's objects for `metric=` and `outer=`, as the records that a plugin would register."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import TaskName
from automl_core.core.table import Dataset
from automl_core.plugin import Metric, Splitter
from automl_core.search.planning.outer import MOST_SEARCHES


def metric_from(
    loss: Callable[[Any, Any], float], task: TaskName, labels: Targets | None
) -> Metric:
    """`labels` are the user's own for each class code."""

    def score(actual: Targets, predicted: Targets) -> float:
        return (
            loss(actual, predicted) if labels is None else loss(labels[actual], labels[predicted])
        )

    name = getattr(loss, "__name__", type(loss).__name__)
    return Metric(name=name, label=name, score=score, tasks=(task,))


def splitter_from(
    outer: Any, X: Any, y: Targets, groups: Any, data: Dataset
) -> tuple[Splitter, Dataset]:
    """From a scikit-learn splitter, or its (train, test) pairs.

    Splits that all run forward through the rows show that those are in order of time. The dataset
    then says so, and the inner folds run forward too.
    """
    splits = hasattr(outer, "split")
    try:
        found = outer.split(X, y, groups) if splits else outer
        pairs = [(np.asarray(a), np.asarray(b)) for a, b in islice(found, MOST_SEARCHES + 1)]
        forward = len(pairs) > 1 and all(train.max() < test.min() for train, test in pairs)
    except (TypeError, ValueError) as error:
        raise AutoMLError(f"outer={outer!r} cannot split these rows: {error}") from error
    if forward and data.info.order is None:
        data = data.having(order=np.arange(len(data), dtype=float))
    name = type(outer).__name__.lstrip("_") if splits else "given"
    return Splitter(name=name, split=lambda rows, size, rng: pairs), data
