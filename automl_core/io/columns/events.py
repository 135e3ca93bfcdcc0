"""A time to an event: the target's times, and the column that says whether the event ended them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats, outcomes
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.core.table import Dataset
from automl_core.io.columns.levels import match_levels, read_levels
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.target import Target, present_rows, read_target
from automl_core.io.columns.units import find_unit, unit_note
from automl_core.io.grid import shown

_PLAIN = ("0", "1")  # and whatever matches these, such as false and true
_OPPOSITE = re.compile(r"cens|alive|living|surviv(ed|or)|active|free", re.IGNORECASE)
_STATUS = re.compile(
    r"\b(f?status|fustat|events?|cens(or(ed|ing)?)?|dead|death|died|deceased|relapsed?|recurrence"
    r"|progress(ed|ion)|fail(ed|ure)|churn(ed)?|arrest|os|pfs|dfs|rfs)\b"
)
_FOLLOW_UP = re.compile(
    r"\b((fu|surv|[dprs]f?s?|os)?time|follow ?up|fu|duration|tenure|survival|tte"
    r"|(os|[dpr]fs) (days|weeks|months|years)|(days|weeks|months|years) to)\b"
    r"|^(days?|weeks?|months?|years)$"
)


def learn_outcome(reader: NumberReader, j: int, event: int) -> Target:
    grid, options = reader.grid, reader.options
    if options.task not in (None, "survival"):
        raise AutoMLError(
            f"An event column makes a survival run, not {options.task}. Leave it out.",
            option="task",
        )
    name = grid.names[event]
    labels = event_labels(name, event_words(reader, event), options.positive)
    unit = find_unit(reader.present(j)) if reader.read(j).strays else None
    target = read_outcome(reader, j, event, labels, unit)
    note = (
        f"The task is survival. The event is {shown(labels[0])} in {name!r}, which "
        f"{target.y['event'].sum():,} of {len(target.y):,} rows have. The others are censored."
    )
    problems = target.problems
    if options.positive is None and _OPPOSITE.search(name):
        message = (
            f"{shown(labels[0])} in {name!r} is taken to be the event, though the name suggests "
            f"that it means censored."
        )
        problems += (
            Problem.note(
                "event_coding", message, remedy("To say which value is the event", positive=None)
            ),
        )
    notes = (note, *([unit_note(grid.names[j], unit)] if unit else []))
    return replace(target, problems=(*map(Problem.remark, notes), *problems), unit=unit)


def read_outcome(
    reader: NumberReader, j: int, event: int, labels: tuple[str, ...], unit: str | None
) -> Target:
    """`labels` are the event's and, if training had censored rows, theirs."""
    grid, times = reader.grid, read_target(reader, j, (), unit)
    if (negative := times.rows[times.y < 0]).size:
        cell = grid.cells(j)[negative[0]]
        raise grid.error(
            negative[0],
            j,
            f"{shown(cell)} is negative, which a time to an event cannot be. Such rows: "
            f"{len(negative):,}. Correct them.",
            remedy("If it is a code", missing=cell),
        )
    words = event_words(reader, event)
    known = match_levels(filter(None, dict.fromkeys(words)), labels)
    strangers = [word for word, label in known.items() if label is None]
    if len(strangers) + len(labels) > 2:
        raise AutoMLError(
            f"{grid.where(words.index(strangers[-1]), event)}: {shown(strangers[-1])} is not one "
            f"of training's values ({listed([*map(shown, labels)])}). Code the event as it was."
        )
    stated, problems = present_rows(grid, event, [word is not None for word in words])
    happened = np.array([known.get(word or "") == labels[0] for word in words])
    kept = np.isin(times.rows, stated)
    rows = times.rows[kept]
    if not len(rows) or (happened[rows].all() and not happened[stated].all()):
        raise AutoMLError(
            f"No censored row has a value of {grid.names[j]!r}. Give each the time at which it "
            "was last known to be event-free."
        )
    y = outcomes(happened[rows], times.y[kept])
    return Target(rows, y, (), (*times.problems, *problems), events=labels)


def censoring_problems(dataset: Dataset) -> Iterator[Problem]:
    """A warning if an ordinary target seems to be half of a time to an event."""
    layout, target = dataset.table.layout, dataset.target
    columns = dict(zip((*layout.numeric, *layout.categorical), dataset.table.dense.T, strict=True))
    if _is_status(target, dataset.y):
        times = (name for name in layout.numeric if _is_follow_up(name, columns[name]))
        time, status = next(times, None), target
        harm = f"{time!r} is then known only afterwards, and the estimate is too good"
    elif _is_follow_up(target, dataset.y):
        time = target
        status = next((name for name, own in columns.items() if _is_status(name, own)), "")
        harm = "many times are then cut short, and the predictions are too low"
    else:
        return
    if time and status:
        message = (
            f"{status!r} and {time!r} look like an event and its follow-up time. If so, {harm}."
        )
        yield Problem.note(
            "looks_censored",
            message,
            remedy("To model the time to the event", target=time, event=status),
        )


def event_words(reader: NumberReader, j: int) -> list[str | None]:
    """Numbers are spelt one way, so that 1 and 1.0 are one value."""
    if not (parsed := reader.read(j)).strays:
        return [None if np.isnan(value) else f"{value:.15g}" for value in parsed.values.tolist()]
    words = read_levels(reader.words(j), frozenset(reader.markers))
    first: dict[str, str] = {}
    return [word and first.setdefault(word.casefold(), word) for word in words]


def event_labels(name: str, words: list[str | None], positive: str | None) -> tuple[str, ...]:
    """The event's value, then the other. Only 0 and 1, or false and true, go without saying."""
    values = sorted(filter(None, set(words)))
    found = listed([*map(shown, values)])
    if not 0 < len(values) <= 2:
        raise AutoMLError(
            f"An event column needs two values, for the event and for censoring, and {name!r} has "
            f"{len(values):,}{f': {found}' * bool(values)}. Competing risks are not supported."
        )
    if positive is not None:
        if (event := match_levels([positive], values)[positive]) is None:
            raise AutoMLError(
                f"{positive!r} is not in {name!r}, which holds {found}.", option="positive"
            )
    else:
        plain = {digit: value for value, digit in match_levels(values, _PLAIN).items()}
        if None in plain:
            ways = (remedy(f"If {shown(value)} is the event", positive=value) for value in values)
            raise AutoMLError(f"{name!r} holds {found}.", *ways)
        if (event := plain.get("1")) is None:
            raise AutoMLError(f"No row has the event: {name!r} holds only {found}.", option="event")
    return (event, *(value for value in values if value != event))


def _spaced(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def _is_status(name: str, values: Floats) -> bool:
    spaced = _spaced(name)
    named = _STATUS.search(spaced) and not re.search(r"marital|smok|employ|meno", spaced)
    return bool(named) and 2 <= len(np.unique(values[~np.isnan(values)])) <= 3


def _is_follow_up(name: str, values: Floats) -> bool:
    """A planned term, such as a loan's, takes only a few values however many rows there are."""
    named, fewest = _FOLLOW_UP.search(_spaced(name)), max(5, np.cbrt(len(values)))
    return bool(named) and not (values < 0).any() and len(np.unique(values)) > fewest
