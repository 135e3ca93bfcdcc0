"""Python's objects for an estimator's arguments, as the records that a plugin would register."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from inspect import signature
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from automl_core.core.arrays import Ints, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import TaskName
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.estimators.arguments import as_list
from automl_core.plugin import Metric, Rows, Sampler, Splitter, Transformer
from automl_core.plugin.registry import Registry
from automl_core.search.outer import MOST_SEARCHES


def register_objects(registry: Registry, preprocess: Any, sampler: Any) -> dict[str, Any]:
    """The values of these two in `Settings`. Any that is not a name joins the registry."""
    steps = as_list(preprocess) if isinstance(preprocess, list | tuple | None) else [preprocess]
    names: list[str] = []
    for given in steps:
        if not isinstance(given, str | None):
            record = given if isinstance(given, Transformer) else transformer_from(given)
            name = f"{record.name}_{len(names) + 1}" if record.name in names else record.name
            registry.override(replace(record, name=name))
            given = name
        names.append(given or NO_PREPROCESSING)
    if not isinstance(sampler, str | None):
        if not callable(sampler):
            raise AutoMLError(
                "Each search needs a new sampler with a seed of its own. Give a name, or a "
                "function such as `lambda seed: TPESampler(seed=seed)`.",
                option="sampler",
            )
        registry.override(
            Sampler(name="custom", prose="a sampler given by the user", build=sampler)
        )
        sampler = "custom"
    return {"preprocess": tuple(names), "sampler": sampler}


def transformer_from(given: Any) -> Transformer:
    """The record of a scikit-learn transformer, which gets numbers as given and terms as counts.

    Missing cells are filled with their column's mean, unless it says that it takes them.
    """
    first = given[0] if isinstance(given, Pipeline) else given
    methods = ("fit", "transform", "get_params")
    if isinstance(given, type) or not all(hasattr(given, method) for method in methods):
        raise AutoMLError(
            f"{given!r} is neither a name nor a scikit-learn transformer, such as PCA(5).",
            option="preprocess",
        )
    if isinstance(first, ColumnTransformer):
        raise AutoMLError(
            "A ColumnTransformer picks columns by name or position, and would be given neither "
            "yours. Categories and text are encoded already: give the step for the numbers alone.",
            option="preprocess",
        )
    takes_missing = hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.allow_nan
    imputer = [] if takes_missing else [SimpleImputer(keep_empty_features=True)]
    pipeline = make_pipeline(*imputer, given)
    return Transformer(
        name=type(given).__name__.lstrip("_"),
        build=lambda params: clone(pipeline),
        input="values",
        sparse=True,
        subsets=False,
        default=False,
    )


def metric_from(loss: Callable[..., float], task: TaskName, labels: Targets | None) -> Metric:
    """`labels` are the user's own for each class code."""

    def score(actual: Targets, predicted: Targets, **weights: Any) -> float:
        if labels is not None:
            actual, predicted = labels[actual], labels[predicted]
        return loss(actual, predicted, **weights)

    name, weighted = name_of_loss(loss), "sample_weight" in signature(loss).parameters
    return Metric(name=name, label=name, score=score, tasks=(task,), weighted=weighted)


def name_of_loss(loss: Callable[[Any, Any], float]) -> str:
    return getattr(loss, "__name__", type(loss).__name__)


def splitter_from(outer: Any, X: Any, y: Any, groups: Any, used: Ints) -> tuple[Splitter, bool]:
    """The record of a scikit-learn splitter or its pairs, and whether all its splits run forward.

    `used` holds the positions in X of the rows that the engine gets.
    """
    splits = hasattr(outer, "split")
    try:
        found = outer.split(X, y, groups) if splits else outer
        pairs = [(np.asarray(a), np.asarray(b)) for a, b in islice(found, MOST_SEARCHES + 1)]
        forward = len(pairs) > 1 and all(train.max() < test.min() for train, test in pairs)
    except (TypeError, ValueError) as error:
        raise AutoMLError(f"outer={outer!r} cannot split these rows: {error}") from error
    if len(used) < len(y):
        pairs = [
            (np.flatnonzero(np.isin(used, a)), np.flatnonzero(np.isin(used, b))) for a, b in pairs
        ]
    name = type(outer).__name__.lstrip("_") if splits else "given"
    return Splitter(name=name, split=lambda rows, size, rng: pairs), forward


def keeping_units_whole(splitter: Splitter) -> Splitter:
    """The user's splitter cannot know of groups that the data showed. So each of its splits
    trains without the other rows of the groups that it holds out.
    """

    def split(rows: Rows, size: Any, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
        for train, held_out in splitter.split(rows, size, rng):
            if rows.groups is not None:
                train = train[~np.isin(rows.groups[train], rows.groups[held_out])]
            yield train, held_out

    return replace(splitter, split=split)
