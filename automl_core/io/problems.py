"""Everything that is wrong with a file, so that one attempt shows all there is to mend."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from automl_core.core.problems import AutoMLError

P = ParamSpec("P")
T = TypeVar("T")

_SHOWN = 20


@dataclass(frozen=True)
class Problem:
    column: str | None  # None where it concerns a row or the whole file
    message: str


class ReadingError(AutoMLError):
    """One or more problems. The message lists the first, and `problems` holds them all."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)  # so that it can be pickled

    @property
    def lines(self) -> list[str]:
        """The message, with a line for each problem."""
        count = len(self.problems)
        if count == 1:
            return [self.problems[0].message]
        lines = [f"({n}) {problem.message}" for n, problem in enumerate(self.problems[:_SHOWN], 1)]
        cut = f" The first {_SHOWN}:" if count > _SHOWN else ""
        return [f"The data has {count:,} problems.{cut}", *lines]

    def __str__(self) -> str:
        return " ".join(self.lines)


class Problems:
    """Collects the errors of steps that do not depend on each other."""

    def __init__(self, known: Iterable[Problem] = ()) -> None:
        self.found = list(known)

    def attempt(
        self, column: str | None, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """The step's result, or None if it found a problem."""
        try:
            return step(*args, **kwargs)
        except ReadingError as error:
            self.found += error.problems
        except AutoMLError as error:
            self.found.append(Problem(column, str(error)))
        return None

    def check(self) -> None:
        if self.found:
            raise ReadingError(self.found)
