"""What belongs to each row beside its features. It travels as one value, so none can be lost."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets


@dataclass(frozen=True, eq=False)
class RowInfo:
    y: Targets  # (rows,) positions among the classes, a regression's values, or events and times
    groups: Ints | None = None  # (rows,) rows with one code stay on one side of every split
    order: Floats | None = None  # (rows,) times; no split trains on a row later than one it scores
    weights: Floats | None = None  # (rows,) above 0: how many of the population each stands for

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> RowInfo:
        """A copy of some rows, by position or by mask."""
        return RowInfo(**{k: v[rows] for k, v in vars(self).items() if v is not None})

    @classmethod
    def joined(cls, parts: Sequence[RowInfo]) -> RowInfo:
        """The parts' rows, one part after another."""
        filled = (name for name, values in vars(parts[0]).items() if values is not None)
        return cls(**{k: np.concatenate([getattr(part, k) for part in parts]) for k in filled})

    @property
    def units(self) -> Ints:
        """(rows,) each row's group or, with no groups, the row itself, numbered from 0."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @property
    def relative_weights(self) -> Floats | None:
        """(rows,) the weights scaled to a mean of 1, as an estimator is given them."""
        return None if self.weights is None else self.weights / self.weights.mean()

    def at_prevalence(self, positive: int, share: float) -> RowInfo:
        """These rows, with each class's weights scaled so that the positive one has this share."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        classes = (self.y == positive).astype(np.intp)
        wanted = np.array([1 - share, share])[classes] * weights.sum()
        return replace(self, weights=weights * wanted / np.bincount(classes, weights)[classes])
