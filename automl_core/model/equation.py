"""From a linear model's coefficients on encoded columns to its equation in the user's units."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.equation import Equation, Term
from automl_core.core.table import Dataset, Table
from automl_core.model.inference import with_intervals
from automl_core.model.predictor import Member, Predictor
from automl_core.plugin.encoding import Encoder

_MEASURES = {"standardised": "TF-IDF", "counts": "count"}


class _Feature(NamedTuple):
    """How one feature's columns become its terms."""

    terms: list[Term]  # with no coefficients yet
    contrasts: Floats  # (terms, columns) from the columns' coefficients to the terms'
    intercept: Floats  # (columns,) likewise, to what the intercept gains


def equation_of(
    predictor: Predictor, train: Dataset, level: float | None = None
) -> Equation | None:
    """The model's equation, or None unless it is one linear model that knows every class.

    Parameters
    ----------
    level : float, optional
        Of the coefficients' intervals. Only a prespecified model may be given one.
    """
    linear, member, task = predictor.linear, predictor.members[0], predictor.task
    if linear is None or len(member.present) < len(task.classes):
        return None
    link, typical = predictor.link, predictor.reference.dense[0]
    intercepts, weights = link.sign * linear.intercepts, link.sign * linear.coefficients.T
    terms, contrasts, shifts = [], [], np.zeros(len(weights))
    for feature, columns in _strongest_first(member, weights):
        part = _feature(feature, len(columns), member.encoder, train.table, typical)
        shifts[columns] = part.intercept
        for term, row in zip(part.terms, part.contrasts, strict=True):
            values = row @ weights[columns]
            if not values.any() and term.kind in ("missing", "curve"):
                continue
            if linear.presence and term.kind in ("number", "word"):
                term = Term(term.feature, "word", (), measure="presence")
            terms.append(replace(term, coefficients=_plain(values)))
            if level:
                contrasts.append(np.bincount(np.add(columns, 1), row, 1 + len(weights)))
    slope, offsets = predictor.decision.rescaling(member.present)
    calibrated = slope != 1 or np.any(offsets)
    equation = Equation(
        _plain(intercepts + shifts @ weights),
        tuple(terms),
        link,
        (task.classes[task.positive],) if len(task.classes) == 2 else task.classes,
        float(slope),
        _plain(link.sign * np.atleast_1d(offsets)) if calibrated else (),
    )
    if not level or calibrated:
        return equation
    return with_intervals(equation, np.array([[1, *shifts], *contrasts]), member, train, level)


def _strongest_first(member: Member, weights: Floats) -> list[tuple[int, list[int]]]:
    """Each feature that has a coefficient, with its columns. Names break ties."""
    columns, names = defaultdict(list), member.encoder.layout.features
    for column, feature in enumerate(member.owners.tolist()):
        columns[feature].append(column)
    strengths = {feature: np.abs(weights[at]).max() for feature, at in columns.items()}
    used = (pair for pair in columns.items() if strengths[pair[0]])
    return sorted(used, key=lambda pair: (-strengths[pair[0]], names[pair[0]]))


def _feature(feature: int, width: int, encoder: Encoder, train: Table, typical: Floats) -> _Feature:
    layout, name = encoder.layout, encoder.layout.features[feature]
    numeric, dense = len(layout.numeric), len(typical)
    if numeric <= feature < dense:
        known = encoder.levels[feature - numeric]
        levels = [layout.categorical[name][code] for code in known]
        return _category(name, levels, int((known == typical[feature]).argmax()))
    one, nothing = np.eye(1), np.zeros(1)
    if feature >= dense + len(layout.sparse):
        return _Feature([Term(name, "word", (), measure=_MEASURES[encoder.input])], one, nothing)
    cells = train.dense[:, feature] if feature < numeric else np.inf
    binary = bool(np.isin(np.nan_to_num(cells), (0, 1)).all())
    term = Term(name, "number", (), missing=0.0, binary=binary)
    if encoder.input == "counts":
        return _Feature([replace(term, least=0.0)], one, nothing)
    if feature >= dense:  # a sparse column is scaled, but not centred
        return _Feature([term], one * encoder.scales[feature - dense], nothing)
    return _standardised(term, feature, np.eye(width), encoder, train)


def _category(name: str, levels: list[str], reference: int) -> _Feature:
    order = [reference, *(at for at in range(len(levels)) if at != reference)]
    terms = [*(Term(name, "level", (), levels[at]) for at in order), Term(name, "other", ())]
    marks = np.eye(len(levels) + 1, len(levels))
    return _Feature(terms, marks[[*order, len(levels)]] - marks[reference], marks[reference])


def _standardised(
    term: Term, feature: int, columns: Floats, encoder: Encoder, train: Table
) -> _Feature:
    """A missing cell is encoded as 0, and so stands for the mean."""
    mean, gain = encoder.numeric[:, feature].tolist()
    terms = [replace(term, missing=mean, sd=1 / gain if gain else None)]
    rows, intercept = [gain * columns[0]], np.zeros(len(columns))
    if spline := encoder.splines.get(feature):
        intercept, line, *cubes = spline.mixing @ columns[2 - len(spline.knots) :]
        rows = [rows[0] + gain * line, *(gain**3 * cube for cube in cubes)]
        for knot in spline.knots.tolist():
            sd = float(np.nanstd(np.maximum(train.dense[:, feature] - knot, 0) ** 3))
            missing = max(mean - knot, 0.0) ** 3
            terms.append(Term(term.feature, "curve", (), missing=missing, sd=sd, knot=knot))
    if feature in encoder.flagged:
        terms.append(Term(term.feature, "missing", (), missing=1.0))
        rows.append(columns[1])
    return _Feature(terms, np.array(rows), intercept - mean * rows[0])


def _plain(values: Floats) -> tuple[float, ...]:
    return tuple((values + 0.0).tolist())  # the sum turns -0.0 into 0.0
