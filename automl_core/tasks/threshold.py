"""Choosing where one class becomes the answer: by the user's rule, or for the best score."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.core.arrays import Floats, Targets, average
from automl_core.core.problems import AutoMLError
from automl_core.tasks.base import PerClass

_LIMITS = {"probability": 1.0, "sensitivity": 1.0, "specificity": 1.0, "cost": math.inf}


@dataclass(frozen=True)
class Threshold:
    kind: str
    value: float

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, _, number = text.strip().lower().rpartition(":")
        try:
            rule = cls(kind.strip() or "probability", float(number))
            if 0 < rule.value < _LIMITS[rule.kind]:
                return rule
        except (ValueError, KeyError):
            pass
        raise AutoMLError(
            f"{text!r} is not understood. Give a probability such as 0.2, sensitivity:0.9 or "
            f"specificity:0.9, each between 0 and 1, or cost:5 if a miss is five times as bad as a "
            f"false alarm.",
            option="threshold",
        )

    def __str__(self) -> str:
        return f"{self.kind}:{self.value:.15g}".removeprefix("probability:")

    def cut_off(self, events: np.ndarray, risks: Floats, weights: Floats | None = None) -> float:
        """From (rows,) held-out probabilities, and which of the rows are positive."""
        weights = np.ones(len(risks)) if weights is None else weights
        if self.kind == "sensitivity":
            return _finding(self.value, events, risks, weights)
        if self.kind == "specificity":
            return 1 - _finding(self.value, ~events, 1 - risks, weights)
        return self.value if self.kind == "probability" else 1 / (1 + self.value)


def _finding(share: float, wanted: np.ndarray, risks: Floats, weights: Floats) -> float:
    """The cut-off above which this share of new wanted rows is expected.

    A new one falls below the k-th lowest of n with probability k / (n + 1). Where that cut-off does
    no better than guessing, every row is named: one near the class shares would turn on the count
    of each class, which under leave-one-out gives away the label.
    """
    if wanted.all() or not wanted.any():
        return 0.0
    order = np.flatnonzero(wanted)[np.argsort(risks[wanted])]
    ranks = np.cumsum(weights[order]) / weights[order].mean()
    k = int(np.searchsorted(ranks, (1 - share) * (len(order) + 1) + 1e-9, "right"))
    lowest = risks[order[max(k, 1) - 1]]
    found, others = (average(risks[rows] >= lowest, weights[rows]) for rows in (wanted, ~wanted))
    if found <= others + 1e-12:
        return 0.0
    return float(lowest + risks[risks < lowest].max()) / 2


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
