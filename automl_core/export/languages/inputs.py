"""How exported code reads the columns of a formula. Every language follows these rules."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from automl_core.core.equation import Formula, Term
from automl_core.core.problems import AutoMLError, listed
from automl_core.core.recipe import Recipe
from automl_core.io.columns.levels import TRUTHS, match_levels
from automl_core.io.columns.numbers import BLANKS, MISSING_WORDS
from automl_core.io.columns.units import TIME


@dataclass(frozen=True)
class Input:
    name: str
    kind: Literal["number", "date", "level"]
    terms: tuple[Term, ...]  # one, or each level and then `other`
    replacements: tuple[tuple[str, str], ...] = ()  # turn a number's text into a plain numeral
    grouped: bool = False  # whether 1.234 and 1.234,5 have points between thousands
    date_order: str = ""  # "dmy" or "mdy", if the year may come last
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by level
    ignore_case: bool = False  # unless two levels differ only in case


@dataclass(frozen=True)
class Source:
    """All that a language's writer is given."""

    formula: Formula
    inputs: tuple[Input, ...]  # in the order of the training file
    missing: tuple[str, ...]  # how a missing number or date may be spelt
    missing_numbers: tuple[float, ...]  # the codes among those, such as -999
    recipe: Recipe
    title: str  # one line, which may hold the user's text


def source_of(formula: Formula, recipe: Recipe, title: str) -> Source:
    if any(term.kind == "word" for term in formula.terms):
        text = listed([repr(name) for name in recipe.named("text")]) or "its sparse columns"
        raise AutoMLError(
            f"This model looks for terms in {text}, which only model.json can do. Export that, or "
            f"search again without those columns."
        )
    terms = {name: tuple(own) for name, own in groupby(formula.terms, lambda term: term.feature)}
    words = (case(word) for word in MISSING_WORDS for case in (str, str.lower, str.upper))
    given = [text.strip() for text in recipe.missing]
    return Source(
        formula,
        tuple(_input(name, terms[name], recipe) for name in recipe.features if name in terms),
        tuple(dict.fromkeys([*BLANKS, *words, *given])),
        tuple(number for text in given for number in _as_number(text)),
        recipe,
        title,
    )


def _input(name: str, terms: tuple[Term, ...], recipe: Recipe) -> Input:
    if recipe.kinds[name] == "date":
        return Input(name, "date", terms, date_order=recipe.date_orders.get(name, ""))
    if recipe.kinds[name] == "categorical":
        known = recipe.levels[name]
        spellings = {t.level: _spellings(t.level, known) for t in terms if t.level is not None}
        distinct = len({level.casefold() for level in known}) == len(known)
        return Input(name, "level", terms, spellings=spellings, ignore_case=distinct)
    unit, sign = recipe.units.get(name, ""), recipe.signs.get(name, "")
    replacements = [(text, "") for text in (unit, sign) if text and text != TIME]
    if recipe.decimal == ",":
        replacements.append((",", "."))
    elif sign:
        replacements.append((",", ""))  # amounts of money come with thousands
    # A database's own 1.234 looks the same, so only a column that had thousands is read so.
    grouped = recipe.decimal == "," and max(map(abs, recipe.ranges.get(name, (0,)))) >= 1000
    return Input(name, "number", terms, tuple(replacements), grouped)


def _spellings(level: str, known: Sequence[str]) -> tuple[str, ...]:
    """The level, and what other programs make of it that `predict` takes for the same."""
    forms = [level, unicodedata.normalize("NFD", level), level.replace(" ", "\N{NO-BREAK SPACE}")]
    forms += [form for pair in TRUTHS.items() if level in pair for form in pair]
    for number in _as_number(TRUTHS.get(level, level)):
        forms += [repr(number), repr(number).removesuffix(".0")]
    return tuple(form for form, found in match_levels(forms, known).items() if found == level)


def _as_number(text: str) -> list[float]:
    with suppress(ValueError):
        if abs(number := float(text)) < 1e100:
            return [number]
    return []
