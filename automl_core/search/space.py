"""What a run's searches share: its settings and plugins, and their starts, sizes and costs."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
from optuna.distributions import BaseDistribution

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params, Value
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import NO_PREPROCESSING, Candidate
from automl_core.plugin import calls, contracts
from automl_core.plugin.contracts import Model, Shape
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
class Space:
    settings: Settings
    shape: Shape
    scoring: Scoring
    sampler: contracts.Sampler
    splitter: contracts.Splitter  # of the inner folds, and of a scorer that cross-validates
    models: Mapping[str, Model]
    transformers: Mapping[str, contracts.Transformer]
    scorers: Mapping[str, contracts.FeatureScorer]
    strategies: Mapping[str, contracts.SearchStrategy]
    linear: frozenset[str] = frozenset()  # the models that have an equation

    @property
    def task(self) -> Task:
        return self.scoring.task

    @cached_property
    def learners(self) -> dict[str, contracts.Learner]:
        """The records that have parameters."""
        return {**self.models, **self.transformers, **self.scorers}

    @cached_property
    def contenders(self) -> list[str]:
        """The models other than the baseline."""
        return [name for name, model in self.models.items() if not model.baseline]

    @property
    def prespecified(self) -> bool:
        """Whether the user fixed the model in advance, so that the rows choose nothing."""
        alone = len(self.contenders) == 1 and not self.transformers
        return alone and self.models[self.contenders[0]].prespecified

    @property
    def preprocess(self) -> tuple[str, ...]:
        """The transformers' names, after "none" if a trial may go without."""
        if self.settings.preprocess and NO_PREPROCESSING not in self.settings.preprocess:
            return tuple(self.transformers)
        return (NO_PREPROCESSING, *self.transformers)

    @cached_property
    def unscored(self) -> list[str]:
        """The strategies that take no scorer and no size."""
        return [name for name, strategy in self.strategies.items() if strategy.scorer == "none"]

    @cached_property
    def selections(self) -> list[tuple[str, str]]:
        """Each (strategy, scorer) that can choose features."""
        return [
            (strategy.name, scorer.name)
            for strategy in self.strategies.values()
            for scorer in self.scorers.values()
            if strategy.accepts(scorer)
        ]

    def without(self, names: Collection[str]) -> Space:
        """The space less these models, transformers, scorers and strategies."""
        return replace(
            self,
            models={n: each for n, each in self.models.items() if n not in names},
            transformers={n: each for n, each in self.transformers.items() if n not in names},
            scorers={n: each for n, each in self.scorers.items() if n not in names},
            strategies={n: each for n, each in self.strategies.items() if n not in names},
        )

    def weighted(self, data: Dataset) -> Dataset:
        """The rows at any given prevalence. A search counts only its training rows for that."""
        if (share := self.settings.prevalence) is None:
            return data
        return replace(data, info=data.info.at_prevalence(self.task.positive, share))

    def rows(self, data: Dataset) -> Rows:
        return rows_of(data, self.task)

    def sample(self, data: Dataset, most: int, seed: int) -> Dataset:
        if len(data) <= most:
            return data
        rows, share = self.rows(data), most / len(data)
        if data.info.groups is not None:
            share = max(share, FEWEST_SAMPLED_GROUPS / rows.unit_count)
        return data.take(rows.sample(share, np.random.default_rng(seed)))

    def folds(self, data: Dataset, seed: int) -> list[Split]:
        rows, rng = self.rows(data), np.random.default_rng(seed)
        if not (found := list(calls.splits(self.splitter, rows, self.settings.inner, rng))):
            raise AutoMLError(f"{len(data)} rows cannot be split into inner folds. Add rows.")
        return found

    @cached_property
    def starts(self) -> list[Candidate]:
        """Every model's first, then any second, and so on. They have no features yet."""
        by_model = map(self._starts_of, self.contenders)
        return [start for same in zip_longest(*by_model) for start in same if start]

    def start(self, model: str) -> Candidate:
        """A model's first start, with no features and no transformer yet."""
        return self._starts_of(model)[0]

    def options(self, name: str) -> dict[str, Value]:
        """A plugin's values that are not searched."""
        return {**self.learners[name].options, **self.settings.params.get(name, {})}

    def searched(self, name: str) -> dict[str, BaseDistribution]:
        """A model's or transformer's free parameters, other than a path's."""
        record, fixed = self.models.get(name) or self.transformers[name], self.settings.params
        return {key: d for key, d in record.space.items() if key not in fixed.get(name, {})}

    def params(self, name: str, chosen: Params) -> Params:
        """All of a plugin's parameters. A searched one that is not chosen is at its middle."""
        searched = self.searched(name).items()
        return self.options(name) | {key: chosen.get(key, middle(d)) for key, d in searched}

    def path(self, model: str) -> contracts.ParameterPath | None:
        """The parameter to sweep, unless the user fixed it."""
        path, fixed = self.models[model].path, self.settings.params.get(model, {})
        return path if path and path.name not in fixed else None

    def steps(self, candidate: Candidate) -> list[Candidate]:
        """The candidate at each value of its path."""
        if not (path := self.path(candidate.model)):
            return [candidate]
        return [replace(candidate, params={**candidate.params, path.name: x}) for x in path.values]

    def preprocessed(self, candidate: Candidate, name: str, chosen: Params) -> Candidate:
        """The candidate with one of `preprocess`."""
        if name == NO_PREPROCESSING:
            return candidate
        return replace(candidate, transformer=name, transformer_params=self.params(name, chosen))

    def has_equation(self, candidate: Candidate) -> bool:
        return candidate.model in self.linear and candidate.transformer is None

    def cost(self, model: str, rows: int, k: int | None = None) -> float:
        """Milliseconds for one fit with its path, to this many rows and features."""
        share = min((k or math.inf) / max(self.shape.features, 1), 1)
        shape = replace(
            self.shape,
            rows=rows,
            numeric=math.ceil(self.shape.numeric * share),
            categorical=math.ceil(self.shape.categorical * share),
            sparse=math.ceil(self.shape.sparse * share),
            cells=math.ceil(self.shape.cells * share * rows / self.shape.rows),
        )
        declared = self.models[model].cost
        return max(declared(shape) if declared else work(shape) / 1000, 0.01)

    def sizes(self, strategy: str, features: int) -> list[int]:
        """The values of k, which counts the kept features too."""
        kept, limit = len(self.settings.keep), self.settings.max_features
        free = max(features, 1) - kept  # a text column may have no term in these rows
        allowed = free if limit is None else limit - kept
        most = min(free, allowed, self.strategies[strategy].max_size or free)
        sizes = [size for size in SIZES if size < most]
        if not (sizes and most == free and self.unscored):  # else that one gives every feature
            sizes.append(most)
        return [kept + size for size in sizes]

    def _starts_of(self, model: str) -> list[Candidate]:
        starts = self.models[model].starts_for(self.shape)
        return [Candidate(model, self.params(model, start)) for start in starts]


def work(shape: Shape) -> float:
    """Rows × columns × classes."""
    outputs = shape.classes if shape.classes > 2 else 1
    return float(np.clip(shape.cells, NARROWEST * shape.rows, WIDEST * shape.rows)) * outputs


def rows_of(data: Dataset, task: Task) -> Rows:
    return Rows(len(data), task.strata(data.y), data.info.groups, data.info.order)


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
