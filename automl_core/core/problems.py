"""What is wrong with an input, as values that each surface puts in its own terms.

No message names a flag, an argument or a control. A problem's remedies hold options and their
values, and `Terms` spell them for the command line, for Python or for a page.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, Literal, ParamSpec, TypeAlias, TypedDict, TypeVar, Unpack

from automl_core.core.documents import from_document
from automl_core.core.records import Value

P = ParamSpec("P")
T = TypeVar("T")

Treatment: TypeAlias = Literal["stop", "settled", "note", "remark"]
"""What is done about a problem.

- `stop`: the data cannot tell, and a wrong guess would give a wrong result. It is raised.
- `settled`: one reading is safe, and was taken. The run keeps it.
- `note`: the result is right either way. The run keeps it.
- `remark`: how an ordinary file was read. It is said once, and not kept.
"""
_SHOWN = 20  # problems in one error's message


@dataclass(frozen=True)
class Remedy:
    """Options to give, where None stands for a value that the user chooses, or a command to run."""

    purpose: str  # the start of a sentence, such as "To leave it out"
    options: tuple[tuple[str, Value], ...] = ()  # by their names in Settings or ReadOptions
    command: str | None = None  # its name and arguments, such as "resume 3"


def remedy(purpose: str, /, command: str | None = None, **options: Any) -> Remedy:
    return Remedy(purpose, tuple(options.items()), command)


class Terms:
    """How a surface spells options and commands. These are Python's, and the others extend them."""

    verb = "pass"

    def name(self, option: str) -> str | None:
        """What this surface calls an option, or None if it does not have it."""
        return None if option in _NOT_IN_PYTHON else _IN_PYTHON.get(option, option)

    def option(self, option: str, value: Value) -> str | None:
        """The option with its value."""
        if (name := self.name(option)) is None:
            return None
        return f"`{name}`" if value is None else f"{name}={value!r}"

    def command(self, words: str) -> str | None:
        """What to do for this command, or None if this surface does not have it."""
        name, _, run = words.partition(" ")
        return f"call resume(X, y, run={run})" if name == "resume" else None

    def typed(self, words: str, **options: Value) -> str | None:
        """A command as it is typed in a terminal, or None if this surface is not one."""
        return None

    def sentence(self, remedy: Remedy) -> str | None:
        """The remedy in words, or None if this surface lacks one of its parts."""
        first = remedy.options[0][0] if remedy.options else ""
        if self is PYTHON and first in _DONE_IN_PYTHON:
            return f"{remedy.purpose}, {_DONE_IN_PYTHON[first]}."
        if remedy.command:
            action = self.command(remedy.command)
        else:
            options = [self.option(name, value) for name, value in remedy.options]
            action = f"{self.verb} {' and '.join(map(str, options))}" if all(options) else None
        return f"{remedy.purpose}, {action}." if action else None


PYTHON = Terms()
_IN_PYTHON = {
    "group": "groups",
    "output": "path",
    "weight": "sample_weight",
    "jobs": "n_jobs",
    "seed": "random_state",
    "interval": "level",
}
_DONE_IN_PYTHON = {"simple": "use `simple_`", "recalibrate": "call recalibrate(X, y)"}
_NOT_IN_PYTHON = {
    *("data", "test", "labels", "target", "event", "task", "carry", "along", "cluster"),
    *("header", "header_line", "data_line", "transpose"),  # where a file's table lies
    *("encoding", "sheet", "separator", "quotes"),  # how a file is written
}


class Facts(TypedDict, total=False):
    column: str | None
    line: int | None
    value: str | None
    option: str | None


