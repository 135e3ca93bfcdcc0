"""The plugins that a run searches, and what follows from them: starts, sizes, costs and folds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
)

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params, Value
from automl_core.core.table import Dataset
from automl_core.core.trials import NO_PREPROCESSING, Candidate
from automl_core.plugin import calls
from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    Record,
    Sampler,
    SearchStrategy,
    Shape,
    Splitter,
    Transformer,
)
from automl_core.plugin.ranges import middle
from automl_core.plugin.rows import Rows, Split
from automl_core.stats.scoring import Scoring
from automl_core.tasks import Task

# A coarse grid on purpose: on wide data a fine one fits the inner folds, and does worse outside.
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, *(m * 10**e for e in range(2, 6) for m in (1, 2, 5)))

NARROWEST = 200  # a basis expansion makes even a narrow table about this wide
WIDEST = 2000  # beyond this, columns are screened, or solved for in the space of the rows
FEWEST_SAMPLED_GROUPS = 20


@dataclass(frozen=True)
class Selection:
    """A way of choosing features."""

    strategy: str
    scorer: str | None


@dataclass(frozen=True)
class Space:
    models: Mapping[str, Model]
    transformers: Mapping[str, Transformer]
    preprocess: tuple[str, ...]  # their names, after "none" if a trial may go without
    scorers: Mapping[str, FeatureScorer]
    strategies: Mapping[str, SearchStrategy]
    fixed: Mapping[str, Params]
    sampler: Sampler
    scoring: Scoring
    splitter: Splitter  # of the inner folds, and of a scorer that cross-validates
    shape: Shape
    linear: frozenset[str] = frozenset()  # the models that have an equation
    max_features: int | None = None
    prevalence: float | None = None

    @property
    def task(self) -> Task:
        return self.scoring.task

    @property
    def records(self) -> list[Record]:
        kinds = (self.learners, self.strategies, self.scoring.metrics)
        return [self.sampler, *(record for kind in kinds for record in kind.values())]

    @cached_property
    def learners(self) -> dict[str, Model | Transformer | FeatureScorer]:
        """The records that have parameters."""
        return {**self.models, **self.transformers, **self.scorers}

    def weighted(self, data: Dataset) -> Dataset:
        """The rows at any given prevalence. A search counts only its training rows for that."""
        if self.prevalence is None:
            return data
        return replace(data, info=data.info.at_prevalence(self.task.positive, self.prevalence))

    def rows(self, data: Dataset) -> Rows:
        return Rows(len(data), self.task.strata(data.y), data.info.groups, data.info.order)

    def sample(self, data: Dataset, most: int, seed: int) -> Dataset:
        if len(data) <= most:
            return data
        rows, share = self.rows(data), most / len(data)
        if data.info.groups is not None:
            share = max(share, FEWEST_SAMPLED_GROUPS / rows.unit_count)
        return data.take(rows.sample(share, np.random.default_rng(seed)))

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
        """The models other than the baseline."""
        return [name for name, model in self.models.items() if not model.baseline]

    @property
    def prespecified(self) -> bool:
        """Whether the user fixed the model in advance, so that the rows choose nothing."""
        alone = len(self.contenders) == 1 and not self.transformers
        return alone and self.models[self.contenders[0]].prespecified

    @cached_property
    def starts(self) -> list[Candidate]:
        """Every model's first, then any second, and so on. They have no features yet."""
        by_model = [
            [self.start(name, at) for at in range(len(self.models[name].starts_for(self.shape)))]
            for name in self.contenders
        ]
        return [start for same in zip_longest(*by_model) for start in same if start]

    def start(self, model: str, at: int = 0) -> Candidate:
        """One of a model's starts, with no features and no transformer yet."""
        return Candidate(model, self.params(model, self.models[model].starts_for(self.shape)[at]))

    def params(self, name: str, chosen: Params) -> Params:
        """All of a plugin's parameters. A searched one that is not chosen is at its middle."""
        searched = self.searched(name).items()
        return self.options(name) | {key: chosen.get(key, middle(d)) for key, d in searched}

    def preprocessed(self, candidate: Candidate, name: str, chosen: Params) -> Candidate:
        """The candidate with one of `preprocess`."""
        if name == NO_PREPROCESSING:
            return candidate
        return replace(candidate, transformer=name, transformer_params=self.params(name, chosen))

    def has_equation(self, candidate: Candidate) -> bool:
        return candidate.model in self.linear and candidate.transformer is None

    def cost(self, model: str, rows: int, k: int | None = None) -> float:
        """Milliseconds for one fit with its path, to this many rows and features."""
        shape, share = self.shape, min((k or math.inf) / max(self.shape.features, 1), 1)
        kinds = ("numeric", "categorical", "sparse")
        counts: dict[str, Any] = {kind: math.ceil(getattr(shape, kind) * share) for kind in kinds}
        cells = math.ceil(shape.cells * share * rows / shape.rows)
        shape = replace(shape, rows=rows, cells=cells, **counts)
        return max((self.models[model].cost or _usual_cost)(shape), 0.01)

    def sizes(self, strategy: str, features: int, kept: int) -> tuple[int, ...]:
        """The values of k, which counts the kept features too."""
        free = max(features, 1) - kept  # a text column may have no term in these rows
        allowed = free if self.max_features is None else self.max_features - kept
        most = min(free, allowed, self.strategies[strategy].max_size or free)
        sizes = [size for size in SIZES if size < most]
        taken_whole = most == free and any(s.scorer is None for s in self.selections)
        return tuple(kept + size for size in (sizes if sizes and taken_whole else [*sizes, most]))

    def options(self, name: str) -> dict[str, Value]:
        """A plugin's values that are not searched."""
        return {**self.learners[name].options, **self.fixed.get(name, {})}

    def searched(self, name: str) -> dict[str, BaseDistribution]:
        """A model's or transformer's free parameters, other than a path's."""
        record = self.models.get(name) or self.transformers[name]
        return {key: d for key, d in record.space.items() if key not in self.fixed.get(name, {})}

    def path(self, model: str) -> tuple[str, tuple[float, ...]] | None:
        """The name and values of the parameter to sweep, unless the user fixed it."""
        path = self.models[model].path
        free = path and path.name not in self.fixed.get(model, {})
        return (path.name, path.values) if path and free else None

    def steps(self, candidate: Candidate) -> list[Candidate]:
        """The candidate at each value of its path."""
        if not (path := self.path(candidate.model)):
            return [candidate]
        name, values = path
        return [replace(candidate, params={**candidate.params, name: value}) for value in values]


def work(shape: Shape) -> float:
    """Rows × columns × classes."""
    outputs = shape.classes if shape.classes > 2 else 1
    return float(np.clip(shape.cells, NARROWEST * shape.rows, WIDEST * shape.rows)) * outputs


def _usual_cost(shape: Shape) -> float:
    return work(shape) / 1000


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
        ordered=data.info.order is not None,
        weighted=data.info.weights is not None,
        amounts=data.task == "regression" and bool(data.y.min() >= 0),
    )
