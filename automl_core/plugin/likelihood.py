"""What a prespecified model says of its fit, for its coefficients' intervals and tests."""

from dataclasses import dataclass
from typing import Literal

from automl_core.core.arrays import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Likelihood:
    """A likelihood at its maximum, under the rows' weights.

    The weights are the intercept's and then each column's, with one for each score.

    Attributes
    ----------
    deviance : float
        Minus twice the log likelihood, give or take a constant.
    inverse : array of shape (weights, weights)
        A generalised inverse of the information matrix.
    gradients : array of shape (rows, weights)
        What each row adds to the log likelihood's gradient.
    roots : array of shape (rows, scores, weights)
        Each row's part of the information is the product of its root's transpose and its root.
    parameters : int
        The rank of `inverse`.
    variance : {"known", "constant", "unknown"}
        What the model assumes of the target's variance. Under "unknown", errors are always robust.
    separated : bool
        Whether there was no finite maximum, so that the coefficients are Firth's.
    """

    deviance: float
    inverse: Floats
    gradients: Floats
    roots: Floats
    parameters: int
    variance: Literal["known", "constant", "unknown"] = "known"
    separated: bool = False
