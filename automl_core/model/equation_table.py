"""A formula as a table for people to read, with the notes that complete it. It needs no NumPy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from automl_core.core.equation import Formula, Term
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document

DIGITS = 6  # significant, at least


@dataclass(frozen=True)
class EquationTable:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the intercepts first; each starts with its feature
    notes: tuple[str, ...]
    document: Document  # the same with every digit, as `features --equation --json` prints it

    @property
    def exportable(self) -> bool:
        return all(term["kind"] != "word" for term in self.document["terms"])

    @property
    def text_columns(self) -> int:
        """How many columns come before the numbers."""
        return 1 + (self.header[1] == "level or unit")


def equation_table(formula: Formula, recipe: Recipe) -> EquationTable:
    """A column that would be empty is left out."""
    link, single = formula.link, len(formula.intercepts) == 1
    scores = ["coefficient"] if single else list(link.scores.values())
    header = ["feature", "level or unit", *scores, link.ratio or "", "per sd", "if missing"]
    digits = _digits_needed(formula)
    rows = [["(intercept)", "", *(_rounded(x, digits) for x in formula.intercepts), "", "", ""]]
    previous = None
    for term in formula.terms:
        first, reference = term.coefficients[0], term.kind == "level" and term.feature != previous
        rows.append(
            [
                term.feature,
                f"{term.level} (reference)" if reference else term.level or unit_of(term, recipe),
                *(_rounded(x, digits) for x in term.coefficients),
                _ratio(first) if link.ratio else "",
                f"{first * term.sd:.3g}" if single and term.sd else "",
                _missing(term, recipe, digits),
            ]
        )
        previous = term.feature
    used = [j for j in range(len(header)) if any(row[j] for row in rows)]
    return EquationTable(
        tuple(header[j] for j in used),
        tuple(tuple(row[j] for j in used) for row in rows),
        tuple(notes(formula, recipe)),
        _document(formula, recipe),
    )


def unit_of(term: Term, recipe: Recipe) -> str:
    """What one unit of a term that is not a level is."""
    if term.kind != "number":
        return "(missing or other)" if term.kind == "other" else term.measure or ""
    if recipe.kinds[term.feature] == "date":
        return "days since 1970-01-01"
    unit = recipe.units.get(term.feature) or recipe.signs.get(term.feature, "")
    return "days" if ":" in unit else unit


def notes(formula: Formula, recipe: Recipe) -> Iterator[str]:
    kinds = {term.kind for term in formula.terms}
    parts = ["the intercept"]
    parts += ["each number times its coefficient"] * bool(kinds & {"number", "word"})
    parts += ["the coefficient of each level that the row has"] * ("level" in kinds)
    each = "The" if len(formula.intercepts) == 1 else "Each"
    yield f"{each} score is {', plus '.join(parts)}. {formula.link.summary}"
    if "number" in kinds:
        negative = any(term.least is not None for term in formula.terms)
        yield f"A missing {'or negative ' * negative}number counts as its value under 'if missing'."
    if "word" in kinds:
        yield "Only model.json can find the terms in a text, so this table alone cannot predict."
    if formula.offsets:
        offsets = ", ".join(f"{offset:+.3g}" for offset in formula.offsets)
        yield (
            f"These numbers include a recalibration, with slope {formula.slope:.3g} and offset "
            f"{offsets}. Do not apply it again."
        )
    if formula.terms:
        yield "The coefficients were fitted to predict. They are not tests, or causal effects."


def _document(formula: Formula, recipe: Recipe) -> Document:
    link = formula.link
    return {
        "scores": dict(link.scores),
        "intercepts": list(formula.intercepts),
        "terms": [
            {
                "feature": term.feature,
                "kind": term.kind,
                "level": term.level,
                "unit": (unit_of(term, recipe) or None) if term.kind != "other" else None,
                "coefficients": list(term.coefficients),
                "missing": term.missing,
                "least": term.least,
            }
            for term in formula.terms
        ],
        "steps": dict(link.steps),
        "columns": dict(link.columns),
        "calibration": (
            {"slope": formula.slope, "offsets": list(formula.offsets)} if formula.offsets else None
        ),
    }


def _missing(term: Term, recipe: Recipe, digits: int) -> str:
    if term.missing is None:
        return ""
    if recipe.kinds[term.feature] == "date":
        return f"{datetime(1970, 1, 1) + timedelta(term.missing):%Y-%m-%d %H:%M}"
    return _rounded(term.missing, digits)


def _ratio(coefficient: float) -> str:
    """With enough digits to tell it from 1."""
    if abs(coefficient) > 700:
        return "0" if coefficient < 0 else "inf"
    zeros = -math.floor(math.log10(abs(coefficient))) if coefficient else 0
    return f"{math.exp(coefficient):.{min(max(3, zeros + 2), 10)}g}"


def _digits_needed(formula: Formula) -> int:
    """A number far from 0 for its spread, as a date is, must cancel most of the intercept."""
    distances = (abs(term.missing or 0) / term.sd for term in formula.terms if term.sd)
    return min(DIGITS + int(math.log10(max([1.0, *distances]))), 15)


def _rounded(number: float, digits: int) -> str:
    return f"{number:.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:.{digits}g}"
