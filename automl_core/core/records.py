"""Plain records that pass between the engine, the store and the reports.

This module imports nothing heavy, so commands that only read the database start quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from automl_core.core.arrays import Floats, Ints, Targets

TaskName: TypeAlias = Literal["classification", "regression", "survival"]
Verdict: TypeAlias = Literal["beats_baseline", "not_shown"]
Origin: TypeAlias = Literal["baseline", "start", "sampler", "path"]
Value: TypeAlias = bool | int | float | str | None
Params: TypeAlias = Mapping[str, Value]

Document: TypeAlias = dict[str, Any]
"""A JSON object with no NaN or infinity in it."""

Levels: TypeAlias = Mapping[str, Sequence[str]]
"""By column, each row's level, such as its site."""

Progress: TypeAlias = Callable[[int, int], None]
"""Called with (done, total). If it raises, the work stops, and what is done stays stored."""

PERIOD = "held-out period"
"""The column of subgroups that holds a time-ordered run's outer folds."""


@dataclass(frozen=True)
class Workers:
    """Where searches run. It never changes a result."""

    jobs: int = 1  # -1 for every core
    cluster: str | None = None  # the address of a Dask scheduler


@dataclass(frozen=True)
class Notice:
    """A warning that is stored with a run."""

    code: str
    message: str


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    """How to read and print a metric. A run stores it, so that showing the run needs no plugin."""

    name: str
    summary: str = ""  # what it measures, to follow "The error is"
    label: str = ""  # how prose writes it, if not as its name
    greater_is_better: bool = False
    format: Literal["digits", "decimals", "percent"] = "digits"
    method: str = ""  # how its interval is made, to follow "The interval is"

    @property
    def sign(self) -> int:
        """The sign that makes a value a loss."""
        return -1 if self.greater_is_better else 1

    def __str__(self) -> str:
        return self.label or self.name.replace("_", " ")


@dataclass(frozen=True)
class Candidate:
    """A recipe for a model. `k` is None where the strategy takes no scorer and no size."""

    model: str
    params: Params
    strategy: str | None = None  # None for the baseline, which uses no features
    scorer: str | None = None
    k: int | None = None


@dataclass(frozen=True)
class Trial:
    """A candidate with its score on the inner folds, or the reason that it failed."""

    number: int
    candidate: Candidate
    size: int  # how many features it uses
    metric: str
    inner: Estimate | None
    failure: str | None = None
    seconds: float = field(default=0.0, compare=False)
    origin: Origin | None = None  # None in a run of the first release


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for the rows of one fold, by a model that never saw them."""

    repeat: int
    fold: int
    rows: Ints  # (m,) positions in the dataset, from 0
    actual: Targets  # (m,)
    predicted: Targets  # (m,)
    probabilities: Floats | None  # (m, classes) or (m, times); None for regression
    groups: Ints | None = None  # (m,)
    ordered: bool = False  # whether they are a period, predicted from the rows before it


@dataclass(frozen=True)
class Coefficient:
    """What one unit of a feature, or one of its levels, adds to a linear model's output."""

    feature: str
    level: str | None
    label: str | None  # the class whose log odds rise; None for regression
    value: float  # per unit of the user's column
    standardised: float  # per standard deviation, for comparing features


@dataclass(frozen=True)
class CurvePoint:
    """One point of a plotted line."""

    curve: Literal["path", "features", "size", "learning", "bias_variance"]
    model: str
    axis: str  # a parameter's name, "k" or "rows"
    x: float
    series: str  # "training", "inner", "held_out", "bias" or "variance"
    metric: str
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class FinalModel:
    """The model that the search on all rows chose."""

    document: Document  # `Predictor.load` reads it
    training: Mapping[str, float]  # by metric, on the rows it was fitted to: optimistic
    inner: Mapping[str, float]  # by metric, on the inner folds that chose it: optimistic
    coefficients: tuple[Coefficient, ...]  # empty unless it is one linear model
    curves: tuple[CurvePoint, ...]
    predictor: Any = field(default=None, compare=False)  # the live one; it is not stored


@dataclass(frozen=True)
class Shuffled:
    """What shuffling each feature cost a model, in each block of one fold's held-out rows."""

    rows: Sequence[float]  # that each block stands for
    rises: Mapping[str, Sequence[float]]  # in the mean squared error


