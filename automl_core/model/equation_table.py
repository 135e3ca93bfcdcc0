"""An equation laid out for people to read, with the notes that complete it. It needs no NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from automl_core.core.documents import to_document
from automl_core.core.equation import Equation, Inference, Term
from automl_core.core.problems import listed
from automl_core.core.recipe import Recipe, date_of
from automl_core.core.records import Document

DIGITS = 6  # significant, at least
SCORES_ACROSS = 4  # as many as fit a terminal or a printed page
_NUMBERS = ("coefficients", "low", "high", "knot", "missing", "least")  # of a term

Block: TypeAlias = tuple[Sequence[str], Sequence[Sequence[str]]]
"""A header and its rows."""


@dataclass(frozen=True)
class EquationTable:
    """An equation as lines of text. It holds no number that the equation lacks."""

    equation: Equation
    recipe: Recipe  # for the units
    cautions: tuple[str, ...] = ()  # what the run says against reading much into it

    @property
    def header(self) -> Sequence[str]:
        return self._cells[0]

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        """The intercepts, and then a line for each term."""
        return self._cells[1]

    @property
    def notes(self) -> tuple[str, ...]:
        return (*notes(self.equation), *self.cautions)

    @property
    def text_columns(self) -> int:
        """How many columns come before the numbers."""
        return 2 if self.header[1] == "level or unit" else 1

    def first(self, features: int | None) -> int:
        """How many lines hold the intercepts and so many features."""
        later = set(self.equation.features[features:]) if features else set()
        return len(self.rows) - sum(term.feature in later for term in self.equation.terms)

    def blocks(self, lines: int) -> Iterator[Block]:
        """The first lines, as one table for each few scores, so that many classes fit a page."""
        start, scores = self.text_columns, list(self.equation.link.scores.values())
        last = len(self.header) - (self.header[-1] == "if missing")
        across = SCORES_ACROSS // (2 if self.equation.level else 1)
        edges = [start, *map(self.header.index, scores[across::across]), last]
        for left, right in pairwise(edges):
            at = [*range(start), *range(left, right), *range(last, len(self.header))]
            header, *rows = ([row[j] for j in at] for row in (self.header, *self.rows[:lines]))
            yield header, rows

    def document(self) -> Document:
        """The same with every digit, as `features --equation --json` prints it."""
        equation, link = self.equation, self.equation.link
        terms = [
            {"feature": term.feature, "kind": term.kind, "level": term.level}
            | {"unit": unit_of(term, self.recipe) or None}
            | {key: getattr(term, key) for key in _NUMBERS}
            for term in equation.terms
        ]
        calibration = {"slope": equation.slope, "offsets": equation.offsets}
        document = {
            "scores": link.scores,
            "intercepts": equation.intercepts,
            "low": equation.low,
            "high": equation.high,
            "confidence": equation.level,
            "terms": terms,
            "steps": link.steps,
            "columns": link.columns,
            "calibration": calibration if equation.offsets else None,
        }
        return to_document(document)

    @cached_property
    def _cells(self) -> Block:
        equation, link = self.equation, self.equation.link
        level, digits = f"{100 * (equation.level or 0):g}% CI", _digits_needed(equation)
        single, curved = len(link.scores) == 1, equation.curved
        scores = ["coefficient"] if single else link.scores.values()
        header = ["feature", "level or unit", *(cell for name in scores for cell in (name, level))]
        header += ["times sd", link.ratio or "", level, "if missing"]
        rows: list[list[str]] = []
        for term in equation.lines:
            starts = not rows or rows[-1][0] != term.feature
            reference = bool(term.level) and starts and not any(term.coefficients)
            name = f"{term.level} (reference)" if reference else line_name(term, self.recipe)
            row = [term.feature, name]
            for at, value in enumerate(term.coefficients):
                # Where there are ratios, only they show their intervals.
                interval = "" if link.ratio else _interval(term, at, "{:.3g}".format)
                row += [rounded(value, digits), interval]
            bends = term.feature in curved and term.kind != "missing"
            undetermined = equation.level and not (term.low or reference)
            alone = single and term.kind != "intercept" and not bends and not undetermined
            row += _effect(term, equation) if alone else ["", "", ""]
            rows.append([*row, _missing(term, self.recipe, digits)])
        return without_empty_columns(header, rows)


def _effect(term: Term, equation: Equation) -> list[str]:
    """Of a coefficient that means something alone: times sd, its ratio, and that one's interval."""
    [value] = term.coefficients
    per_sd = f"{value * term.sd:.3g}" if term.sd and not equation.level else ""
    if not equation.link.ratio:
        return [per_sd, "", ""]
    return [per_sd, _ratio(value), _interval(term, 0, _ratio)]


