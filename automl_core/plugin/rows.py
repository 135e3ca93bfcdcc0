"""What a splitter is told of a table's rows, and what it may answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import AutoMLError, remedy


class Split(NamedTuple):
    train: Ints
    held_out: Ints


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that a splitter splits. A **unit**, a group or else a row, goes to one side whole.

    Parameters
    ----------
    count : int
    strata : array of shape (count,), optional
        Codes from 0, such as classes, to spread over the folds.
    groups : array of shape (count,), optional
    order : array of shape (count,), optional
        Times. Training rows must be earlier than held-out ones.
    """

    count: int
    strata: Ints | None = None
    groups: Ints | None = None
    order: Floats | None = None

    @cached_property
    def units(self) -> Ints:
        """(rows,) each row's unit, from 0."""
        if self.groups is None:
            return np.arange(self.count)
        return np.unique(self.groups, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    def shuffled(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Each unit's stratum, and the units by stratum, shuffled within it."""
        strata = np.zeros(self.unit_count, dtype=np.intp)
        if self.strata is not None:
            # A group counts for its rarest class, the one that a fold could most easily lack.
            rarity = np.argsort(np.argsort(-np.bincount(self.strata), kind="stable"))
            np.maximum.at(strata, self.units, rarity[self.strata])
        units = rng.permutation(len(strata))
        return strata, units[np.argsort(strata[units], kind="stable")]

    def sample(self, share: float, rng: np.random.Generator) -> Ints:
        """The rows of about this share of the units, from every stratum alike."""
        _, units = self.shuffled(rng)
        count = int(np.clip(round(share * len(units)), 1, len(units)))
        evenly = ((np.arange(count) + 0.5) * len(units) / count).astype(np.intp)
        return np.flatnonzero(np.isin(self.units, units[evenly]))

    def checked(self, train: Any, held_out: Any) -> Split:
        """The split in ascending order, unless it would leak."""
        sides = np.sort(train), np.sort(held_out)
        if not all(are_positions(side, self.count) for side in sides):
            wanted = f"one or more distinct positions from 0 to {self.count - 1}"
            raise AutoMLError(f"Each side of a split needs {wanted}.")
        trained = np.zeros(self.count, dtype=bool)
        trained[self.units[sides[0]]] = True
        if trained[self.units[sides[1]]].any():
            unit = "row" if self.groups is None else "group"
            raise AutoMLError(f"A split has one {unit} on both sides.")
        if self.order is not None and self.order[sides[0]].max() >= self.order[sides[1]].min():
            raise AutoMLError(
                "A split trains on a row that is not earlier than all it holds out.",
                remedy("For folds that run forward in time", outer="1x5"),
            )
        return Split(*(side.astype(np.intp) for side in sides))


def are_positions(ordered: np.ndarray, count: int) -> bool:
    """Whether a sorted array holds one or more distinct whole numbers, from 0 and under `count`."""
    whole = ordered.ndim == 1 and ordered.size and ordered.dtype.kind in "iu"
    return bool(whole and np.diff(ordered).all() and ordered[0] >= 0 and ordered[-1] < count)
