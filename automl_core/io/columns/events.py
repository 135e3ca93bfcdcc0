"""A time to an event: the target's times, and the column that says whether the event ended them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Targets, outcomes
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.io.columns.levels import match_levels, one_spelling, read_levels
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.columns.target import Target, present_rows, read_target
from automl_core.io.columns.units import find_unit, unit_note
from automl_core.io.grid import Grid, shown

_OPPOSITE = re.compile(r"(?i)cens|cnsr|alive|living|surviv(ed|or)|active|free|^no(ne|t)?\b")
_EVENT = re.compile(r"(?i)dead|death|died|deceased|event|relaps|recur|progress|fail|^yes$")
_UNEVEN = 0.1  # how much more often one kind of row may lack its time than the other


def learn_outcome(reader: NumberReader, j: int, event: int) -> Target:
    grid, options = reader.grid, reader.options
    if options.task not in (None, "survival"):
        message = f"An event column makes a survival run, not {options.task}. Leave it out."
        raise AutoMLError(message, option="task")
    labels = _event_labels(reader, event)
    unit = find_unit(reader.present(j)) if reader.read(j).strays else None
    target = read_outcome(reader, j, event, labels, unit)
    meant = grid.value_labels.get(grid.names[event], {}).get(labels[0], labels[0])
    task = (
        f"The task is survival. The event is {shown(meant)} in {grid.names[event]!r}, which "
        f"{target.y['event'].sum():,} of {len(target.y):,} rows have. The others are censored."
    )
    remarks = map(Problem.remark, (task, *([unit_note(grid.names[j], unit)] if unit else [])))
    return replace(target, problems=(*remarks, *target.problems), unit=unit)


def read_outcome(
    reader: NumberReader, j: int, event: int, labels: tuple[str, ...], unit: str | None
) -> Target:
    """`labels` are the event's, and then those of censoring. An empty one is an empty cell."""
    grid, times = reader.grid, read_target(reader, j, (), unit)
    if (negative := times.rows[times.y < 0]).size:
        cell = grid.cells(j)[negative[0]]
        message = (
            f"{shown(cell)} is negative, which a time to an event cannot be. Such rows: "
            f"{len(negative):,}. Correct them."
        )
        raise grid.error(negative[0], j, message, remedy("If it is a code", missing=cell))
    words = _words(reader, event)
    known = match_levels(filter(None, dict.fromkeys(words)), [*filter(None, labels)])
    strangers = [word for word, label in known.items() if label is None]
    if len(strangers) > (len(labels) == 1):  # with no censored row, training had no word for it
        message = (
            f"{shown(strangers[-1])} is not one of training's values "
            f"({listed([*map(shown, labels)])}). Code the event as it was."
        )
        raise grid.error(words.index(strangers[-1]), event, message)
    stated, problems = present_rows(grid, event, [bool(word) or "" in labels for word in words])
    happened = np.array([known.get(word or "") == labels[0] for word in words])
    _require_times(grid, j, happened[stated], np.isin(stated, times.rows))
    kept = np.isin(times.rows, stated)
    y = outcomes(happened[times.rows[kept]], times.y[kept])
    return Target(times.rows[kept], y, (), (*times.problems, *problems), events=labels)


def _require_times(grid: Grid, j: int, happened: Targets, timed: Targets) -> None:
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
                f"{lacking.sum():,} of the {len(lacking):,} {kind} have no value of "
                f"{grid.names[j]!r}, and the risks would be wrong without them. Give each the time "
                f"{time}.",
                code="missing_times",
                column=grid.names[j],
            )


def _words(reader: NumberReader, j: int) -> list[str | None]:
    """Numbers are spelt one way, so that 1 and 1.0 are one value."""
    if not (parsed := reader.read(j)).strays:
        return [None if np.isnan(value) else f"{value:.15g}" for value in parsed.values.tolist()]
    words = read_levels(reader.words(j), reader.markers)
    return [word or None for word in one_spelling(word or "" for word in words)]


def _event_labels(reader: NumberReader, j: int) -> tuple[str, ...]:
    """The event's value, then those of censoring."""
    name, options, words = reader.grid.names[j], reader.options, _words(reader, j)
    values, meanings = sorted(filter(None, set(words))), reader.grid.value_labels.get(name, {})
    said = {value: meanings.get(value, value) for value in values}
    found = listed([*map(shown, said.values())]) or "nothing"

    def value_of(typed: str, option: str) -> str:
        """As typed, it is the value or the file's label for it."""
        label = match_levels([typed], said.values())[typed]
        value = next((v for v in values if said[v] == label), match_levels([typed], values)[typed])
        if value is None:
            raise AutoMLError(f"{typed!r} is not in {name!r}, which holds {found}.", option=option)
        return value

    censored = [*dict.fromkeys(typed and value_of(typed, "censored") for typed in options.censored)]
    event = None if options.positive is None else value_of(options.positive, "positive")
    rest = [value for value in values if value not in censored]
    if len(rest) > (1 if censored else 2) or (event is not None and event in censored):
        raise AutoMLError(
            f"{name!r} holds {found}, and a run takes one event. An outcome that rules the event "
            f"out, such as death from another cause, is a competing risk, which is not supported.",
            remedy("For each value that only ends follow-up, such as lost", censored=None),
            code="competing_risks",
            column=name,
        )
    if len(values) == 1 and None in words and not censored:
        message = f"{name!r} holds only {found} and empty cells, so no row would be censored."
        raise AutoMLError(message, remedy("If those are censored", censored=""), column=name)
    if event is None:
        event = rest[0] if censored and rest else _plain_event(name, said, bool(meanings))
    return (event, *(value for value in values if value != event), *[""] * ("" in censored))


def _plain_event(name: str, said: Mapping[str, str], labelled: bool) -> str:
    """1, true or yes, where neither the column's name nor its labels speak against that."""
    digits = {digit: value for value, digit in match_levels(said, ("0", "1")).items()}
    found = listed([*map(shown, said.values())]) or "nothing"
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
