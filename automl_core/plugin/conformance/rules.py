"""How a broken rule is reported, and the rules that several kinds of plugin share."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import cloudpickle
import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Matrix
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params
from automl_core.plugin.calls import FAILURES, cause, read_only
from automl_core.plugin.conformance.examples import ROWS
from automl_core.plugin.contracts import Record

ROUNDING = 1e-5  # wide enough for a plugin that computes in single precision
WEIGHTS = read_only(np.resize([0.1, 0.4, 1.0, 2.5], ROWS))


@dataclass(frozen=True)
class Case:
    """A record in one situation."""

    record: Record
    situation: str

    @classmethod
    def on(cls, record: Record, table: str, params: Params) -> "Case":
        values = ", ".join(f"{name}={value!r}" for name, value in params.items())
        return cls(record, f"on {table}" + (values and f" ({values})"))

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
    found: Floats, expected: Floats, otherwise: str, tolerance: float = ROUNDING
) -> None:
    same = found.shape == expected.shape and np.allclose(found, expected, tolerance, tolerance)
    require(same, otherwise)


def check_weights(case: Case, output_with: Callable[[Floats], Floats]) -> None:
    with case.rule("weights"):
        complaint = "Uneven weights change nothing. Use them, or leave `weighted` unset."
        require(not np.array_equal(output_with(WEIGHTS), output_with(np.ones(ROWS))), complaint)


@contextmanager
def unchanged(case: Case, *inputs: Matrix) -> Iterator[list[Matrix]]:
    """Gives writable copies, so that a write is reported as such and not as a crash."""
    copies = [deepcopy(array) for array in inputs]
    yield copies
    with case.rule("unchanged input"):
        for pair in zip(inputs, copies, strict=True):
            before, after = (array.toarray() if sp.issparse(array) else array for array in pair)
            same = np.array_equal(before, after, equal_nan=not before.dtype.names)
            require(same, "It wrote to an array that it was given. Work on a copy.")


def check_record(record: Record, kind: type[Record]) -> None:
    require(isinstance(record, kind), f"This check takes a {kind.__name__}, not {record!r}.")
    with Case(record, "when it is sent to another process").rule("workers"):
        cloudpickle.dumps(record)
