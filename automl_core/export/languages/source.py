"""What a language's writer is given, and the rules for cells that every language follows.

No export parses a user's text. A cell is empty, which is missing, or a typed value in the unit that
the header states and not far outside training, or a level that the file lists. Anything else gives
NULL or an error, and never a number. So does a row in which every cell is missing.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from automl_core.core.equation import Equation, Term
from automl_core.core.problems import AutoMLError, listed
from automl_core.core.recipe import Recipe
from automl_core.hazards.codes import CODES
from automl_core.hazards.new_rows import FAR_WIDTHS
from automl_core.io.columns.levels import match_levels
from automl_core.model.equation_table import unit_of

RULES = (
    "An empty cell is missing. A row with no value at all gets no prediction, and nor does one "
    "with anything but these:"
)
TRUTHS = (("0", "0.0", "false", "False", "FALSE"), ("1", "1.0", "true", "True", "TRUE"))
"""How programs print a typed false, and a typed true."""


@dataclass(frozen=True)
class InputColumn:
    """A column that the equation reads."""

    name: str
    kind: Literal["number", "date", "level"]
    terms: tuple[Term, ...]  # of a category, each level and then `other`
    unit: str = ""
    codes: tuple[float, ...] = ()  # numbers that mean a missing cell, such as -999
    bounds: tuple[float, float] = (-1e100, 1e100)  # a number lies strictly between them
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by level

    @property
    def wanted(self) -> str:
        """What its cells may hold, in words."""
        if self.kind == "date":
            return "a date in UTC, as 2024-01-31 or 2024-01-31 13:45:00"
        if self.kind == "level":
            return f"one of the {len(self.spellings)} levels that this file lists, spelt exactly so"
        words = "a plain number"
        if self.unit:
            words += " in percent, as 40 for 40%" if self.unit == "%" else f" in {self.unit}"
        if self.bounds[1] < 1e100:
            words += ", between {:g} and {:g}".format(*self.bounds)
        if self.codes:
            words += f" ({', '.join(f'{code:g}' for code in self.codes)} is missing)"
        return words


@dataclass(frozen=True)
class Source:
    """All that a language's writer is given. Its sentences may hold the user's text."""

    equation: Equation
    inputs: tuple[InputColumn, ...]  # in the order of the training file
    recipe: Recipe
    about: tuple[str, ...]  # which model it is, and what must be said beside its answers

    @property
    def rules(self) -> list[str]:
        """What each column may hold, in words."""
        return [RULES, *(f"'{column.name}': {column.wanted}." for column in self.inputs)]

    def comment(self, mark: str, use: str) -> str:
        """A program's opening comment. It stays one, whatever the user's text in it."""
        lines = [""]
        for part in (self.about, [self.equation.link.summary], use.split("\n"), self.rules):
            plain = ("".join(c if c.isprintable() else " " for c in text) for text in part)
            lines += [line for text in plain for line in textwrap.wrap(text, 96)] + [""]
        return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def source_of(equation: Equation, recipe: Recipe, about: tuple[str, ...]) -> Source:
    """The equation with its columns. One that only this project can compute is refused."""
    if not equation.intercepts:
        raise AutoMLError(f"This model has no whole equation. {equation.link.summary}")
    if not equation.exportable:
        text = listed([repr(name) for name in recipe.named("text")]) or "its sparse columns"
        raise AutoMLError(
            f"This model looks for terms in {text}, which only model.json can do. Export that, or "
            f"search again without those columns."
        )
    terms = {name: tuple(group) for name, group in groupby(equation.terms, lambda t: t.feature)}
    inputs = (_input(name, terms[name], recipe) for name in recipe.features if name in terms)
    return Source(equation, tuple(inputs), recipe, about)


def _input(name: str, terms: tuple[Term, ...], recipe: Recipe) -> InputColumn:
    if recipe.kinds[name] == "date":
        return InputColumn(name, "date", terms)
    if recipe.kinds[name] == "categorical":
        known, labels = recipe.levels[name], recipe.value_labels.get(name, {})
        return InputColumn(name, "level", terms, spellings=_spellings(terms, known, labels))
    codes = (*_numbers(*recipe.missing), *recipe.codes.get(name, ()))
    column = InputColumn(
        name, "number", terms, unit_of(terms[0], recipe), tuple(dict.fromkeys(codes))
    )
    if name not in recipe.ranges:
        return column
    # Beyond these, `predict` may take a number for a code such as -9 or 999, or for another unit.
    low, high = recipe.ranges[name]
    margin, code = FAR_WIDTHS * (high - low), float(CODES[CODES < -1].max())
    least = max(low - margin, code) if low >= 0 else low - margin
    return replace(column, bounds=(least, high + margin))


def _spellings(
    terms: Sequence[Term], known: Sequence[str], labels: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """Each level, its codes, and how programs print those if they are numbers or truth values."""
    forms = [*known, *(form for truth in TRUTHS for form in truth)]
    forms += as_printed(_numbers(*known))
    labels = {**labels, **{repr(x): labels[code] for code in labels for x in _numbers(code)}}
    levels = {
        form: level or labels.get(form)
        for form, level in match_levels([*forms, *labels], known).items()
    }
    return {
        term.level: tuple(form for form, level in levels.items() if level == term.level)
        for term in terms
        if term.level is not None
    }


def as_printed(numbers: Iterable[float]) -> list[str]:
    """The ways in which programs print each of them."""
    return [form for x in numbers for form in (f"{x:.15g}", repr(x), f"{x:.2f}")]


def _numbers(*texts: str) -> Iterator[float]:
    for text in texts:
        with suppress(ValueError):
            if abs(number := float(text)) < 1e100:
                yield number