@dataclass(frozen=True)
class Problem:
    code: str
    message: str  # the cause, and any mend that needs no option
    remedies: tuple[Remedy, ...] = ()
    treatment: Treatment = "note"
    column: str | None = None
    line: int | None = None
    value: str | None = None  # the cell, as typed
    option: str | None = None  # the one whose value is the cause

    @classmethod
    def stop(cls, code: str, message: str, *remedies: Remedy, **facts: Unpack[Facts]) -> Problem:
        return cls(code, message, remedies, "stop", **facts)

    @classmethod
    def settled(cls, code: str, message: str, *remedies: Remedy, **facts: Unpack[Facts]) -> Problem:
        return cls(code, message, remedies, "settled", **facts)

    @classmethod
    def note(cls, code: str, message: str, *remedies: Remedy, **facts: Unpack[Facts]) -> Problem:
        return cls(code, message, remedies, "note", **facts)

    @classmethod
    def remark(cls, message: str, *remedies: Remedy, **facts: Unpack[Facts]) -> Problem:
        return cls("note", message, remedies, "remark", **facts)

    def told(self, terms: Terms = PYTHON) -> str:
        """The message, then a sentence for each remedy that the surface has."""
        option = self.option and terms.name(self.option)
        sentences = filter(None, map(terms.sentence, self.remedies))
        return " ".join([f"{option}: {self.message}" if option else self.message, *sentences])

    def within(self, place: str) -> Problem:
        """The same problem in another file than the data, such as "In the test file"."""
        return replace(self, message=f"{place}: {self.message}")

    def dump(self) -> dict[str, Any]:
        remedies = [vars(each) | {"options": dict(each.options)} for each in self.remedies]
        return vars(self) | {"remedies": remedies}

    @classmethod
    def load(cls, document: dict[str, Any]) -> Problem:
        return from_document(cls, document)


def lasting_problems(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Those that a run keeps and shows with its results."""
    return tuple(problem for problem in problems if problem.treatment != "remark")


def as_notes(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """With those that would stop as notes, where the user has chosen to go on."""
    return tuple(replace(p, treatment="note") if p.treatment == "stop" else p for p in problems)


class AutoMLError(ValueError):
    """A mistake in the input, or a question that the data cannot answer.

    Parameters
    ----------
    cause : str
        The cause, then the mend.

    Attributes
    ----------
    problems : tuple
        Everything that was found. Each has a `code`, a `message`, its `column`, `line` and `value`
        where it has them, and `remedies`.
    """

    def __init__(
        self,
        cause: str | Sequence[Problem] = "",
        *remedies: Remedy,
        code: str = "bad_input",
        **facts: Unpack[Facts],
    ) -> None:
        found = [Problem.stop(code, cause, *remedies, **facts)] if isinstance(cause, str) else cause
        self.problems = tuple(dict.fromkeys(found))
        super().__init__(" ".join(self.lines()))

    def lines(self, terms: Terms = PYTHON) -> list[str]:
        """The message, with a line for each problem."""
        count, told = len(self.problems), [each.told(terms) for each in self.problems[:_SHOWN]]
        if count == 1:
            return told
        cut = f" The first {_SHOWN}:" if count > _SHOWN else ""
        numbered = (f"({number}) {line}" for number, line in enumerate(told, 1))
        return [f"The data has {count:,} problems.{cut}", *numbered]

    def within(self, place: str) -> AutoMLError:
        return AutoMLError([problem.within(place) for problem in self.problems])


def attach(error: BaseException, problem: Problem) -> None:
    """Adds what follows from an error of any kind, such as a run that it left unfinished."""
    error.add_note(problem.told())
    vars(error)["attached"] = (*attached(error), problem)


def attached(error: BaseException) -> tuple[Problem, ...]:
    return tuple(vars(error).get("attached", ()))


def detach(error: BaseException) -> None:
    vars(error).update(attached=(), __notes__=[])


class Problems:
    """Collects the errors of independent steps, so that one attempt shows all there is to mend."""

    def __init__(self, known: Iterable[Problem] = ()) -> None:
        self.found = list(known)

    @property
    def stops(self) -> list[Problem]:
        return [problem for problem in self.found if problem.treatment == "stop"]

    def attempt(
        self, column: str | None, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """The step's result, or None if it found a problem. That belongs to `column`, if any."""
        try:
            return step(*args, **kwargs)
        except AutoMLError as error:
            self.found += (replace(each, column=each.column or column) for each in error.problems)
        return None

    def check(self) -> None:
        if self.stops:
            raise AutoMLError(self.stops)


def unknown(kind: str, name: str, known: Iterable[str], *remedies: Remedy) -> AutoMLError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), names, n=1)
    if nearest:
        hint = f"Did you mean {names[nearest[0]]!r}?"
    else:
        hint = f"Choose from: {listed([repr(each) for each in names.values()], 20) or 'none'}."
    return AutoMLError(f"There is no {kind} {name!r}. {hint}", *remedies)


def missing_extra(purpose: str, extra: str) -> AutoMLError:
    """The error for a feature whose optional dependencies are not installed."""
    return AutoMLError(
        f"{purpose} needs the {extra!r} extra. In the project's folder, run: "
        f'pip install ".[{extra}]"'
    )


def listed(items: Sequence[str], most: int = 5) -> str:
    """A list, cut to fit a message."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
