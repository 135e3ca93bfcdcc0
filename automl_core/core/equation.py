"""An additive model written out in the user's units. It is stored with the model.

This module imports nothing heavy, so an equation is shown without NumPy or the model's plugin.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal

from automl_core.core.records import Document


@dataclass(frozen=True)
class Link:
    """From a row's scores to the columns of `predict`.

    Expressions are written as in Python. They may hold numbers, quoted labels, the names of scores
    and of earlier steps, + - * /, one > or >=, `exp(x)`, `max(x, y, ...)` and
    `first(test, value, test, value, ...)`, which is the value after the first test that holds.
    """

    scores: Mapping[str, str]  # each score's name, and what it is, such as "log odds of yes"
    columns: Mapping[str, str]  # each column of `predict`, and its expression
    steps: Mapping[str, str]  # names for intermediate expressions, in order
    summary: str  # all that in words
    ratio: str | None = None  # what the exponential of a coefficient is called
    sign: int = 1  # -1 where the score is the negative of the task's own
    floored: bool = False  # whether the prediction is the score itself, but for a least value

    @classmethod
    def load(cls, document: Document) -> Link:
        mappings: Document = {key: dict(document[key]) for key in _ORDERED}
        return cls(**document | mappings)

    def dump(self) -> Document:
        """Pairs, as a database may reorder an object's keys."""
        return asdict(self) | {key: list(getattr(self, key).items()) for key in _ORDERED}


_ORDERED = ("scores", "columns", "steps")


@dataclass(frozen=True)
class Term:
    """One line of the equation. It adds its coefficients, times a value, to the scores.

    The value of a `number` is the cell. That of a `level` is 1 in the rows that have it, and that
    of `other` is 1 where the cell is missing or is none of the levels. A feature's first level is
    its reference, whose coefficients are 0. The value of a `word` is what `measure` says.
    """

    feature: str
    kind: Literal["number", "level", "other", "word"]
    coefficients: tuple[float, ...]  # one for each score
    level: str | None = None
    missing: float | None = None  # the number that stands for a missing cell
    least: float | None = None  # a smaller number counts as this
    sd: float | None = None  # of a number in training
    measure: str | None = None


@dataclass(frozen=True)
class Formula:
    intercepts: tuple[float, ...]  # one for each score
    terms: tuple[Term, ...]  # the strongest feature first, with its terms together
    link: Link
    slope: float = 1.0  # of a recalibration, which the numbers above include
    offsets: tuple[float, ...] = ()  # likewise; empty if there was none

    @classmethod
    def of(cls, model: Document) -> Formula | None:
        """That of a stored model, if it is one linear model."""
        if not (own := model.get("formula")):
            return None
        terms = (Term(**t | {"coefficients": tuple(t["coefficients"])}) for t in own["terms"])
        link, offsets = Link.load(own["link"]), tuple(own["offsets"])
        return cls(tuple(own["intercepts"]), tuple(terms), link, own["slope"], offsets)

    def dump(self) -> Document:
        terms = [{k: v for k, v in vars(term).items() if v is not None} for term in self.terms]
        return vars(self) | {"terms": terms, "link": self.link.dump()}


@dataclass(frozen=True)
class Coefficient:
    """What one unit of a feature, or one of its levels, adds to a linear model's output."""

    feature: str
    level: str | None
    label: str | None  # the class whose log odds rise; None for regression
    value: float  # per unit of the user's column
    standardised: float  # per standard deviation, for comparing features
