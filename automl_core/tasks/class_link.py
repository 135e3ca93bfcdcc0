"""From a linear classifier's scores to its probabilities and its answer, written out."""

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.equation import Link


def logistic_link(classes: tuple[str, ...], positive: int, threshold: float) -> Link:
    """At the threshold itself, the answer is the first class."""
    label, other = classes[positive], classes[1 - positive]
    above, rest = (">", ">=") if positive else (">=", ">")
    tests = f"p {above} {threshold!r}, {label!r}, {threshold!r} {rest} p, {other!r}"
    return Link(
        scores={"score": f"log odds of {label}"},
        steps={"p": "1 / (1 + exp(-score))"},
        columns={"prediction": f"first({tests})"}
        | {f"p_{own}": "p" if own == label else "1 - p" for own in classes},
        summary=(
            f"The probability of '{label}' is 1 / (1 + exp(-score)). The prediction is '{label}' "
            f"where that is {'above' if positive else 'at least'} {threshold:.6g}, and "
            f"otherwise '{other}'."
        ),
        ratio="odds ratio",
        sign=1 if positive else -1,
    )


def softmax_link(classes: tuple[str, ...], multipliers: Floats | None) -> Link:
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
