"""The records that plugins register, and what the engine hands to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, get_args

import numpy as np
from optuna.distributions import BaseDistribution

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params, TaskName, Value
from automl_core.plugin.encoding import ONE_HOT, Columns, Input
from automl_core.plugin.rows import Rows
from automl_core.stats.metrics import Metric


@dataclass(frozen=True, kw_only=True)
class Shape:
    """All that a default may depend on: a table's size and kinds of column."""

    task: TaskName
    rows: int
    classes: int  # 0 for regression
    numeric: int
    categorical: int
    sparse: int  # sparse columns and terms
    cells: int  # the numbers that a standardised matrix stores
    negative: bool  # whether any value is below zero
    ordered: bool = False  # whether the rows have an order in time

    @property
    def features(self) -> int:
        return self.numeric + self.categorical + self.sparse


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingRows:
    """What a scorer may learn from. The arrays are read-only."""

    X: Matrix  # (rows, columns) in the scorer's `input`
    y: Targets  # (rows,) positions in `classes`, or a regression's values
    classes: tuple[str, ...]  # empty for regression; these rows may lack some
    groups: Ints | None
    columns: Columns
    options: Params
    folds: Callable[[], Sequence[tuple[Ints, Ints]]]  # (train, test) rows; groups stay whole


class Score(Protocol):
    def __call__(self, candidates: Ints, given: Ints = ...) -> Floats:
        """One score for each candidate; higher is better.

        A conditional scorer says what each candidate adds to the *other* features in `given`, so
        `score(subset, given=subset)` says what each member is worth to the rest.
        """


@dataclass(frozen=True)
class ParameterPath:
    """A parameter that the estimator's `predict_path` sweeps in one call."""

    name: str
    values: tuple[float, ...]  # positive, from the simplest model to the most flexible


@dataclass(frozen=True, kw_only=True)
class _Record:
    kind: ClassVar[str]

    name: str
    summary: str = ""
    default: bool | Callable[[Shape], bool] = True  # searched when the user names none of its kind
    prose: str = ""  # how a methods section names it, such as "ridge regression"

    def __post_init__(self) -> None:
        named = isinstance(self.name, str) and re.fullmatch(r"[A-Za-z][\w-]*", self.name)
        self._require(named, "a name of letters, digits, '_' and '-'")

    def is_default(self, shape: Shape) -> bool:
        return self.default(shape) if callable(self.default) else self.default

    def unsuitable(self, shape: Shape) -> str | None:
        """Why this cannot run on such a table, if it cannot."""
        return None

    def _require(self, holds: object, what: str) -> None:
        if not holds:
            raise AutoMLError(f"The {self.kind} {self.name!r} needs {what}.")


@dataclass(frozen=True, kw_only=True)
class _Learner(_Record):
    tasks: tuple[TaskName, ...] = ("classification",)
    input: Input = "standardised"
    sparse: bool = False  # whether it takes a CSR matrix
    options: Params = field(default_factory=dict)  # defaults that are not searched; users may set
    # Called before any work with the options, the columns' names and the classes. It may raise.
    validate: Callable[[Params, tuple[str, ...], tuple[str, ...]], None] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        tasks, inputs = get_args(TaskName), get_args(Input)
        self._require(self.tasks and set(self.tasks) <= set(tasks), f"a tuple of tasks in {tasks}")
        self._require(self.input in inputs, f"an input in {inputs}")
        self._require_plain(self.options.values())

    def _require_plain(self, values: Iterable[object]) -> None:
        """Parameters are stored as JSON, and typed after --param."""
        for value in values:
            plain = isinstance(value, Value)
            self._require(plain, f"a Python number, string, truth value or None, not {value!r}")

    def unsuitable(self, shape: Shape) -> str | None:
        if shape.task not in self.tasks:
            return f"it does {' and '.join(self.tasks)}, and this is {shape.task}"
        if shape.sparse and not self.sparse:
            return "it takes no text or sparse columns"
        if shape.negative and self.input == "counts":
            return "it needs counts, and this table has negative values"
        return None


