"""How a broken rule is reported."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from automl_core.core.problems import AutoMLError
from automl_core.plugin.calls import FAILURES, cause
from automl_core.plugin.contracts import Record

ROUNDING = 1e-5  # wide enough for a plugin that computes in single precision


@dataclass(frozen=True)
class Case:
    """A record in one situation."""

    record: Record
    situation: str

    @contextmanager
    def rule(self, name: str) -> Iterator[None]:
        """Whatever is raised inside counts as breaking this rule."""
        try:
            with warnings.catch_warnings(action="ignore"):  # the tables are made to provoke them
                yield
        except FAILURES as error:
            raise AutoMLError(
                f"The {self.record.kind} {self.record.name!r} breaks the rule {name!r} "
                f"{self.situation}. {cause(error)}"
            ) from error


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AutoMLError(otherwise)


def require_close(
    found: ArrayLike, expected: ArrayLike, otherwise: str, tolerance: float = ROUNDING
) -> None:
    same_shape = np.shape(found) == np.shape(expected)
    require(same_shape and np.allclose(found, expected, tolerance, tolerance), otherwise)


def check_record(record: Record, kind: type[Record]) -> None:
    require(isinstance(record, kind), f"This check takes a {kind.__name__}, not {record!r}.")
    with Case(record, "when it is sent to another process").rule("workers"):
        cloudpickle.dumps(record)
