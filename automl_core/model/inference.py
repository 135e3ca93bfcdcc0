"""Confidence intervals for a prespecified model's coefficients, and the test between two."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc

from automl_core.core.arrays import Floats, Ints
from automl_core.core.equation import Equation, Inference, Term
from automl_core.core.table import Dataset
from automl_core.model.predictor import Member
from automl_core.plugin.likelihood import Likelihood
from automl_core.stats.intervals import critical

MOST_LEVERAGE = 0.75  # Fay and Graubard's bound, for a unit that alone decides a coefficient


def with_intervals(
    equation: Equation, contrasts: Floats, member: Member, train: Dataset, level: float
) -> Equation:
    """The equation with Wald intervals, for each coefficient that the rows determine.

    Parameters
    ----------
    contrasts : array of shape (1 + terms, 1 + columns)
        From the member's intercept and coefficients to the equation's.
    """
    X, info = member.encoded(train.table), train.info
    weights = {} if info.weights is None else {"sample_weight": info.relative_weights}
    fit: Likelihood = member.estimator.likelihood(X, info.y, **weights)
    covariance, dof, errors = _covariance(fit, train)
    if dof is not None and dof < 1:
        return equation
    scores = len(equation.intercepts)
    each = np.kron(contrasts, np.eye(scores))
    inverse, covariance = each @ fit.inverse @ each.T, each @ covariance @ each.T
    variances = covariance.diagonal()
    if fit.separated:  # rows that are fitted perfectly add next to nothing to a sandwich
        variances = np.maximum(variances, inverse.diagonal())
    variances = variances * (inverse.diagonal() > 0)  # the first of several classes is not fitted
    halves = critical(level, dof or np.inf) * np.sqrt(variances.clip(0)).reshape(-1, scores)
    lines = equation.lines
    values = np.array([line.coefficients for line in lines])
    known = _determined(contrasts, X) & halves.any(axis=1)
    known[0] &= not member.task.times  # the intercept then holds a baseline hazard
    intercept, *terms = (
        replace(line, low=tuple(low.tolist()), high=tuple(high.tolist())) if ok else line
        for line, low, high, ok in zip(lines, values - halves, values + halves, known, strict=True)
    )
    matrices = (matrix[scores:, scores:].tolist() for matrix in (inverse, covariance))
    inference = Inference(errors, fit.separated, fit.deviance, fit.parameters, dof, *matrices)
    equation = replace(equation, terms=tuple(terms), low=intercept.low, high=intercept.high)
    return replace(equation, level=level, inference=inference)


def _covariance(fit: Likelihood, train: Dataset) -> tuple[Floats, int | None, str]:
    """The weights' covariance, its degrees of freedom if it is estimated, and its name."""
    info, rows = train.info, len(train)
    spare = rows - fit.parameters
    if info.groups is None and info.weights is None and fit.variance != "unknown":
        if fit.variance == "known":
            return fit.inverse, None, "model-based"
        return fit.inverse * fit.deviance / max(spare, 1), spare, "model-based"
    moves = _jackknife(fit, info.units)
    errors = "robust" if info.groups is None else "cluster-robust"
    return moves.T @ moves, min(len(moves) - 1, spare), errors


def _jackknife(fit: Likelihood, units: Ints) -> Floats:
    """(units, weights) how far one Newton step moves the weights when each unit is left out.

    Their squares make the sandwich of Mancl and DeRouen, which for single rows is HC3. The plain
    sandwich is too narrow where a few groups or heavy rows have much of the leverage.
    """
    spectrum, axes = np.linalg.eigh(fit.inverse)
    root = (axes * np.sqrt(spectrum.clip(0)))[:, -fit.parameters :]
    sizes, order, moves = np.bincount(units), np.argsort(units, kind="stable"), []
    for size in np.unique(sizes):
        rows = order[sizes[units[order]] == size].reshape(-1, size)
        pulls = fit.gradients[rows].sum(axis=1) @ root
        parts = (fit.roots[rows] @ root).reshape(len(rows), -1, fit.parameters)
        _, lengths, ways = np.linalg.svd(parts, full_matrices=False)
        leverages = np.minimum(lengths**2, MOST_LEVERAGE)
        added = np.einsum("uwp,up->uw", ways, pulls) * leverages / (1 - leverages)
        moves.append(pulls + np.einsum("uwp,uw->up", ways, added))
    return np.asarray(np.vstack(moves) @ root.T)


def _determined(contrasts: Floats, X: Floats) -> np.ndarray:
    """Whether each contrast has the same value under all coefficients that fit these rows alike."""
    design = np.column_stack([np.ones(len(X)), X])
    _, lengths, axes = np.linalg.svd(design, full_matrices=False)
    axes = axes[lengths > 1e-7 * np.sqrt(len(X))]
    beyond = contrasts - contrasts @ axes.T @ axes
    return np.asarray(np.linalg.norm(beyond, axis=1) <= 1e-6 * np.linalg.norm(contrasts, axis=1))


@dataclass(frozen=True)
class LikelihoodRatio:
    """The test that what the larger of two nested models adds is of no use."""

    added: tuple[str, ...]  # the features that only the larger has, and "a curve in" any other
    statistic: float  # chi-squared, in large samples
    df: int
    p: float
    robust: bool  # whether it has Rao and Scott's correction, for groups or weights


def likelihood_ratio(smaller: Equation, larger: Equation) -> LikelihoodRatio | None:
    """The test, or None unless both are prespecified and the larger has all the smaller's terms.

    They must have been fitted to the same rows, groups and weights. The fall in deviance is divided
    by the added coefficients' mean ratio of variance to inverse information. That is 1 for logistic
    and Cox regression, gives least squares its F test, and is Rao and Scott's correction under
    robust errors, where unequal ratios also cost degrees of freedom.
    """
    few, many = smaller.inference, larger.inference
    if not (few and many) or smaller.link.ratio != larger.link.ratio:
        return None
    known, df = set(map(_key, smaller.terms)), many.parameters - few.parameters
    new = np.array([_key(term) not in known for term in larger.terms], bool)
    if not known <= set(map(_key, larger.terms)) or df < 1:
        return None
    at = np.repeat(new, len(larger.intercepts)) & (np.diagonal(many.inverse) > 0)
    inverse, covariance = (np.array(each)[at][:, at] for each in (many.inverse, many.covariance))
    sds = np.sqrt(inverse.diagonal())
    spectrum, axes = np.linalg.eigh(inverse / np.outer(sds, sds))
    root = axes[:, -df:] / np.sqrt(spectrum[-df:]) / sds[:, None]
    ratios = np.linalg.eigvalsh(root.T @ covariance @ root)
    if many.separated:
        ratios = np.maximum(ratios, 1)
    statistic = max(few.deviance - many.deviance, 0) / ratios.mean()
    effective = ratios.sum() ** 2 / (ratios @ ratios)
    p = fdtrc(effective, many.dof, statistic / df) if many.dof else chdtrc(df, statistic)
    names = dict.fromkeys(t.feature for t, added in zip(larger.terms, new, strict=True) if added)
    added = tuple(f"a curve in {name}" if name in smaller.features else name for name in names)
    return LikelihoodRatio(added, float(statistic), df, float(p), many.errors != "model-based")


def _key(term: Term) -> tuple[object, ...]:
    """The mean that stands for a missing number tells apart columns that were read differently."""
    return term.feature, term.kind, term.level, term.knot, f"{term.missing or 0:.9g}"
