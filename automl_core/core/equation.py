"""An additive model written out in the user's units. It is stored with the model.

The terminal, the report, the JSON, the `weights` table and every export all show this one value.
This module imports nothing heavy, so an equation is shown without NumPy or the model's plugin.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from automl_core.core.documents import from_document, from_whole_document
from automl_core.core.records import Document


@dataclass(frozen=True)
class Link:
    """From a row's scores to the columns of `predict`.

    Expressions are written as in Python. They may hold numbers, quoted labels, the names of scores
    and of earlier steps, + - * /, one > or >=, `exp(x)`, `max(x, y, ...)`, `min(x, y)` and
    `first(test, value, test, value, ...)`, which is the value after the first test that holds.
    """

    scores: Mapping[str, str]  # each score's name, and what it is, such as "log odds of yes"
    columns: Mapping[str, str]  # each column of `predict`, and its expression
    steps: Mapping[str, str]  # names for intermediate expressions, in order
    summary: str  # all that in words
    ratio: str | None = None  # what the exponential of a coefficient is called
    sign: int = 1  # -1 where the score is the negative of the task's own
    floored: bool = False  # whether the prediction is the score itself, but for a least value


@dataclass(frozen=True)
class Term:
    """One line of the equation. It adds its coefficients, times a value, to the scores.

    ========  ==================================================================================
    kind      value
    ========  ==================================================================================
    number    `expression` of the cell, or `missing` if there is none
    curve     likewise: the cube of how far the number is above `knot`, or 0. With their number's
              term, these make a restricted cubic spline
    missing   likewise: 1 where a number is missing, and otherwise 0
    level     1 in the rows that have it. The first is the reference, whose coefficients are 0
    other     1 where the cell is missing or is none of the levels
    word      what `measure` says
    ========  ==================================================================================
    """

    feature: str
    kind: Literal["number", "curve", "missing", "level", "other", "word", "intercept"]
    coefficients: tuple[float, ...]  # one for each score
    level: str | None = None
    missing: float | None = None  # the value for a missing cell
    least: float | None = None  # a smaller number counts as this
    sd: float | None = None  # of a number in training
    measure: str | None = None
    binary: bool = False  # whether the number was only ever 0 or 1
    knot: float | None = None
    low: tuple[float, ...] | None = None  # the coefficients' intervals, if they have any
    high: tuple[float, ...] | None = None

    @property
    def expression(self) -> str:
        """The value where the cell holds the number `x`, in the language of a `Link`."""
        if self.kind == "missing":
            return "0 * x"
        if self.knot is not None:
            above = f"max(x {'+' if self.knot < 0 else '-'} {abs(self.knot)!r}, 0)"
            return " * ".join([above] * 3)
        return "x" if self.least is None else f"max(x, {self.least!r})"

    @property
    def case(self) -> str | None:
        """Which rows it is for, if not for all."""
        if self.knot is not None:
            return f"(excess over {self.knot:.15g}) cubed"
        return {"missing": "(missing)", "other": "(missing or other)"}.get(self.kind, self.level)


@dataclass(frozen=True)
class Inference:
    """What stands behind a prespecified model's intervals, and what its tests need."""

    errors: str  # the kind of standard error: "model-based", "robust" or "cluster-robust"
    separated: bool  # whether the coefficients are Firth's, as there were no finite others
    deviance: float
    parameters: int
    dof: int | None  # of Student's t, or None for the normal distribution
    inverse: Sequence[Sequence[float]]  # of the information, by term and then by score
    covariance: Sequence[Sequence[float]]  # likewise


@dataclass(frozen=True)
class Equation:
    """Each score is its intercept plus the terms, and the link turns the scores into answers."""

    intercepts: tuple[float, ...]  # one for each score; none if only coefficients were stored
    terms: tuple[Term, ...]  # the strongest feature first, with its terms together
    link: Link
    labels: tuple[str, ...] = ()  # the class that each score speaks for
    slope: float = 1.0  # of a recalibration, which the numbers above include
    offsets: tuple[float, ...] = ()  # likewise; empty if there was none
    low: tuple[float, ...] | None = None  # the intercepts' intervals, if they have any
    high: tuple[float, ...] | None = None
    level: float | None = None  # of the intervals. Only a prespecified model has it, and the next
    inference: Inference | None = None

    @property
    def lines(self) -> tuple[Term, ...]:
        """The terms, after one for the intercepts if it has any."""
        first = Term("(intercept)", "intercept", self.intercepts, low=self.low, high=self.high)
        return (first, *self.terms) if self.intercepts else self.terms

    @property
    def features(self) -> tuple[str, ...]:
        """The strongest first."""
        return tuple(dict.fromkeys(term.feature for term in self.terms))

    @property
    def curved(self) -> frozenset[str]:
        """The features that have a spline, whose coefficients mean nothing one by one."""
        return frozenset(term.feature for term in self.terms if term.kind == "curve")

    @property
    def exportable(self) -> bool:
        """Whether another program can compute it."""
        return bool(self.intercepts) and all(term.kind != "word" for term in self.terms)

    def records(self) -> Iterator[Document]:
        """A record for each coefficient, as the `weights` table and `features --json` have it."""
        for term in self.terms:
            for at, label in enumerate(self.labels or [None]):
                if (value := term.coefficients[at]) or term.kind == "level":
                    yield {
                        "feature": term.feature,
                        "level": term.case,
                        "label": label,
                        "value": value,
                        "standardised": value * (term.sd or 1),
                        "low": term.low[at] if term.low else None,
                        "high": term.high[at] if term.high else None,
                    }

    @classmethod
    def of(cls, model: Document) -> Equation | None:
        """That of a stored model, if it is one linear model."""
        if not (stored := model.get("equation")):
            return None
        terms = tuple(from_document(Term, term) for term in stored["terms"])  # they omit a None
        return from_whole_document(cls, stored, terms=terms)

    def dump(self) -> Document:
        """The link's mappings are pairs, as a database may reorder an object's keys."""
        terms = [{k: v for k, v in vars(term).items() if v is not None} for term in self.terms]
        pairs = {k: list(v.items()) for k, v in vars(self.link).items() if isinstance(v, Mapping)}
        inference = vars(self.inference) if self.inference else None
        link = vars(self.link) | pairs
        return vars(self) | {"terms": terms, "link": link, "inference": inference}
