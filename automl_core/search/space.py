"""The plugins that a run searches, checked against the table and each other before any work."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError, unknown
from automl_core.plugin import calls
from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    Record,
    SearchStrategy,
    Shape,
    Splitter,
)
from automl_core.plugin.registry import Registry
from automl_core.plugin.rows import Rows, Split
from automl_core.records import Params, Value
from automl_core.settings import Settings
from automl_core.stats.metrics import Metric
from automl_core.stats.scoring import Scoring
from automl_core.tasks import Task

# A coarse grid on purpose: on wide data a fine one fits the inner folds, and does worse outside.
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, *(m * 10**e for e in range(2, 6) for m in (1, 2, 5)))

R = TypeVar("R", Model, FeatureScorer, SearchStrategy, Splitter)


@dataclass(frozen=True)
class Selection:
    """A way of choosing features."""

    strategy: str
    scorer: str | None


@dataclass(frozen=True)
class Space:
    models: Mapping[str, Model]
    scorers: Mapping[str, FeatureScorer]
    strategies: Mapping[str, SearchStrategy]
    fixed: Mapping[str, Params]
    scoring: Scoring
    splitter: Splitter  # of the inner folds, and of a scorer's own

    @classmethod
    def choose(cls, settings: Settings, shape: Shape, task: Task, registry: Registry) -> Space:
        scoring = Scoring.choose(task, settings, registry.of_kind(Metric))
        splitter = next(iter(_pick(Splitter, (), shape, registry).values()))
        models = _pick(Model, settings.models, shape, registry)
        baselines = {n: m for n, m in registry.models.items() if m.baseline}
        models = {n: m for n, m in baselines.items() if not m.unsuitable(shape)} | models
        scorers = _pick(FeatureScorer, settings.scorers, shape, registry)
        strategies = _pick(SearchStrategy, settings.strategies, shape, registry)
        space = cls(models, scorers, strategies, {}, scoring, splitter)
        used = {name for s in space.selections for name in (s.strategy, s.scorer)}
        for name in settings.strategies:
            if name not in used:
                able = [n for n, s in registry.scorers.items() if strategies[name].accepts(s)]
                raise AutoMLError(
                    f"The strategy {name!r} cannot work with {', '.join(scorers) or 'no scorer'}: "
                    f"it needs a {strategies[name].scorer} scorer. Add --scorer with one of: "
                    f"{', '.join(able)}."
                )
        for name in settings.scorers:
            if name not in used:
                raise AutoMLError(
                    f"The scorer {name!r} is of no use to {', '.join(strategies)}. Leave it out, "
                    "or add a --strategy that can use it."
                )
        scorers = {name: scorer for name, scorer in scorers.items() if name in used}
        strategies = {name: strategy for name, strategy in strategies.items() if name in used}
        fixed = {n: _checked(n, p, {**models, **scorers}) for n, p in settings.params.items()}
        return cls(models, scorers, strategies, fixed, scoring, splitter)

    @property
    def task(self) -> Task:
        return self.scoring.task

    @property
    def records(self) -> list[Record]:
        kinds = (self.models, self.scorers, self.strategies, self.scoring.metrics)
        return [record for kind in kinds for record in kind.values()]

    def rows(self, data: Dataset) -> Rows:
        return Rows(len(data), self.task.strata(data.y), data.groups, data.order)

    def folds(self, data: Dataset, wanted: int, seed: int) -> list[Split]:
        rng = np.random.default_rng(seed)
        if not (found := list(calls.splits(self.splitter, self.rows(data), wanted, rng))):
            raise AutoMLError(f"{len(data)} rows cannot be split into inner folds. Add rows.")
        return found

    @cached_property
    def selections(self) -> tuple[Selection, ...]:
        pairs: list[Selection] = []
        for name, strategy in self.strategies.items():
            if strategy.scorer == "none":
                pairs.append(Selection(name, None))
            pairs += [Selection(name, n) for n, s in self.scorers.items() if strategy.accepts(s)]
        return tuple(pairs)

    @cached_property
    def contenders(self) -> list[str]:
        """The models other than the baseline, simplest first."""
        names = [name for name, model in self.models.items() if not model.baseline]
        return sorted(names, key=lambda name: self.models[name].complexity)

    def sizes(self, strategy: str, features: int, kept: int) -> tuple[int, ...]:
        """The values of k, which counts the kept features too."""
        free = max(features, 1) - kept  # a text column may have no term in these rows
        most = min(free, self.strategies[strategy].max_size or free)
        sizes = [size for size in SIZES if size < most]
        taken_whole = most == free and any(s.scorer is None for s in self.selections)
        return tuple(kept + size for size in (sizes if sizes and taken_whole else [*sizes, most]))

    def options(self, name: str) -> dict[str, Value]:
        """A model's or scorer's values that are not searched."""
        record = self.models[name] if name in self.models else self.scorers[name]
        return {**record.options, **self.fixed.get(name, {})}

    def searched(self, model: str) -> dict[str, BaseDistribution]:
        """A model's free parameters, other than its path's."""
        fixed = self.fixed.get(model, {})
        return {name: d for name, d in self.models[model].space.items() if name not in fixed}

    def path(self, model: str) -> tuple[str, tuple[float, ...]] | None:
        """The name and values of the parameter to sweep, unless the user fixed it."""
        path = self.models[model].path
        free = path and path.name not in self.fixed.get(model, {})
        return (path.name, path.values) if path and free else None


def shape_of(data: Dataset) -> Shape:
    table, layout = data.table, data.table.layout
    stored = np.empty(0) if table.sparse is None else table.sparse.data
    indicators = sum(map(len, layout.categorical.values()))
    return Shape(
        task=data.task,
        rows=len(data),
        classes=len(data.classes),
        numeric=len(layout.numeric),
        categorical=len(layout.categorical),
        sparse=0 if table.sparse is None else table.sparse.shape[1],
        cells=len(data) * (len(layout.numeric) + indicators) + len(stored),
        negative=bool((table.dense < 0).any() or (stored < 0).any()),
        ordered=data.order is not None,
    )


def middle(distribution: BaseDistribution) -> Value:
    """The value that a parameter opens with: its range's middle, or its first choice."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[0]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = distribution.low, distribution.high
    value = math.sqrt(low * high) if distribution.log else (low + high) / 2
    if isinstance(distribution, FloatDistribution) and not distribution.step:
        return readable(value, distribution)
    step = distribution.step or 1
    return low + step * round((value - low) / step)


