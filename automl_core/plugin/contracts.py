"""The records that plugins register, and what the engine hands to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, get_args

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params, TaskName, Value
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.plugin.encoding import ONE_HOT, Columns, Input
from automl_core.plugin.ranges import spanning
from automl_core.plugin.rows import Rows
from automl_core.stats.metrics import Metric


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A table's size and kinds of column, which is all that a default may depend on.

    Attributes
    ----------
    task : {"classification", "regression", "survival"}
    rows, classes : int
        There are 0 classes in the other two tasks.
    numeric, categorical, sparse : int
        The features of each kind. A text's terms count as sparse.
    cells : int
        The numbers that a standardised matrix stores.
    negative, ordered, weighted : bool
        Whether any value is below zero, and whether the rows have an order in time, or weights.
    amounts : bool
        Whether the target is a number that is never negative.
    """

    task: TaskName
    rows: int
    classes: int
    numeric: int
    categorical: int
    sparse: int
    cells: int
    negative: bool
    ordered: bool = False
    weighted: bool = False
    amounts: bool = False

    @property
    def features(self) -> int:
        return self.numeric + self.categorical + self.sparse


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingRows:
    """What a scorer may learn from. The arrays are read-only.

    Attributes
    ----------
    X : array or CSR array of shape (rows, columns)
        In the scorer's `input`.
    y : array of shape (rows,)
        Positions in `classes`, a regression's values, or the fields `event` and `time`.
    classes : tuple of str
        The labels, of which these rows may lack some. Empty for the other tasks.
    groups, weights : array of shape (rows,) or None
        Weights are positive, with a mean of 1.
    columns : Columns
    options : dict
        The record's options, with any that the user has set.
    folds : callable
        `folds()` gives (train, test) positions within these rows, with groups kept whole.
    """

    X: Matrix
    y: Targets
    classes: tuple[str, ...]
    groups: Ints | None
    columns: Columns
    options: Params
    folds: Callable[[], Sequence[tuple[Ints, Ints]]]
    weights: Floats | None = None


class Score(Protocol):
    """A function that scores features.

    Parameters
    ----------
    candidates, given : arrays of positions
        A conditional scorer says what each candidate adds to the *other* features in `given`, so
        `score(subset, given=subset)` says what each member is worth to the rest.

    Returns
    -------
    array of shape (candidates,)
        Higher is better.
    """

    def __call__(self, candidates: Ints, given: Ints = ...) -> Floats: ...


