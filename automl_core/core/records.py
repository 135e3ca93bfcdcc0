"""The small values that every package shares.

This module imports nothing heavy, so commands that only read the database start quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

TaskName: TypeAlias = Literal["classification", "regression", "survival"]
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


def quiet(done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True)
class Workers:
    """Where searches run. It never changes a result."""

    jobs: int = 1  # -1 for every core
    cluster: str | None = None  # the address of a Dask scheduler


@dataclass(frozen=True)
class Estimate:
    """A number with its confidence interval.

    Parameters
    ----------
    value, low, high : float
    """

    value: float
    low: float
    high: float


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