def readable(value: float, distribution: FloatDistribution) -> float:
    """Two significant digits of the range, so that near-equal proposals are one trial."""
    if distribution.step or distribution.single():
        return value
    scale = value if distribution.log else distribution.high - distribution.low
    rounded = round(value, 1 - math.floor(math.log10(scale)))
    return min(max(rounded, distribution.low), distribution.high)


def _pick(kind: type[R], names: Sequence[str], shape: Shape, registry: Registry) -> dict[str, R]:
    """In the registry's order, so that the order of the flags changes nothing."""
    for name in names:
        if reason := registry.find(kind, name).unsuitable(shape):
            raise AutoMLError(
                f"The {kind.kind} {name!r} does not suit this table: {reason}. Leave it out; "
                "`automl plugins` lists the others."
            )
    return {
        name: record
        for name, record in registry.of_kind(kind).items()
        if (name in names if names else not record.unsuitable(shape) and record.is_default(shape))
    }


def _checked(name: str, params: Params, records: Mapping[str, Model | FeatureScorer]) -> Params:
    if name not in records:
        raise AutoMLError(
            f"--param names {name!r}, which is not a model or scorer of this search. Add it with "
            f"--model or --scorer, or choose from: {', '.join(records)}."
        )
    record = records[name]
    space = dict(record.space) if isinstance(record, Model) else {}
    path = record.path.name if isinstance(record, Model) and record.path else None
    known = [*record.options, *space, *filter(None, [path])]
    for key, value in params.items():
        if key not in known:
            raise unknown(f"parameter of {name} named", key, known)
        choices = getattr(space.get(key), "choices", None)
        if not isinstance(value, Value) or (choices and value not in choices):
            allowed = f"one of {choices}" if choices else "one number, string or truth value"
            raise AutoMLError(f"--param {name}.{key} must be {allowed}, not {value!r}.")
        number = isinstance(value, int | float) and math.isfinite(value)
        if key == path and not (number and float(value or 0) > 0):
            raise AutoMLError(f"--param {name}.{key} must be a positive number, not {value!r}.")
        if isinstance(space.get(key), FloatDistribution | IntDistribution) and not number:
            raise AutoMLError(f"--param {name}.{key} must be a number, not {value!r}.")
    return dict(params)