@dataclass(frozen=True)
class ParameterPath:
    """A parameter whose values one trial tries in turn, until they stop helping.

    Parameters
    ----------
    name : str
    values : tuple of numbers
        Positive, from the simplest model to the most flexible.
    """

    name: str
    values: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What every record but a metric has. `Model` describes the fields."""

    kind: ClassVar[str]
    functions: ClassVar[tuple[str, ...]] = ()  # the fields that must be callable

    name: str
    summary: str = ""
    default: bool | Callable[[Shape], bool] = True
    prose: str = ""

    def __post_init__(self) -> None:
        named = isinstance(self.name, str) and re.fullmatch(r"[A-Za-z][\w-]*", self.name)
        self._require(named, "a name of letters, digits, '_' and '-'")
        for name in self.functions:
            self._require(callable(getattr(self, name)), f"a callable `{name}`")

    def is_default(self, shape: Shape) -> bool:
        return self.default(shape) if callable(self.default) else self.default

    def unsuitable(self, shape: Shape) -> str | None:
        """Why this cannot run on such a table, if it cannot."""
        return None

    def _require(self, holds: object, what: str) -> None:
        if not holds:
            raise AutoMLError(f"The {self.kind} {self.name!r} needs {what}.")


@dataclass(frozen=True, kw_only=True)
class Learner(Plugin):
    """What the records that are shown training rows have."""

    tasks: tuple[TaskName, ...] = ("classification",)
    input: Input = "standardised"
    sparse: bool = False
    weighted: bool = False
    options: Params = field(default_factory=dict)
    validate: Callable[[Params, tuple[str, ...], tuple[str, ...]], None] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        tasks, inputs = get_args(TaskName), get_args(Input)
        self._require(self.tasks and set(self.tasks) <= set(tasks), f"a tuple of tasks in {tasks}")
        self._require(self.input in inputs, f"an input in {inputs}")
        self._require_plain(self.options.values())

    @property
    def ranges(self) -> Mapping[str, BaseDistribution]:
        """Of each parameter that is searched."""
        return {}

    def _require_plain(self, values: Iterable[object]) -> None:
        """Parameters are stored as JSON, and typed on a command line."""
        for value in values:
            plain = isinstance(value, Value)
            self._require(plain, f"a Python number, string, truth value or None, not {value!r}")

    def unsuitable(self, shape: Shape) -> str | None:
        if shape.task not in self.tasks:
            return f"it does {' and '.join(self.tasks)}, and this is {shape.task}"
        if shape.sparse and not self.sparse:
            return "it takes no text or sparse columns"
        if shape.weighted and not self.weighted:
            return "it takes no weights"
        if shape.negative and self.input == "counts":
            return "it needs counts, and this table has negative values"
        return None


@dataclass(frozen=True, kw_only=True)
class Buildable(Learner):
    """What models and transformers share: they are built from parameters, fitted and stored."""

    build: Callable[[Params], Any] | Mapping[TaskName, Callable[[Params], Any]]
    space: Mapping[str, BaseDistribution] = field(default_factory=dict)
    keeps_rows: bool = True
    missing_cells: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        built = all(callable(self.builder(task)) for task in self.tasks)
        self._require(built, "a callable `build` for each of its tasks")
        spread = all(isinstance(value, BaseDistribution) for value in self.space.values())
        self._require(spread, "Optuna distributions in its `space`")
        for distribution in self.space.values():
            self._require_plain(getattr(distribution, "choices", ()))

    @property
    def ranges(self) -> Mapping[str, BaseDistribution]:
        return self.space

    def builder(self, task: TaskName) -> Any:
        return self.build.get(task) if isinstance(self.build, Mapping) else self.build


@dataclass(frozen=True, kw_only=True)
class Model(Buildable):
    """A family of estimators.

    Parameters
    ----------
    name, summary, prose : str
        Its name, a line for the list of plugins, and its name in a methods section.
    build : callable, or a dict from task to callable
        `build(params)` returns a new estimator with `fit(X, y)`, and `predict_proba(X)`,
        `predict(X)` for regression or `predict_risk(X, times)` for survival.
    space : dict
        An Optuna distribution for each searched parameter.
    options : dict
        Parameters that are not searched, with their defaults.
    path : ParameterPath, optional
    starts : list of dicts, or a function from a `Shape` to one
        Values to try first. A model with none is given extra trials.
    tasks : tuple of {"classification", "regression", "survival"}
    input : {"standardised", "values", "bins", "counts", "splines"}
    sparse : bool
        Whether it takes a CSR array, as a table with text gives.
    weighted : bool
        Whether `fit` and `predict_path` take `sample_weight`, which is passed only if the run has
        weights. They are positive, with a mean of 1.
    default : bool, or a function from a `Shape` to one
        Whether it is searched when the user names no model.
    validate : callable, optional
        `validate(options, columns, classes)` may raise `AutoMLError` before any work. `options`
        also holds any searched parameter that the user has fixed.
    cost : callable, optional
        `cost(shape)` gives about the milliseconds of one fit with its path.
    complexity : int
        From 0. It breaks ties under `select="simplest"`.
    keeps_rows : bool
        Whether its stored form may hold training rows, as a kernel's does.
    missing_cells : str
        What becomes of them, to follow "Missing values were".
    baseline : bool
        Whether it uses no features, and joins every search.
    prespecified : bool
        Whether it is a linear model with no penalty. It is given every feature. Searched alone,
        it is the run's model, and its coefficients get intervals.
    amounts : bool
        Whether it needs a target that is never negative, as a log link does.

    Notes
    -----
    The estimator may also have any of these:

    - `predict_path(X, y, X_new, values)` yields the predictions for each value of `path`;
    - `contributions(X)` gives a (classes,) intercept and (rows, columns, classes) terms, whose
      sum over any subset of the columns is the log posterior of a model fitted to that subset;
    - `dump()` gives a JSON object, and `load(document)` restores it on a new estimator;
    - `set_columns(columns)` is told what the matrix holds, before fitting;
    - `coef_` holds a linear model's coefficients;
    - `ceiling_` says that a regression predicts the exponential of its score, up to this value;
    - `likelihood(X, y)` gives a `Likelihood`. A prespecified model must have it.
    """

    kind = "model"

    path: ParameterPath | None = None
    starts: Sequence[Params] | Callable[[Shape], Sequence[Params]] = ()
    cost: Callable[[Shape], float] | None = None
    complexity: int = 5
    baseline: bool = False
    prespecified: bool = False
    amounts: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.path:
            self._require_plain(self.path.values)
            self._require(self.path.values and min(self.path.values) > 0, "positive path values")
            self._require(self.path.name not in self.space, "its path's name left out of `space`")
        self._require(self.cost is None or callable(self.cost), "a function as its `cost`")
        for start in () if callable(self.starts) else self.starts:
            known = isinstance(start, Mapping) and set(start) <= set(self.space)
            self._require(known, "`starts` that are dicts of parameters in its `space`")
            self._require_plain(start.values())

    @property
    def ranges(self) -> Mapping[str, BaseDistribution]:
        path = {self.path.name: spanning(self.path.values)} if self.path else {}
        return {**self.space, **path}

    def unsuitable(self, shape: Shape) -> str | None:
        coefficients = shape.cells // shape.rows * max(shape.classes - 1, 1)
        if self.prespecified and not shape.sparse and 2 * coefficients > shape.rows:
            return f"{shape.rows:,} rows are too few for {coefficients:,} unpenalised coefficients"
        if self.amounts and not shape.amounts:
            return "it needs a target that is a number, and never negative"
        return super().unsuitable(shape)

    def starts_for(self, shape: Shape) -> Sequence[Params]:
        return (self.starts(shape) if callable(self.starts) else self.starts) or [{}]


@dataclass(frozen=True, kw_only=True)
class Transformer(Buildable):
    """Preprocessing that learns. It is fitted in every fold, after selection and before the model.

    Parameters
    ----------
    build : callable, or a dict from task to callable
        `build(params)` returns a new object with `fit(X, y)` and `transform(X)`. Like a model's
        estimator, it may have `dump`, `load` and `set_columns`.
    input : {"standardised", "values", "counts"}
        The matrix that it is given. Under "values", categorical columns go round it. Its output
        is then put in the model's `input`.
    subsets : bool
        Whether it works on any number of columns. If not, a search selects no features by default.
    name, summary, prose, space, options, tasks, sparse, weighted, default, validate
        As for `Model`, but it does every task by default.
    keeps_rows, missing_cells
        As for `Model`.
    """

    kind = "transformer"

    tasks: tuple[TaskName, ...] = get_args(TaskName)
    subsets: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(self.input != "bins", "an input other than 'bins'")
        self._require(self.name != NO_PREPROCESSING, "another name")

    def unsuitable(self, shape: Shape) -> str | None:
        if self.input == "values" and shape.categorical == shape.features:
            return "it needs a column that is not categorical"
        return super().unsuitable(shape)


@dataclass(frozen=True, kw_only=True)
class FeatureScorer(Learner):
    """A way of scoring features, for a strategy to choose by.

    Parameters
    ----------
    prepare : callable
        `prepare(rows)` takes `TrainingRows` and returns a `Score` of the columns of `rows.X`. A
        feature with several columns gets the best of their scores.
    conditional : bool
        Whether `given` changes its scores.
    name, summary, prose, options, tasks, input, sparse, weighted, default, validate
        As for `Model`.
    """

    kind, functions = "scorer", ("prepare",)

    prepare: Callable[[TrainingRows], Score]
    conditional: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        one_column_each = self.input not in ONE_HOT
        self._require(one_column_each or not self.conditional, "the input 'values' or 'bins'")


@dataclass(frozen=True, kw_only=True)
class SearchStrategy(Plugin):
    """A way of choosing a subset of the features from their scores.

    Parameters
    ----------
    search : callable
        `search(score, n_features, max_size)` yields at most one subset of each size, in any order.
    scorer : {"any", "conditional", "none"}
        The kind that it needs. With "none", it yields one subset.
    max_size : int, optional
        The largest subset that it should be asked for.
    name, summary, prose, default
        As for `Model`.
    """

    kind, functions = "strategy", ("search",)

    search: Callable[[Score, int, int], Iterable[Sequence[int] | Ints]]
    scorer: Literal["any", "conditional", "none"] = "any"
    max_size: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        kinds = ("any", "conditional", "none")
        self._require(self.scorer in kinds, f"a `scorer` in {kinds}")
        self._require(self.max_size is None or self.max_size > 0, "a positive `max_size`")

    def accepts(self, scorer: FeatureScorer) -> bool:
        return self.scorer == "any" or (self.scorer == "conditional" and scorer.conditional)


@dataclass(frozen=True, kw_only=True)
class Splitter(Plugin):
    """A way of splitting rows into folds.

    Parameters
    ----------
    split : callable
        `split(rows, size, rng)` takes `Rows`, and yields the (train, held_out) positions of one
        repeat's folds.
    size : int or float, optional
        Its usual number of folds or share of rows, if it takes one.
    default : bool, or a function from a `Shape` to one
        Whether a scheme with no name means this.
    name, summary, prose
        As for `Model`.
    """

    kind, functions = "splitter", ("split",)

    split: Callable[[Rows, Any, np.random.Generator], Iterable[tuple[Ints, Ints]]]
    size: int | float | None = None
    default: bool | Callable[[Shape], bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(self.size is None or self.fits(self.size), "a `size` like 5 or 0.3")

    @property
    def makes_folds(self) -> bool:
        """Whether its size is a number of folds. It then makes the inner folds too."""
        return isinstance(self.size, int)

    def fits(self, size: float) -> bool:
        if self.makes_folds:
            return isinstance(size, int) and size >= 2
        return self.size is not None and 0 < size < 1


@dataclass(frozen=True, kw_only=True)
class Sampler(Plugin):
    """An Optuna sampler, which proposes a search's trials.

    Parameters
    ----------
    build : callable
        `build(seed)` returns a new `optuna.samplers.BaseSampler` that draws from that seed.
    default : bool, or a function from a `Shape` to one
        The first default one is used.
    name, summary, prose
        As for `Model`.
    """

    kind, functions = "sampler", ("build",)

    build: Callable[[int], BaseSampler]
    default: bool | Callable[[Shape], bool] = False


Record: TypeAlias = (
    Model | Transformer | FeatureScorer | SearchStrategy | Sampler | Metric | Splitter
)
