"""Held-out predictions, lined up so that each row of the table is one column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from automl_core.arrays import Floats, Ints, Targets
from automl_core.records import HeldOut, Settings
from automl_core.stats.intervals import Sample


@dataclass(frozen=True, eq=False)
class Panel:
    actual: Targets  # (rows,)
    predicted: Targets  # (repeats, rows)
    probabilities: Floats  # (repeats, rows, classes); no classes for regression
    folds: Ints  # (repeats, rows)
    positive: int
    sample: Sample

    @property
    def classes(self) -> int:
        return int(self.probabilities.shape[2])

    @classmethod
    def of(cls, folds: Sequence[HeldOut], classes: Sequence[str], settings: Settings) -> Panel:
        """A single fold is a holdout: independent of the model that it scores."""
        ordered = sorted(folds, key=lambda fold: (fold.repeat, fold.fold))
        repeats = [list(same) for _, same in groupby(ordered, key=lambda fold: fold.repeat)]
        orders = [np.argsort(np.concatenate([f.rows for f in repeat])) for repeat in repeats]

        def stacked(field: str) -> np.ndarray:
            return np.stack(
                [
                    np.concatenate([_per_row(fold, field) for fold in repeat])[order]
                    for repeat, order in zip(repeats, orders, strict=True)
                ]
            )

        predicted = stacked("predicted")
        groups = None if folds[0].groups is None else stacked("groups")[0]
        return cls(
            stacked("actual")[0],
            predicted,
            stacked("probabilities") if classes else np.empty((*predicted.shape, 0)),
            stacked("fold"),
            positive_class(classes, settings),
            Sample(settings.confidence, groups, independent=len(folds) == 1),
        )

    def part(self, repeat: int, rows: np.ndarray) -> Panel:
        """Some rows of one repeat."""
        return Panel(
            self.actual[rows],
            self.predicted[repeat, rows][None],
            self.probabilities[repeat, rows][None],
            self.folds[repeat, rows][None],
            self.positive,
            Sample(self.sample.confidence),
        )


def positive_class(classes: Sequence[str], settings: Settings) -> int:
    return classes.index(settings.positive) if settings.positive in classes else 1


def _per_row(fold: HeldOut, field: str) -> np.ndarray:
    return np.full(len(fold.rows), fold.fold) if field == "fold" else getattr(fold, field)
