"""Stratified, grouped splits, for every loop."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from automl_core.arrays import Ints
from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError

MAX_SEARCHES = 10_000


@dataclass(frozen=True)
class Outer:
    """An outer scheme, as `--outer` spells it."""

    kind: Literal["folds", "loo", "holdout", "none"]
    repeats: int = 1
    folds: int = 0
    share: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Outer:
        spelt = text.strip().lower()
        if spelt in ("loo", "none"):
            return cls("loo" if spelt == "loo" else "none")
        if match := re.fullmatch(r"(?:([1-9]\d{0,8})[x×])?([2-9]|[1-9]\d{1,8})", spelt):
            return cls("folds", int(match[1] or 1), int(match[2]))
        if match := re.fullmatch(r"holdout(?::(0?\.0*[1-9]\d*))?", spelt):
            return cls("holdout", share=float(match[1] or 0.3))
        raise AutoMLError(
            f"--outer {text!r} is not a scheme. Use auto, REPEATSxFOLDS (such as 5x10, with at "
            "least 2 folds), loo, holdout:SHARE (such as holdout:0.3) or none."
        )

    def __str__(self) -> str:
        if self.kind == "folds":
            return f"{self.repeats}x{self.folds}"
        return f"holdout:{np.format_float_positional(self.share)}" if self.share else self.kind

    def assign(self, data: Dataset, seed: int) -> Ints:
        """(repeats, rows) the fold, from 1, that holds each row out; 0 if none does."""
        searches = units(data) if self.kind == "loo" else self.repeats * self.folds
        if searches > MAX_SEARCHES:
            raise AutoMLError(
                f"--outer {self} means {searches:,} searches, and the limit is {MAX_SEARCHES:,}. "
                "Use fewer folds or repeats, such as 2x10."
            )
        rng = np.random.default_rng(seed)
        if self.kind == "folds":
            return 1 + np.stack([deal(data, self.folds, rng) for _ in range(self.repeats)])
        if self.kind == "loo":
            return 1 + _unit_codes(data)[None]
        if self.kind == "none":
            return np.empty((0, len(data)), dtype=np.intp)
        held_out = np.zeros((1, len(data)), dtype=np.intp)
        held_out[0, sample(data, self.share, rng)] = 1
        return held_out


def units(data: Dataset) -> int:
    """How many things can be dealt to folds: groups if there are any, or else rows."""
    return len(data) if data.groups is None else len(np.unique(data.groups))


def feasible_folds(data: Dataset, wanted: int) -> int:
    """As many as leave two classes in every fold. Rarer classes do not cost folds."""
    limits = [wanted, units(data)]
    if data.classes:
        limits.append(max(2, np.sort(np.bincount(data.y, minlength=2))[-2]))
    return int(min(limits))


def cross_validation(data: Dataset, wanted: int, seed: int) -> list[tuple[Ints, Ints]]:
    """(train, test) rows for each fold."""
    count = feasible_folds(data, wanted)
    if count < 2:
        raise AutoMLError("One row or group cannot be split into folds. Add rows, or more groups.")
    folds = deal(data, count, np.random.default_rng(seed))
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(count)]


def deal(data: Dataset, count: int, rng: np.random.Generator) -> Ints:
    """(rows,) a fold from 0 for each row, with each class spread evenly and groups kept whole."""
    codes, strata, order = _shuffled_units(data, rng)
    folds = np.empty(len(order), dtype=np.intp)
    if data.groups is None:
        folds[order] = np.arange(len(order)) % count
        return folds
    sizes = np.bincount(codes)
    loads = np.zeros((strata.max() + 1, count))
    for unit in order[np.argsort(-sizes[order], kind="stable")]:
        folds[unit] = np.lexsort([loads.sum(axis=0), loads[strata[unit]]])[0]
        loads[strata[unit], folds[unit]] += sizes[unit]
    return folds[codes]


def sample(data: Dataset, share: float, rng: np.random.Generator) -> Ints:
    """The rows of about this share of the groups, or of the rows, from every class alike."""
    codes, _, order = _shuffled_units(data, rng)
    count = int(np.clip(round(share * len(order)), 1, len(order)))
    evenly = ((np.arange(count) + 0.5) * len(order) / count).astype(np.intp)
    return np.flatnonzero(np.isin(codes, order[evenly]))


def _unit_codes(data: Dataset) -> Ints:
    if data.groups is None:
        return np.arange(len(data))
    return np.unique(data.groups, return_inverse=True)[1]


def _shuffled_units(data: Dataset, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Each row's unit; each unit's stratum; the units by stratum, shuffled within it."""
    codes = _unit_codes(data)
    strata = np.zeros(codes.max() + 1, dtype=np.intp)
    if data.classes:
        # A group counts for its rarest class, the one that a fold could most easily lack.
        rarity = np.argsort(np.argsort(-np.bincount(data.y), kind="stable"))
        np.maximum.at(strata, codes, rarity[data.y])
    shuffled = rng.permutation(len(strata))
    return codes, strata, shuffled[np.argsort(strata[shuffled], kind="stable")]