def _interval(term: Term, score: int, written: Callable[[float], str]) -> str:
    if not (term.low and term.high) or term.low[score] == term.high[score]:
        return ""
    return f"{written(term.low[score])} to {written(term.high[score])}"


def without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Block:
    used = [j for j in range(len(header)) if any(row[j] for row in rows)]
    return [header[j] for j in used], [[row[j] for j in used] for row in rows]


def line_name(term: Term, recipe: Recipe) -> str:
    """What tells a term from the others of its feature: its level, or its unit."""
    return term.case or unit_of(term, recipe)


def unit_of(term: Term, recipe: Recipe) -> str:
    """What one unit of a number or a word is, or nothing."""
    if term.kind != "number":
        return term.measure or ""
    if recipe.kinds[term.feature] == "date":
        return "days since 1970-01-01"
    unit = recipe.units.get(term.feature) or recipe.signs.get(term.feature, "")
    return "days" if ":" in unit else unit


def notes(equation: Equation) -> Iterator[str]:
    """How to compute the scores and the answers, and then how to read the numbers."""
    kinds, link = {term.kind for term in equation.terms}, equation.link
    if not equation.intercepts:
        yield link.summary
        return
    parts = ["the intercept"]
    if kinds & {"number", "word"}:
        parts.append("each number times its coefficient")
    if "level" in kinds:
        parts.append("the coefficient of each level that the row has")
    each = "The" if len(link.scores) == 1 else "Each"
    yield f"{each} score is {', plus '.join(parts)}. {link.summary}"
    if "number" in kinds:
        clipped = any(term.least is not None for term in equation.terms)
        absent = "missing or negative" if clipped else "missing"
        added = ", and adds the coefficient of any line '(missing)'" if "missing" in kinds else ""
        yield f"A {absent} number counts as its value under 'if missing'{added}."
    if equation.curved:
        yield (
            "A number's excess over a knot is the number less the knot, or 0 if that is negative. "
            "Its lines add up to a restricted cubic spline, and mean nothing one by one."
        )
    if len(link.scores) == 1 and {t.feature for t in equation.terms if t.sd} - equation.curved:
        if not equation.level:
            yield "'Times sd' is the coefficient times the number's standard deviation."
        if link.ratio:
            yield f"The {link.ratio} is for one unit."
    if "word" in kinds:
        yield "Only model.json can find the terms in a text, so this table alone cannot predict."
    if equation.offsets:
        offsets = ", ".join(f"{offset:+.3g}" for offset in equation.offsets)
        yield (
            f"These numbers include a recalibration, with slope {equation.slope:.3g} and offset "
            f"{offsets}. Do not apply it again."
        )
    if equation.inference:
        yield from _inference_notes(equation, equation.inference)
    elif equation.terms:
        yield (
            "The coefficients were fitted to predict. They are not tests, or causal effects, and "
            "a feature that is only noise gets one too."
        )


def _inference_notes(equation: Equation, inference: Inference) -> Iterator[str]:
    yield (
        f"The {100 * (equation.level or 0):g}% confidence intervals (CI) are Wald's, with "
        f"{inference.errors} standard errors. They hold only if the columns were chosen before the "
        "data were seen, and do not show causes."
    )
    if inference.separated:
        yield (
            "Some columns separate the outcomes, so the usual estimates would be infinite. These "
            "are Firth's, and their intervals are rough."
        )
    gaps = (t for t in equation.terms if not t.low and t.kind != "other" and any(t.coefficients))
    if names := [repr(name) for name in dict.fromkeys(term.feature for term in gaps)]:
        yield f"Some lines of {listed(names)} repeat other columns, and so have no interval."


def _missing(term: Term, recipe: Recipe, digits: int) -> str:
    if term.missing is None or term.kind != "number":
        return ""
    if recipe.kinds[term.feature] == "date":
        return f"{date_of(term.missing):%Y-%m-%d %H:%M}"
    return rounded(term.missing, digits)


def _ratio(coefficient: float) -> str:
    """The coefficient's exponential, with enough digits to tell it from 1."""
    if abs(coefficient) > 700:
        return "0" if coefficient < 0 else "inf"
    zeros = -math.floor(math.log10(abs(coefficient))) if coefficient else 0
    return f"{math.exp(coefficient):.{min(max(3, zeros + 2), 10)}g}"


def _digits_needed(equation: Equation) -> int:
    """More than usual where a number lies far from 0, as a date does, and cancels the intercept."""
    distances = (abs(term.missing or 0) / term.sd for term in equation.terms if term.sd)
    digits = DIGITS + 2 if equation.curved else DIGITS  # a spline's cubes cancel too
    return min(digits + int(math.log10(max([1.0, *distances]))), 15)


def rounded(number: float, digits: int) -> str:
    """That many significant digits, or all those before the point."""
    return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"
