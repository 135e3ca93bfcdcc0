"""From probabilities to classes: a calibration, then a threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.equation import Link
from automl_core.core.records import Document
from automl_core.tasks.base import Answers, PerClass, Task
from automl_core.tasks.calibration import Calibration
from automl_core.tasks.class_link import logistic_link, softmax_link


@dataclass(frozen=True, eq=False)
class ClassDecision:
    """The answer is the class with the largest product of probability and multiplier."""

    multipliers: Floats | None = None  # (classes,)
    calibration: Calibration | None = None

    def answer(self, output: Floats) -> Answers:
        output = self.calibration.apply(output) if self.calibration else output
        scaled = output if self.multipliers is None else output * self.multipliers
        return scaled.argmax(axis=1), output

    def threshold(self, positive: int) -> float | None:
        if self.multipliers is None or len(self.multipliers) != 2:
            return None
        return float(self.multipliers[1 - positive] / self.multipliers.sum())

    def rescaling(self, present: Ints) -> tuple[float, Floats | float]:
        if self.calibration is None:
            return 1.0, 0.0
        offsets = self.calibration.offsets[present]
        return self.calibration.slope, np.diff(offsets) if len(offsets) == 2 else offsets

    def link(self, task: Task) -> Link:
        if len(task.classes) > 2:
            return softmax_link(task.classes, self.multipliers)
        threshold = self.threshold(task.positive)
        return logistic_link(task.classes, task.positive, 0.5 if threshold is None else threshold)

    def dump(self) -> Document:
        return {
            "decision": None if self.multipliers is None else self.multipliers.tolist(),
            "calibration": self.calibration and self.calibration.dump(),
        }

    @classmethod
    def load(cls, document: Document) -> Self:
        multipliers, calibration = document["decision"], document["calibration"]
        return cls(
            multipliers and np.array(multipliers), calibration and Calibration.load(calibration)
        )


def best_multipliers(
    per_class: PerClass, actual: Targets, output: Floats, weights: Floats | None = None
) -> Floats:
    """The multipliers that give these predictions the highest mean score over the classes.

    Two classes try every threshold. More try a few powers of the inverse class shares.

    Predictions that do no better than guessing get equal ones. A threshold at their class shares
    would turn on the count of each class, which under leave-one-out gives away the label.
    """
    weights = np.ones(len(actual)) if weights is None else weights
    sizes = np.bincount(actual, weights, output.shape[1])
    if len(sizes) > 2:
        options = np.where(sizes, sizes, 1) ** -np.array([[1], [0.5], [0]])
        answers = [(output * multipliers).argmax(axis=1) for multipliers in options]
        hits = np.array([np.bincount(actual, weights * (a == actual), len(sizes)) for a in answers])
        named = np.array([np.bincount(answer, weights, len(sizes)) for answer in answers])
    else:
        distinct, share = np.unique(output[:, 1]), sizes[1] / len(actual)
        cuts = np.append((distinct[1:] + distinct[:-1]) / 2, share)
        cuts = cuts[np.argsort(np.abs(cuts - share), kind="stable")]  # ties go to the class share
        order = np.argsort(output[:, 1])
        places = np.searchsorted(output[order, 1], cuts, "right")
        below = [np.append(0, np.cumsum((weights * (actual == k))[order]))[places] for k in (0, 1)]
        options = np.column_stack([cuts, 1 - cuts])
        hits = np.column_stack([below[0], sizes[1] - below[1]])
        named = np.column_stack([below[0] + below[1], len(actual) - below[0] - below[1]])
    with np.errstate(invalid="ignore"):  # a class with no rows scores nothing
        totals = np.nansum(per_class(hits, sizes, named), axis=1).round(12)
        guessing = np.nansum(per_class(sizes**2 / len(actual), sizes, sizes)).round(12)
    return np.asarray(options[totals.argmax()]) if totals.max() > guessing else np.ones(len(sizes))
