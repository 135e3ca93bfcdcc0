"""The outer scheme: how it is spelt, the splits that it gives, and what is wrong with them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.problems import AutoMLError, Problem, listed
from automl_core.core.table import Dataset
from automl_core.plugin import calls
from automl_core.plugin.contracts import Splitter
from automl_core.plugin.rows import Rows, Split
from automl_core.search.checks import FEWEST_GROUPS

Fold: TypeAlias = tuple[int | None, int | None]
"""A search's repeat and fold, from 1."""

FINAL: Fold = (None, None)
MOST_SEARCHES = 10_000

_SIZE = r"(?:(?P<repeats>[1-9]\d{0,8})[xX×])?(?:(?P<count>\d{1,9})|(?P<share>0?\.\d+))"


@dataclass(frozen=True)
class Outer:
    """Spelt NAME, NAME:SIZE or NAME:REPEATSxSIZE. The table's usual splitter needs no name."""

    name: str | None
    repeats: int = 1
    size: int | float | None = None

    @classmethod
    def parse(cls, text: str) -> Outer:
        for form in (_SIZE, rf"(?P<name>[A-Za-z][\w-]*)(?::{_SIZE})?"):
            if match := re.fullmatch(form, text.strip()):
                count, share = match["count"], match["share"]
                size = int(count) if count else float(share) if share else None
                return cls(match.groupdict().get("name"), int(match["repeats"] or 1), size)
        return cls(text)  # no splitter can have such a name, so `resolve` refuses it

    def __str__(self) -> str:
        if self.size is None:
            return str(self.name)
        size = np.format_float_positional(self.size, trim="-")
        if isinstance(self.size, int) or self.repeats > 1:
            size = f"{self.repeats}x{size}"
        return f"{self.name}:{size}" if self.name else size

    def resolve(
        self, offered: Mapping[str, Splitter], usual: Splitter
    ) -> tuple[Outer, Splitter | None]:
        """The scheme in full, and its splitter. The scheme `none` has none."""
        if str(self).casefold() == "none":
            return Outer("none"), None
        names = {name.casefold(): splitter for name, splitter in offered.items()}
        splitter = usual if self.name is None else names.get(self.name.casefold())
        if splitter is None or not (self.size is None or splitter.fits(self.size)):
            examples = (Outer(name, 1, each.size) for name, each in offered.items())
            raise AutoMLError(
                f"{str(self)!r} is not a scheme. Use auto, none, REPEATSxFOLDS (such as 5x10, with "
                f"at least 2 folds), or a splitter: {', '.join(map(str, examples))}.",
                option="outer",
            )
        name = None if splitter is usual else splitter.name
        return replace(self, name=name, size=self.size or splitter.size), splitter


@dataclass(frozen=True, eq=False)
class OuterSplits:
    """Kept without the training rows, of which leave-one-out would have a square number."""

    rows: int
    held_out: Mapping[Fold, Ints]
    unused: Mapping[Fold, Ints]  # neither trained on nor held out

    @classmethod
    def make(cls, splitter: Splitter | None, outer: Outer, rows: Rows, seed: int) -> OuterSplits:
        """A splitter that holds a row out again has started a new repeat."""
        held_out: dict[Fold, Ints] = {}
        unused: dict[Fold, Ints] = {}
        rng, everything, repeat = np.random.default_rng(seed), np.arange(rows.count), 0
        for done in range(outer.repeats):
            seen, fold = np.ones(rows.count, dtype=bool), 0
            splits = calls.splits(splitter, rows, outer.size, rng) if splitter else ()
            for split in islice(splits, MOST_SEARCHES + 1):
                if rows.order is not None and not np.ptp(rows.order[split.train]):
                    continue  # its search could make no inner fold
                if seen[split.held_out].any():
                    seen[:], repeat, fold = False, repeat + 1, 0
                seen[split.held_out], fold = True, fold + 1
                held_out[repeat, fold] = split.held_out
                unused[repeat, fold] = np.delete(everything, np.concatenate(split))
            if (searches := len(held_out) * outer.repeats // (done + 1)) > MOST_SEARCHES:
                raise AutoMLError(
                    f"{outer} means {searches:,} searches, and the limit is {MOST_SEARCHES:,}. Use "
                    f"fewer folds or repeats, such as 2x10.",
                    option="outer",
                )
        if splitter and rows.order is not None and not held_out:
            raise AutoMLError(
                f"{outer} leaves too few times to train on: nested folds that run forward need "
                f"two, and a later one to hold out. Order the rows by finer times.",
                option="outer",
            )
        return cls(rows.count, held_out, unused)

    def __getitem__(self, fold: Fold) -> Split:
        everything = np.arange(self.rows)
        if fold == FINAL:
            return Split(everything, everything[:0])
        others = np.concatenate([self.held_out[fold], self.unused[fold]])
        return Split(np.delete(everything, others), self.held_out[fold])


def check_splits(outer: Outer, splits: OuterSplits, data: Dataset) -> list[Problem]:
    """Notes on the splits. It refuses those within which a search could make no inner folds."""
    if outer.name == "none":
        return []
    if not splits.held_out:
        message = f"{outer} gives no split of these rows. Choose another scheme."
        raise AutoMLError(message, option="outer")
    units, notes = data.info.units, []
    for fold in splits.held_out:
        train, held_out = splits[fold]
        count = len(np.unique(units[train]))
        if len(splits.held_out) == 1 and (len(held_out) < 2 or count < FEWEST_GROUPS - 1):
            raise AutoMLError(
                f"{outer} leaves {len(train)} rows to train on and {len(held_out)} to hold out. "
                f"Choose a share nearer to 0.3.",
                option="outer",
            )
        if count < 2:
            unit = "row" if data.info.groups is None else "group"
            raise AutoMLError(
                f"{outer} leaves one {unit} to train on, and inner folds need two. Use more folds.",
                option="outer",
            )
    scored = np.concatenate(list(splits.held_out.values()))
    if len(scored) == len(splits.held_out) == len(data):
        message = (
            "Leave-one-out can mislead when the signal is weak: removing a row tips the class "
            "shares against it, so error reads high and AUC low. Prefer repeated folds."
        )
        notes.append(Problem.note("leave_one_out", message))
    seen = np.unique(data.y[scored])
    if absent := [repr(label) for code, label in enumerate(data.classes) if code not in seen]:
        message = (
            f"No held-out row is of class {listed(absent)}, so the estimate says nothing about "
            "such rows. Use folds, or hold out more."
        )
        notes.append(Problem.note("few_rows_in_class", message))
    return notes
