"""A time to an event: the target's times, and the column that says whether the event ended them."""

import re
from collections.abc import Mapping

import numpy as np

from automl_core.core.arrays import Targets, outcomes
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.io.columns.cells import Cells
from automl_core.io.columns.kinds import unit_remarks
from automl_core.io.columns.levels import match_levels, read_names
from automl_core.io.columns.numbers import find_unit
from automl_core.io.columns.target import Target, present_rows, read_target
from automl_core.io.grid import shown

_OPPOSITE = re.compile(r"(?i)cens|cnsr|alive|living|surviv(ed|or)|active|free|^no(ne|t)?\b")
_EVENT = re.compile(r"(?i)dead|death|died|deceased|event|relaps|recur|progress|fail|^yes$")
_UNEVEN = 0.1  # how much more often one kind of row may lack its time than the other


def learn_outcome(time: Cells, event: Cells) -> Target:
    """Training's times and events."""
    if (task := time.options.task) not in (None, "survival"):
        message = f"An event column makes a survival run, not {task}. Leave it out."
        raise AutoMLError(message, option="task")
    labels, unit = _event_labels(event), find_unit(time.present) if time.plain.strays else None
    target = read_outcome(time, event, labels, unit)
    meant = event.labels.get(labels[0], labels[0])
    message = (
        f"The task is survival. The event is {shown(meant)} in {event.name!r}, which "
        f"{target.y['event'].sum():,} of {len(target.y):,} rows have. The others are censored."
    )
    return target.noting(Problem.remark(message), *unit_remarks(time, unit))


def read_outcome(time: Cells, event: Cells, labels: tuple[str, ...], unit: str | None) -> Target:
    """`labels` are the event's, and then those of censoring. An empty one is an empty cell."""
    times = read_target(time, (), unit)
    if (negative := times.rows[times.y < 0]).size:
        cell = time.typed[negative[0]]
        message = (
            f"{shown(cell)} is negative, which a time to an event cannot be. Such rows: "
            f"{len(negative):,}. Correct them."
        )
        raise time.error(negative[0], message, remedy("If it is a code", missing=cell))
    words = _words(event)
    known = match_levels(filter(None, dict.fromkeys(words)), [*filter(None, labels)])
    strangers = [word for word, label in known.items() if label is None]
    allowed = 1 if len(labels) == 1 else 0  # with no censored row, training had no word for it
    if len(strangers) > allowed:
        message = (
            f"{shown(strangers[-1])} is not one of training's values "
            f"({listed([*map(shown, labels)])}). Code the event as it was."
        )
        raise event.error(words.index(strangers[-1]), message)
    stated, problems = present_rows(event, [bool(word) or "" in labels for word in words])
    happened = np.array([known.get(word) == labels[0] for word in words])
    _require_times(time.name, happened[stated], np.isin(stated, times.rows))
    kept = np.isin(times.rows, stated)
    y = outcomes(happened[times.rows[kept]], times.y[kept])
    return Target(times.rows[kept], y, (), (*times.problems, *problems), unit, labels)


def _require_times(name: str, happened: Targets, timed: Targets) -> None:
    """Leaving out mostly censored rows would raise every risk, and mostly events lower it."""
    for kind, rows, time in (
        ("censored rows", ~happened, "at which it was last known to be event-free"),
        ("rows with the event", happened, "of its event"),
    ):
        lacking, others = ~timed[rows], ~timed[~rows]
        if not lacking.any():
            continue
        gap, share = lacking.mean() - (others.mean() if len(others) else 0), 1 - timed.mean()
        chance = 2 * np.sqrt(share * (1 - share) * (1 / len(lacking) + 1 / max(len(others), 1)))
        if lacking.all() or gap > max(_UNEVEN, chance):
            raise AutoMLError(
                f"{lacking.sum():,} of the {len(lacking):,} {kind} have no value of {name!r}, and "
                f"the risks would be wrong without them. Give each the time {time}.",
                code="missing_times",
                column=name,
            )


def _words(event: Cells) -> list[str]:
    """Each row's value, or "" for none. Numbers are spelt one way, so that 1 and 1.0 are one."""
    if event.plain.strays:
        return read_names(event.words, event.reader.markers)
    return ["" if np.isnan(value) else f"{value:.15g}" for value in event.plain.values.tolist()]


def _event_labels(cells: Cells) -> tuple[str, ...]:
    """The event's value, then those of censoring."""
    name, options, words = cells.name, cells.options, set(_words(cells))
    values = sorted(words - {""})
    said = {value: cells.labels.get(value, value) for value in values}
    found = listed([*map(shown, said.values())]) or "nothing"

    def value_of(typed: str, option: str) -> str:
        """As typed, it is the value or the file's label for it."""
        label = match_levels([typed], said.values())[typed]
        value = next((v for v in values if said[v] == label), match_levels([typed], values)[typed])
        if value is None:
            raise AutoMLError(f"{typed!r} is not in {name!r}, which holds {found}.", option=option)
        return value

    censored = {value_of(typed, "censored") if typed else "" for typed in options.censored}
    event = None if options.positive is None else value_of(options.positive, "positive")
    rest = [value for value in values if value not in censored]
    if len(rest) > (1 if censored else 2) or event in censored:
        raise AutoMLError(
            f"{name!r} holds {found}, and a run takes one event. An outcome that rules the event "
            f"out, such as death from another cause, is a competing risk, which is not supported.",
            remedy("For each value that only ends follow-up, such as lost", censored=None),
            code="competing_risks",
            column=name,
        )
    if len(values) == 1 and "" in words and not censored:
        message = f"{name!r} holds only {found} and empty cells, so no row would be censored."
        raise AutoMLError(message, remedy("If those are censored", censored=""), column=name)
    if event is None:
        event = (
            rest[0] if censored and rest else _plain_event(name, said, found, bool(cells.labels))
        )
    empty = [""] if "" in censored else []
    return (event, *(value for value in values if value != event), *empty)


def _plain_event(name: str, said: Mapping[str, str], found: str, labelled: bool) -> str:
    """1, true or yes, where neither the column's name nor its labels speak against that."""
    digits = {digit: value for value, digit in match_levels(said, ("0", "1")).items()}
    if None not in digits and "1" not in digits:
        raise AutoMLError(f"No row has the event: {name!r} holds only {found}.", column=name)
    doubt = f"{name!r} holds {found}."
    if None not in digits:
        one, zero = said[digits["1"]], said.get(digits.get("0", ""), "")
        agreed = not labelled or _EVENT.search(one) or _OPPOSITE.search(zero)
        if _OPPOSITE.search(name):
            doubt = f"By its name, {shown(one)} in {name!r} may mean censored, and not the event."
        elif agreed and not (labelled and _OPPOSITE.search(one)):
            return digits["1"]
    ways = (remedy(f"If {shown(word)} is the event", positive=word) for word in said.values())
    raise AutoMLError(doubt, *ways, code="event_coding", column=name)