@dataclass(frozen=True, eq=False)
class Chosen:
    """A model that a search chose: one trial, or a blend."""

    trials: tuple[int, ...]  # their numbers, the heaviest first
    weights: tuple[float, ...]
    features: tuple[str, ...]  # those that it depends on
    threshold: float | None  # on the positive class's probability, if it has one
    held_out: HeldOut | None = None  # its predictions, in an outer fold
    final: FinalModel | None = None  # in the search on all rows
    shuffled: Shuffled | None = None  # in an outer fold


def held_out_of(models: Iterable[Chosen | None]) -> list[HeldOut]:
    return [model.held_out for model in models if model and model.held_out]


@dataclass(frozen=True, eq=False)
class SearchResult:
    """One finished search: an outer fold's, or the final one (`repeat` and `fold` are None)."""

    repeat: int | None  # from 1
    fold: int | None  # from 1
    rows: int  # how many training rows it had
    trials: tuple[Trial, ...]
    chosen: Chosen
    simple: Chosen | None  # None if the search had no linear model
    notices: tuple[Notice, ...]
    seconds: float
    unused_rows: tuple[tuple[int, int], ...] = ()  # (first, last), from 1: in neither side
    families: Mapping[str, HeldOut] = field(default_factory=dict)  # each model's best trial's
    sizes: Mapping[int, HeldOut] = field(default_factory=dict)  # by the number of features


@dataclass(frozen=True)
class Ranking:
    """A model family's own nested estimate, and its paired difference from the best family."""

    model: str
    estimate: Estimate
    difference: Estimate
    tied: bool
    trials: int = 0  # in all of the run's searches


@dataclass(frozen=True)
class SimpleOutcome:
    """The simple model's own nested estimates."""

    estimates: Mapping[str, Estimate]
    difference: Estimate  # its headline metric less the final model's, paired by fold

    @property
    def tied(self) -> bool:
        return self.difference.low <= 0 <= self.difference.high


@dataclass(frozen=True)
class Subgroup:
    """The scores of the rows that have one level, such as one site's."""

    column: str
    level: str
    rows: int
    estimates: Mapping[str, Estimate]
    baseline: Mapping[str, float]


@dataclass(frozen=True)
class Outcome:
    """What the held-out predictions say. With no outer folds, it holds no estimate."""

    metric: str  # the headline: the verdict and the leaderboard are in this metric
    estimates: Mapping[str, Estimate]
    baseline: Mapping[str, float]
    verdict: Verdict
    confusion: tuple[tuple[float, ...], ...]  # [actual][predicted] rows, averaged over repeats
    leaderboard: tuple[Ranking, ...]  # best first
    notices: tuple[Notice, ...]  # those of all the searches, each once
    simple: SimpleOutcome | None = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)  # by metric
    subgroups: tuple[Subgroup, ...] = ()


@dataclass(frozen=True)
class Shift:
    """How one column of a cohort differs from training."""

    column: str
    kind: Literal["mean", "date", "share", "missing"]  # a mean date is in days since 1970
    level: str | None  # of a share
    training: float
    cohort: float
    difference: float = 0.0  # in standard deviations


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A frozen model's scores on another cohort."""

    outcome: Outcome
    metrics: Mapping[str, MetricInfo]
    confidence: float
    nested: Mapping[str, Estimate]  # what the model's run led one to expect
    shifts: tuple[Shift, ...] | None  # None if the model has no summary of its training rows
    target: str
    rows: int | None  # None for a test file of the first release
    classes: Mapping[str, int] = field(default_factory=dict)  # rows by label
    positive: str | None = None
    threshold: float | None = None
    data_path: str | None = None
    data_hash: str | None = None
    simple: bool = False  # whether it scores the run's simple model
    with_search: bool = False  # whether it is of the --test file
    number: int | None = None  # among its run's, from 1; None, like the time, until it is stored
    evaluated_at: str | None = None


@dataclass(frozen=True)
class StandIn:
    """Another feature that says nearly the same as this one."""

    feature: str
    other: str
    correlation: float


@dataclass(frozen=True)
class FeatureStudy:
    """What the outer folds say of the features."""

    importances: Mapping[str, Estimate]  # the fall in R² when each is shuffled, the largest first
    simple_importances: Mapping[str, Estimate]
    sizes: tuple[CurvePoint, ...]  # the headline metric against the number of features
    stand_ins: tuple[StandIn, ...]


@dataclass(frozen=True)
class Permutation:
    """The whole run again, on shuffled labels."""

    number: int
    score: float  # the nested estimate of the headline metric
    frequencies: Mapping[str, float]  # the share of outer folds that chose each feature
    simple_frequencies: Mapping[str, float] = field(default_factory=dict)