@dataclass(frozen=True, kw_only=True)
class Model(_Learner):
    """A family of estimators.

    `build(params)` gives a new estimator with `fit(X, y)`, and `predict_proba(X)` or, for
    regression, `predict(X)`. It may also have any of these abilities:

    - `predict_path(X, y, X_new, values)` yields the predictions for each value of `path`;
    - `contributions(X)` gives a (classes,) intercept and (rows, columns, classes) terms, whose
      sum over any subset of the columns is the log posterior of a model fitted to that subset;
    - `dump()` gives a JSON object, and `load(document)` restores it on a new estimator;
    - `set_columns(columns)` is told what the matrix holds, before fitting;
    - `coef_` holds a linear model's coefficients.
    """

    kind = "model"

    build: Callable[[Params], Any] | Mapping[TaskName, Callable[[Params], Any]]  # or one per task
    space: Mapping[str, BaseDistribution] = field(default_factory=dict)
    path: ParameterPath | None = None
    # Values to try first, or a function that gives them. A model with none is tuned at length.
    starts: Sequence[Params] | Callable[[Shape], Sequence[Params]] = ()
    cost: Callable[[Shape], float] | None = None  # about the milliseconds of one fit with its path
    complexity: int = 5  # from 0; breaks ties under `select="simplest"`
    keeps_rows: bool = True  # whether its stored form may hold training rows, as a kernel's does
    missing_cells: str = ""  # what becomes of them, to follow "Missing values were"
    baseline: bool = False  # uses no features, and joins every search

    def __post_init__(self) -> None:
        super().__post_init__()
        built = all(callable(self.builder(task)) for task in self.tasks)
        self._require(built, "a callable `build` for each of its tasks")
        spread = all(isinstance(value, BaseDistribution) for value in self.space.values())
        self._require(spread, "Optuna distributions in its `space`")
        for distribution in self.space.values():
            self._require_plain(getattr(distribution, "choices", ()))
        if self.path:
            self._require_plain(self.path.values)
            self._require(self.path.values and min(self.path.values) > 0, "positive path values")
            self._require(self.path.name not in self.space, "its path's name left out of `space`")
        self._require(self.cost is None or callable(self.cost), "a function as its `cost`")
        for start in () if callable(self.starts) else self.starts:
            known = isinstance(start, Mapping) and set(start) <= set(self.space)
            self._require(known, "`starts` that are dicts of parameters in its `space`")
            self._require_plain(start.values())

    def starts_for(self, shape: Shape) -> Sequence[Params]:
        return (self.starts(shape) if callable(self.starts) else self.starts) or [{}]

    def builder(self, task: TaskName) -> Any:
        return self.build.get(task) if isinstance(self.build, Mapping) else self.build


@dataclass(frozen=True, kw_only=True)
class FeatureScorer(_Learner):
    """`prepare(rows)` gives a function that scores the columns of `rows.X`.

    Where a categorical feature has several columns, it gets the best of their scores.
    """

    kind = "scorer"

    prepare: Callable[[TrainingRows], Score]
    conditional: bool = False  # whether `given` changes its scores

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(callable(self.prepare), "a callable `prepare`")
        one_column_each = self.input not in ONE_HOT
        self._require(one_column_each or not self.conditional, "the input 'values' or 'bins'")


@dataclass(frozen=True, kw_only=True)
class SearchStrategy(_Record):
    """`search(score, n_features, max_size)` yields one subset per size, in any order."""

    kind = "strategy"

    search: Callable[[Score, int, int], Iterable[Sequence[int] | Ints]]
    scorer: Literal["any", "conditional", "none"] = "any"  # with "none", it yields one subset
    max_size: int | None = None  # the largest subset that it should be asked for

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(callable(self.search), "a callable `search`")
        kinds = ("any", "conditional", "none")
        self._require(self.scorer in kinds, f"a `scorer` in {kinds}")
        self._require(self.max_size is None or self.max_size > 0, "a positive `max_size`")

    def accepts(self, scorer: FeatureScorer) -> bool:
        return self.scorer == "any" or (self.scorer == "conditional" and scorer.conditional)


@dataclass(frozen=True, kw_only=True)
class Splitter(_Record):
    """`split(rows, size, rng)` yields the (train, held_out) positions of one repeat's folds."""

    kind = "splitter"

    split: Callable[[Rows, Any, np.random.Generator], Iterable[tuple[Ints, Ints]]]
    size: int | float | None = None  # its usual number of folds or share of rows, if it takes one
    default: bool | Callable[[Shape], bool] = False  # whether a plain `--outer 5x10` means this

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(callable(self.split), "a callable `split`")
        self._require(self.size is None or self.fits(self.size), "a `size` like 5 or 0.3")

    @property
    def makes_folds(self) -> bool:
        """Whether its size is a number of folds. It then makes the inner folds too."""
        return isinstance(self.size, int)

    def fits(self, size: float) -> bool:
        if self.makes_folds:
            return isinstance(size, int) and size >= 2
        return self.size is not None and 0 < size < 1


Record: TypeAlias = Model | FeatureScorer | SearchStrategy | Metric | Splitter
