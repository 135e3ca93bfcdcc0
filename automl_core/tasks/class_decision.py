"""From probabilities to classes: a calibration, then a threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.equation import Link
from automl_core.core.records import Document
from automl_core.tasks.base import Answers, Decision, Task
from automl_core.tasks.calibration import Calibration


@dataclass(frozen=True, eq=False)
class ClassDecision(Decision):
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
            return _softmax_link(task.classes, self.multipliers)
        threshold = self.threshold(task.positive)
        return _logistic_link(task.classes, task.positive, 0.5 if threshold is None else threshold)

    def dump(self) -> Document:
        return to_document({"decision": self.multipliers, "calibration": self.calibration})

    @classmethod
    def load(cls, model: Document) -> Self:
        return from_whole_document(cls, model | {"multipliers": model["decision"]})


def _logistic_link(classes: tuple[str, ...], positive: int, threshold: float) -> Link:
    """At the threshold itself, the answer is the first class."""
    label, other = classes[positive], classes[1 - positive]
    above, rest = (">", ">=") if positive else (">=", ">")
    tests = f"p {above} {threshold!r}, {label!r}, {threshold!r} {rest} p, {other!r}"
    return Link(
        scores={"score": f"log odds of {label}"},
        steps={"p": "1 / (1 + exp(-score))"},
        columns={"prediction": f"first({tests})"}
        | {f"p_{name}": "p" if name == label else "1 - p" for name in classes},
        summary=(
            f"The probability of '{label}' is 1 / (1 + exp(-score)). The prediction is '{label}' "
            f"where that is {'above' if positive else 'at least'} {threshold:.6g}, and "
            f"otherwise '{other}'."
        ),
        ratio="odds ratio",
        sign=1 if positive else -1,
    )


def _softmax_link(classes: tuple[str, ...], multipliers: Floats | None) -> Link:
    numbers = range(1, len(classes) + 1)
    votes, best, rule = [f"score_{k}" for k in numbers], "top", "the likeliest class"
    steps = {
        "top": f"max({', '.join(votes)})",
        "total": " + ".join(f"exp({score} - top)" for score in votes),
    }
    if multipliers is not None and np.ptp(multipliers):
        factors = (multipliers / multipliers.max()).tolist()
        votes = [f"{m!r} * exp({score} - top)" for score, m in zip(votes, factors, strict=True)]
        best, steps["best"] = "best", f"max({', '.join(votes)})"
        listed = ", ".join(f"{c}: {m:.6g}" for c, m in zip(classes, factors, strict=True))
        rule = f"the class with the greatest product of probability and multiplier ({listed})"
    tests = (f"{vote} >= {best}, {label!r}" for vote, label in zip(votes, classes, strict=True))
    return Link(
        scores={f"score_{k}": f"score of {label}" for k, label in enumerate(classes, 1)},
        steps=steps,
        columns={"prediction": f"first({', '.join(tests)})"}
        | {f"p_{label}": f"exp(score_{k} - top) / total" for k, label in enumerate(classes, 1)},
        summary=(
            "A class's probability is exp(its score) over the sum of that for all classes. The "
            f"prediction is {rule}. The odds ratio between two classes is exp of the difference "
            "between their coefficients."
        ),
    )
