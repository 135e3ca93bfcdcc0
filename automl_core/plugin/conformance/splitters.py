"""The rules for a splitter."""

from itertools import islice

import numpy as np

from automl_core.plugin.conformance.rules import Case, check_record, require
from automl_core.plugin.contracts import Splitter
from automl_core.plugin.rows import Rows

ROWS = 120
_POSITIONS = np.arange(ROWS)
TABLES = {
    "rows with no strata": Rows(ROWS),
    "rows of three classes": Rows(ROWS, strata=_POSITIONS % 3),
    "rows in groups": Rows(ROWS, strata=_POSITIONS % 2, groups=7 * (_POSITIONS % 30)),
}


def check_splitter(splitter: Splitter) -> None:
    """Splits small tables, with and without classes and groups.

    Parameters
    ----------
    splitter : Splitter

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(splitter, Splitter)
    for description, rows in TABLES.items():
        _check(splitter, rows, Case(splitter, f"on {description}"))


def _check(splitter: Splitter, rows: Rows, case: Case) -> None:
    def folds() -> list[list[list[int]]]:
        found = splitter.split(rows, splitter.size, np.random.default_rng(0))
        return [[np.asarray(side).tolist() for side in pair] for pair in islice(found, 10 * ROWS)]

    with case.rule("runs"):
        first = folds()
    with case.rule("valid splits"):
        require(first, "It yields no split.")
        for train, held_out in first:
            rows.checked(train, held_out)
    with case.rule("repeatable"):
        require(folds() == first, "One seed gave two results. Draw only from `rng`.")
