"""What a search tried, and what it chose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from automl_core.core.equation import Equation
from automl_core.core.problems import Problem
from automl_core.core.records import CurvePoint, Document, Estimate, Params, Value

if TYPE_CHECKING:
    from automl_core.core.arrays import Floats, Ints, Targets
    from automl_core.core.rows import RowInfo

Origin: TypeAlias = Literal["baseline", "start", "sampler", "path"]
NO_PREPROCESSING = "none"  # stands where a transformer's name would


@dataclass(frozen=True)
class Candidate:
    """A recipe for a model. `k` is None where the strategy takes no scorer and no size."""

    model: str
    params: Params
    strategy: str | None = None  # None for the baseline, which uses no features
    scorer: str | None = None
    k: int | None = None
    transformer: str | None = None
    transformer_params: Params = field(default_factory=dict)

    @property
    def study_params(self) -> dict[str, Value]:
        """Its values by their names in an Optuna study. One model's λ is not another's."""
        choices = {
            "model": self.model,
            "preprocess": self.transformer or NO_PREPROCESSING,
            "strategy": self.strategy,
            f"{self.strategy}.scorer": self.scorer,
            "k": self.k,
        }
        found: dict[str, Value] = {name: x for name, x in choices.items() if x is not None}
        for plugin, params in (
            (self.model, self.params),
            (self.transformer, self.transformer_params),
        ):
            found |= {f"{plugin}.{name}": value for name, value in params.items()}
        return found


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


@dataclass(frozen=True)
class StudyLog:
    """What a search's trials do not say of its Optuna study."""

    distributions: Mapping[str, str]  # of each parameter, as Optuna's JSON
    asked: Sequence[int]  # the number of the trial that answered each `ask`; some repeat


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions for the rows of one fold, by a model that never saw them."""

    repeat: int
    fold: int
    rows: Ints  # (m,) positions in the dataset, from 0
    info: RowInfo  # with an order, they are a period, predicted from the rows before it
    predicted: Targets  # (m,)
    probabilities: Floats | None  # (m, classes) or (m, times); None for regression

    @property
    def actual(self) -> Targets:
        return self.info.y


@dataclass(frozen=True)
class Shuffled:
    """What shuffling each feature cost a model, in each block of one fold's held-out rows."""

    rows: Sequence[float]  # that each block stands for
    rises: Mapping[str, Sequence[float]]  # in the mean squared error


@dataclass(frozen=True)
class Choice:
    """The model that a search chose: one trial, or a blend."""

    trials: tuple[Trial, ...]  # the heaviest first
    weights: tuple[float, ...]
    features: tuple[str, ...] = ()  # those that it depends on
    threshold: float | None = None  # on the positive class's probability, if it has one

    # Only in an outer fold:
    held_out: HeldOut | None = None
    shuffled: Shuffled | None = None

    # Only in the search on all rows. Both kinds of score are by metric, and are optimistic.
    document: Document = field(default_factory=dict)  # `Predictor.load` reads it
    training: Mapping[str, float] = field(default_factory=dict)  # on the rows it was fitted to
    inner: Mapping[str, float] = field(default_factory=dict)  # on the inner folds that chose it
    equation: Equation | None = None  # if it is one linear model
    curves: tuple[CurvePoint, ...] = ()
    predictor: Any = field(default=None, compare=False)  # the live one; it is not stored

    @property
    def strongest(self) -> tuple[str, ...]:
        """The features that have coefficients, by their largest standardised one."""
        return self.equation.features if self.equation else ()


def held_out_of(models: Iterable[Choice | None]) -> list[HeldOut]:
    return [model.held_out for model in models if model and model.held_out]


@dataclass(frozen=True, eq=False)
class SearchResult:
    """One finished search: an outer fold's, or the final one (`repeat` and `fold` are None)."""

    repeat: int | None  # from 1
    fold: int | None  # from 1
    rows: int  # how many training rows it had
    trials: tuple[Trial, ...]
    choice: Choice
    simple: Choice | None  # None if the search had no linear model
    problems: tuple[Problem, ...]
    seconds: float
    unused_rows: tuple[tuple[int, int], ...] = ()  # (first, last), from 1: in neither side
    families: Mapping[str, HeldOut] = field(default_factory=dict)  # each model's best trial's
    sizes: Mapping[int, HeldOut] = field(default_factory=dict)  # by the number of features
    study: StudyLog | None = None  # None if no model but the baseline was searched
