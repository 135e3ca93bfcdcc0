"""All learning happens here, on one set of training rows. Other rows come in without labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate
from automl_core.model.linear import linear_scores
from automl_core.model.predictor import Member
from automl_core.plugin import calls
from automl_core.plugin.calls import NO_FEATURES
from automl_core.plugin.contracts import Score, TrainingRows
from automl_core.plugin.encoding import Columns, Encoder
from automl_core.plugin.preprocessing import Preprocessor
from automl_core.search.space import Space

SHRINK = 0.6  # samples come in few sizes, so that models share them
FEWEST_SAMPLED_ROWS = 1200
CACHE_BYTES = 400 * 2**20


class Cache:
    """Once full it takes nothing new. Searches go round their folds, which defeats eviction."""

    def __init__(self) -> None:
        self._room, self._held = CACHE_BYTES, dict[Hashable, Floats]()

    def get(self, key: Hashable, compute: Callable[[], Floats]) -> Floats:
        if (value := self._held.get(key)) is None:
            value = compute()
            if (size := _bytes(value)) <= self._room:
                self._room -= size
                self._held[key] = value
        return value


def _bytes(X: Matrix) -> int:
    return int(X.data.nbytes + X.indices.nbytes if sp.issparse(X) else X.nbytes)


class Fitter:
    """Encodes, scores and selects once, however many candidates ask for the same thing."""

    def __init__(self, train: Dataset, space: Space, seed: int, cache: Cache) -> None:
        self.train, self._space, self._seed, self._cache = train, space, seed, cache
        asked = space.settings.stop_words, space.settings.keep, space.settings.spline
        self._encoder = lru_cache(lambda input: Encoder.fit(train.table, input, *asked))
        self._scores: dict[str, Score] = {}
        self._subsets: dict[tuple[str, str | None, int | None], Ints] = {}
        self._preprocessors: dict[tuple[object, ...], Preprocessor] = {}
        self._samples: dict[int, Fitter] = {}
        self._present, y = space.task.for_fitting(train.y)
        self._y = calls.read_only(y)
        weights = train.info.relative_weights
        self._weights = {} if weights is None else {"sample_weight": calls.read_only(weights)}

    def within(self, candidate: Candidate, affordable: float) -> Fitter:
        """The fitter of as many of these rows as the candidate can be fitted to at that cost."""
        rows = len(self.train)
        cost = partial(self._space.cost, candidate.model, k=candidate.k)
        while rows * SHRINK >= FEWEST_SAMPLED_ROWS and cost(rows) > affordable:
            rows = int(rows * SHRINK)
        if rows == len(self.train):
            return self
        if rows not in self._samples:
            sample = self._space.sample(self.train, rows, self._seed)
            self._samples[rows] = Fitter(sample, self._space, self._seed, self._cache)
        return self._samples[rows]

    def fit(self, candidate: Candidate, equation: bool = False) -> Member:
        """With `equation`, a linear model's coefficients are looked for too."""
        member = self._unfitted(candidate)
        if member.estimator is None:
            return member
        X = self._input(member, self.train.table)
        member.estimator.fit(X, self._y, **self._weights)
        if not equation:
            return member
        found = linear_scores(member.estimator, X, member.encoder.input, member.task, self._present)
        return replace(member, linear=found)

    def fit_to_all_features(self, candidate: Candidate, equation: bool) -> Member:
        """With no strategy or scorer."""
        self._subsets["", None, None] = np.arange(self.feature_count)
        return self.fit(replace(candidate, strategy=""), equation)

    def predict(self, member: Member, table: Table) -> Floats:
        """The member's output, from the table's cached matrix."""
        return member.output_for(self._matrix(table, member.encoder, member.columns))

    def predict_path(self, steps: list[Candidate], table: Table) -> Iterator[Floats]:
        """Predictions for candidates that differ only in the value of their model's path."""
        member, path = self._unfitted(steps[0]), self._space.models[steps[0].model].path
        estimator = member.estimator
        if len(steps) == 1 or path is None or not hasattr(estimator, "predict_path"):
            yield from (self.predict(self.fit(step), table) for step in steps)
            return
        values: Any = tuple(step.params[path.name] for step in steps)
        X, X_new = (self._input(member, rows) for rows in (self.train.table, table))
        yield from calls.predict_path(
            estimator, X, self._y, X_new, values, member.task, self._present, **self._weights
        )

    def selected(self, candidate: Candidate) -> Ints:
        """The features that a fit would be given, as positions in the layout's."""
        return self._encoder("values").features[self._subset(candidate)]

    @property
    def feature_count(self) -> int:
        return len(self._encoder("values").features)

    def _unfitted(self, candidate: Candidate) -> Member:
        """The candidate with all learned but its estimator. Rows of one class need none."""
        space, task, params = self._space, self._space.task, candidate.params
        model, one_class = space.models[candidate.model], len(self._present) == 1
        step = None if one_class else self._preprocessor(candidate)
        encoder = self._encoder(space.transformers[step.name].input if step else model.input)
        columns, estimator = encoder.columns_of(self._subset(candidate)), None
        if not one_class:
            given = step.encoder.columns if step else encoder.columns.take(columns)
            estimator = calls.new_estimator(model, task.name, params, given, self._seed)
        member = Member(model.name, params, task, encoder, columns, self._present, estimator)
        return replace(member, preprocessor=step) if step else member

    def _preprocessor(self, candidate: Candidate) -> Preprocessor | None:
        """None if it has no transformer, or if all the selected columns would go round that."""
        if candidate.transformer is None:
            return None
        record = self._space.transformers[candidate.transformer]
        encoder, input = self._encoder(record.input), self._space.models[candidate.model].input
        columns, params = encoder.columns_of(self._subset(candidate)), candidate.transformer_params
        if (given := encoder.columns.take(columns)).levels.all():
            return None
        key = (record.name, *params.items(), input, columns.tobytes())
        if key not in self._preprocessors:
            X, task = self._matrix(self.train.table, encoder, columns), self.train.task
            self._preprocessors[key] = Preprocessor.fit(
                record, params, X, self._y, given, task, input, self._seed, **self._weights
            )
        return self._preprocessors[key]

    def _input(self, member: Member, table: Table) -> Matrix:
        """What the member's estimator is given for these rows."""
        X = self._matrix(table, member.encoder, member.columns)
        return member.preprocessor.transform(X) if member.preprocessor else X

    def _matrix(self, table: Table, encoder: Encoder, columns: Ints | None = None) -> Matrix:
        if columns is not None and not len(columns):
            return np.empty((len(table), 0))
        whole = self._cache.get((encoder, table), lambda: calls.read_only(encoder.transform(table)))
        return whole if columns is None else calls.with_columns(whole, columns)

    def _subset(self, candidate: Candidate) -> Ints:
        """Positions among the features that these rows know."""
        if candidate.strategy is None:
            return NO_FEATURES
        key = (candidate.strategy, candidate.scorer, candidate.k)
        if key not in self._subsets:
            self._subsets[key] = self._select(*key)
        return self._subsets[key]

    def _select(self, strategy: str, scorer: str | None, k: int | None) -> Ints:
        """The strategy chooses among the free features, and the kept ones are always given."""
        layout, keep = self.train.table.layout, self._space.settings.keep
        kept = np.array([layout.columns.index(name) for name in keep], dtype=np.intp)
        free = np.delete(np.arange(self.feature_count), kept)
        if not len(free) or k == len(kept):
            return kept

        def score(candidates: Ints, given: Ints = NO_FEATURES) -> Floats:
            if scorer is None:
                return np.zeros(len(candidates))
            candidates, given = np.asarray(candidates, np.intp), np.asarray(given, np.intp)
            if len(kept):
                candidates, given = free[candidates], np.concatenate([kept, free[given]])
            return self._score(scorer)(candidates, given)

        size = len(free) if k is None else min(k - len(kept), len(free))
        chosen = calls.subset_of_size(self._space.strategies[strategy], score, len(free), size)
        return np.concatenate([kept, free[chosen]])

    def _score(self, name: str) -> Score:
        if name not in self._scores:
            scorer, train, groups = self._space.scorers[name], self.train, self.train.info.groups
            encoder = self._encoder(scorer.input)
            rows = TrainingRows(
                X=self._matrix(train.table, encoder),
                y=calls.read_only(train.y.copy()),
                classes=train.classes,
                groups=None if groups is None else calls.read_only(groups.copy()),
                columns=Columns(encoder.columns.names.copy(), encoder.columns.levels.copy()),
                options=self._space.options(name),
                folds=partial(self._space.folds, train, self._seed),
                weights=self._weights.get("sample_weight"),
            )
            self._scores[name] = calls.feature_scores(scorer, rows, encoder)
        return self._scores[name]
