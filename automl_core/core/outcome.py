"""What held-out predictions, or another cohort, say of a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, TypeAlias

from automl_core.core.problems import Problem
from automl_core.core.records import CurvePoint, Estimate

Verdict: TypeAlias = Literal["beats_baseline", "not_shown"]
Question: TypeAlias = Literal["ranking", "risks", "answers", "values", ""]
"""What a metric judges, in the order in which verdicts are told. "" is a question of its own."""
MetricRole: TypeAlias = Literal["verdict", "cut_off", "cost", "level", "calibration", ""]
"""Where a metric is told, beyond the table of every measure.

- `verdict`: it answers its question in every run, and not only where it is the headline.
- `cut_off`: it says what a cut-off achieves, and stands beside it.
- `cost`: it says what the answers cost, in a run that has a cost for a miss.
- `level`: it is observed over expected events, which shows risks to be too high or too low.
- `calibration`: it stands beside the calibration plot.
"""


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    """How to read and print a metric. A run stores it, so that showing the run needs no plugin."""

    name: str
    summary: str = ""  # what it measures, to follow "The error is"
    label: str = ""  # how prose writes it, if not as its name
    greater_is_better: bool = False
    format: Literal["digits", "decimals", "percent"] = "digits"
    method: str = ""  # how its interval is made, to follow "The interval is"
    plain: str = ""  # a few everyday words, to stand before the technical name
    question: Question = ""
    role: MetricRole = ""
    paired: str = ""  # the metric that sets it against the baseline row by row, for its verdict
    of_positive: bool = False  # whether it refers to the positive one of two classes

    @property
    def sign(self) -> int:
        """The sign that makes a value a loss."""
        return -1 if self.greater_is_better else 1

    def __str__(self) -> str:
        return self.label or self.name.replace("_", " ")


@dataclass(frozen=True)
class PluginInfo:
    """How a methods section tells of a model, a scorer or a strategy."""

    prose: str = ""
    missing_cells: str = ""  # to follow "Missing values were"
    standardised: bool = False  # whether it is given numbers with mean 0 and variance 1


@dataclass(frozen=True, kw_only=True)
class Description:
    """A run's table and plugins, for its report. What a run did not record is None or empty."""

    events: int | None = None  # the rows that had the event, or the positive one of two classes
    groups: int | None = None
    missing_cells: int | None = None  # among the features
    incomplete_rows: int | None = None
    target_unit: str = ""
    plugins: Mapping[str, PluginInfo] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranking:
    """A model family's own nested estimate, and its paired difference from the best family."""

    model: str
    estimate: Estimate
    difference: Estimate
    tied: bool  # whether the difference's interval holds zero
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
    events: int | None = None


@dataclass(frozen=True)
class Outcome:
    """What the held-out predictions say. With no outer folds, it holds no estimate."""

    metric: str  # the headline: the verdict and the leaderboard are in this metric
    estimates: Mapping[str, Estimate]
    baseline: Mapping[str, float]
    verdict: Verdict
    confusion: tuple[tuple[float, ...], ...]  # [actual][predicted] rows, averaged over repeats
    leaderboard: tuple[Ranking, ...]  # best first
    problems: tuple[Problem, ...]  # those of all the searches, each once
    simple: SimpleOutcome | None = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)  # by metric
    subgroups: tuple[Subgroup, ...] = ()

    @property
    def by_column(self) -> dict[str, list[Subgroup]]:
        return {name: list(levels) for name, levels in groupby(self.subgroups, lambda s: s.column)}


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
    events: int | None = None
    positive: str | None = None
    threshold: float | None = None
    data_path: str | None = None
    data_hash: str | None = None
    simple: bool = False  # whether it scores the run's simple model
    recalibrated: bool = False  # whether it is cross-validated, of a recalibration to these rows
    with_search: bool = False  # whether it is of the run's test file
    number: int | None = None  # among its run's, from 1; None, like the time, until it is stored
    evaluated_at: str | None = None

    @property
    def ends_early(self) -> bool:
        """Whether too few of its rows were followed to the horizon."""
        return any(problem.code == "short_follow_up" for problem in self.outcome.problems)

    @property
    def comparable(self) -> Mapping[str, Estimate]:
        """The nested estimates that mean the same here. Risks over a shorter time do not."""
        if not self.ends_early:
            return self.nested
        risks = {name for name, metric in self.metrics.items() if metric.question == "risks"}
        return {name: estimate for name, estimate in self.nested.items() if name not in risks}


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
