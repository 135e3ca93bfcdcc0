"""Predicting a class. An output is (rows, classes) probabilities."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError, Problem, listed, remedy, unknown
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.tasks.base import TWO_CLASSES, Answers, PerClass, Task
from automl_core.tasks.calibration import Calibration
from automl_core.tasks.class_decision import ClassDecision
from automl_core.tasks.threshold import Threshold, best_multipliers

MOST_CONSTANTS = 10  # the commonest classes, of which one makes the baseline
RARE = 0.2  # the share of rows outside the commonest class, under which error says little
NOTABLE_CLASS = 5  # rows, from which a class that is never predicted gets a warning


@dataclass(frozen=True)
class Classification(Task):
    name = "classification"
    decision_type = ClassDecision
    selection_metric = "brier"  # smoother than error, so it picks better models
    headline_metric = "error"
    method = "predict_proba"
    interval = "set"
    probabilistic = True

    threshold_rule: str | None = None  # such as sensitivity:0.9
    rare: bool = False  # whether nearly all rows have one class

    @classmethod
    def of(cls, classes: tuple[str, ...], settings: Settings) -> Self:
        positive = classes.index(settings.positive) if settings.positive in classes else 1
        return cls(classes, positive, threshold_rule=settings.threshold)

    @classmethod
    def resolve(cls, settings: Settings, y: Targets, classes: tuple[str, ...]) -> Settings:
        if len(classes) != 2:
            return super().resolve(settings, y, classes)
        super().resolve(replace(settings, positive=None), y, classes)
        if settings.threshold is not None:
            settings = replace(settings, threshold=str(Threshold.parse(str(settings.threshold))))
        if settings.positive is None:
            return replace(settings, positive=max(classes, key=_label_order))
        if settings.positive not in classes:
            raise unknown("class", settings.positive, classes)
        return settings

    def for_target(self, y: Targets, weights: Floats | None = None) -> Self:
        sizes = np.bincount(y, weights)
        return replace(self, rare=bool(sizes.sum() - sizes.max() < RARE * sizes.sum()))

    @property
    def headline(self) -> str:
        """Whoever sets a threshold does not count both kinds of error alike.

        With a rare outcome, even a good model's error is about that of always saying no.
        """
        if self.threshold_rule:
            return "cost" if self.threshold_rule.startswith("cost:") else "balanced_accuracy"
        return "auc" if self.rare else self.headline_metric

    def strata(self, y: Targets) -> Ints:
        return y

    def events(self, y: Targets) -> int:
        """The rows outside the commonest class."""
        return len(y) - int(np.bincount(y).max())

    def cases(self, y: Targets) -> int | None:
        return int((y == self.positive).sum()) if len(self.classes) == 2 else None

    def problems(self, y: Targets, predicted: Targets) -> Iterator[Problem]:
        common = np.flatnonzero(np.bincount(y) >= NOTABLE_CLASS)
        if missed := [repr(self.classes[code]) for code in np.setdiff1d(common, predicted)]:
            message = f"The model predicted {listed(missed)} for none of the scored rows."
            cut_off = remedy("For another cut-off on its probabilities", threshold=None)
            remedies = [cut_off] if len(self.classes) == 2 else []
            yield Problem.note("class_never_predicted", message, *remedies)

    def for_fitting(self, y: Targets) -> tuple[Ints, Targets]:
        """Estimators see the classes numbered without gaps."""
        return np.unique(y, return_inverse=True)

    def row_shape(self, present: Ints) -> tuple[int, ...]:
        return (len(present),)

    def widen(self, output: Floats, present: Ints) -> Floats:
        if len(present) == len(self.classes):
            return output
        wide = np.zeros((len(output), len(self.classes)))
        wide[:, present] = output
        return wide

    def check_output(self, output: Floats) -> Floats:
        sums = super().check_output(output) @ np.ones(output.shape[1])
        if output.size and (output.min() < 0 or np.abs(sums - 1).max() > 1e-4):
            raise AutoMLError("The probabilities are negative or do not sum to 1.")
        return output

    def to_scores(self, output: Floats) -> Floats:
        logs = np.log(np.maximum(output, np.finfo(float).tiny))
        return np.diff(logs) if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)

    def from_scores(self, scores: Floats) -> Floats:
        both = np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
        return np.asarray(softmax(both, axis=1))

    def labels(self, values: Targets) -> list[object]:
        return [self.classes[code] for code in values.tolist()]

    def residuals(self, y: Targets, output: Floats, weights: Floats | None = None) -> Floats:
        """Two classes count once, as is usual in the Brier score."""
        if output.shape[1] == 2:
            return np.asarray(output[:, 1] - y)[:, None]
        residuals = output.copy()
        residuals[np.arange(len(y)), y] -= 1
        return residuals

    def constant_answers(self, y: Targets, weights: Floats | None = None) -> Iterator[Answers]:
        sizes = np.bincount(y, weights, len(self.classes))
        shares = sizes / sizes.sum()
        for label in np.argsort(-shares, kind="stable")[:MOST_CONSTANTS]:
            yield np.array([label]), shares[None]

    def decide(
        self,
        rows: RowInfo,
        output: Floats,
        per_class: PerClass | None,
        calibrate: bool = False,
        training: Targets | None = None,
        slope: float | None = None,
    ) -> ClassDecision:
        y, weights, calibration = rows.y, rows.relative_weights, None
        if calibrate and np.ptp(y):
            calibration = Calibration.fit(y, output, weights, slope)
            output = calibration.apply(output)
        if self.threshold_rule:
            rule, positive = Threshold.parse(self.threshold_rule), self.positive
            cut = rule.cut_off(y == positive, output[:, positive], weights)
            return ClassDecision(np.where(np.arange(2) == positive, 1 - cut, cut), calibration)
        multipliers = best_multipliers(per_class, y, output, weights) if per_class else None
        return ClassDecision(multipliers, calibration)


def check_prevalence(share: float, classes: tuple[str, ...], positive: int) -> Problem:
    """What the reader of a weighted estimate must be told. It refuses an impossible share."""
    if len(classes) != 2:
        raise AutoMLError(TWO_CLASSES, option="prevalence")
    if not 0 < share < 1:
        message = f"It must lie between 0 and 1, as 0.05 for 5%: {share:g}."
        raise AutoMLError(message, option="prevalence")
    return Problem.settled(
        "prevalence",
        f"The rows are weighted, so every figure is for a population in which {100 * share:.3g}% "
        f"are {classes[positive]!r}.",
    )


def _label_order(label: str) -> tuple[bool, float, str]:
    """The later of two labels is the positive one: +1, 10, true, Yes, malignant."""
    number = float(label) if re.fullmatch(r"[+-]?\d+(\.\d*)?", label) else math.inf
    return label.endswith("+"), number, label.strip().casefold()
