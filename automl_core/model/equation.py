"""From a linear model's coefficients on encoded columns to its equation in the user's units."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.equation import Equation, Term
from automl_core.core.table import Table
from automl_core.model.predictor import Predictor
from automl_core.plugin.encoding import Encoder

_MEASURES = {"standardised": "TF-IDF", "counts": "count"}


def equation_of(predictor: Predictor, train: Table) -> Equation | None:
    """The model's equation, or None unless it is one linear model that knows every class."""
    linear, member, task = predictor.equation, predictor.members[0], predictor.task
    if linear is None or len(member.present) < len(task.classes):
        return None
    link, encoder = predictor.decision.link(task), member.encoder
    intercepts, weights = link.sign * linear.intercepts, link.sign * linear.coefficients.T
    owners, gains = encoder.features[encoder.owners[member.columns]], encoder.gains()
    levels, typical = encoder.indicated_levels(), predictor.reference.dense[0]
    layout, found = predictor.layout, []
    for feature, group in groupby(range(len(owners)), owners.__getitem__):
        at = list(group)
        name, block, columns = layout.features[feature], weights[at], member.columns[at]
        if not block.any():
            continue
        if levels[columns[0]] is not None:
            known = encoder.levels[feature - len(layout.numeric)]
            reference = int((known == typical[feature]).argmax())
            terms = list(_levels(name, [levels[column] for column in columns], block, reference))
            intercepts = intercepts + block[reference]
        elif linear.presence or layout.origins[feature] >= len(layout.columns) - len(layout.text):
            measure = "presence" if linear.presence else _MEASURES[encoder.input]
            terms = [Term(name, "word", _plain(block[0]), measure=measure)]
        else:
            number = _number(name, feature, block[0], float(gains[columns[0]]), encoder)
            intercepts = intercepts - np.array(number.coefficients) * number.missing
            cells = train.dense[:, feature] if feature < len(layout.numeric) else np.inf
            terms = [replace(number, binary=bool(np.isin(np.nan_to_num(cells), (0, 1)).all()))]
            # A second column marks the rows in which the number is missing.
            terms += (Term(name, "missing", _plain(w), missing=1.0) for w in block[1:] if w.any())
        found.append((-np.abs(block).max(), name, terms))
    slope, offsets = predictor.decision.rescaling(member.present)
    calibrated = slope != 1 or np.any(offsets)
    return Equation(
        _plain(intercepts),
        tuple(term for *_, terms in sorted(found, key=lambda f: f[:2]) for term in terms),
        link,
        (task.classes[task.positive],) if len(task.classes) == 2 else task.classes,
        float(slope),
        _plain(link.sign * np.atleast_1d(offsets)) if calibrated else (),
    )


def _levels(name: str, levels: list[str | None], weights: Floats, reference: int) -> Iterator[Term]:
    for at in (reference, *(at for at in range(len(levels)) if at != reference)):
        yield Term(name, "level", _plain(weights[at] - weights[reference]), levels[at])
    yield Term(name, "other", _plain(-weights[reference]))


def _number(name: str, feature: int, weights: Floats, gain: float, encoder: Encoder) -> Term:
    """A missing cell is encoded as 0, and so stands for the number that is encoded as 0."""
    coefficients = _plain(weights * gain)
    if encoder.input == "counts":
        return Term(name, "number", coefficients, missing=0.0, least=0.0)
    if feature >= len(encoder.layout.numeric):  # a sparse column is scaled, but not centred
        return Term(name, "number", coefficients, missing=0.0)
    mean = float(encoder.numeric[0, feature])
    return Term(name, "number", coefficients, missing=mean, sd=1 / gain if gain else None)


def _plain(values: Floats) -> tuple[float, ...]:
    return tuple((values + 0.0).tolist())  # the sum turns -0.0 into 0.0
