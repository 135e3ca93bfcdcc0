"""What a fold learns about its columns: scales, levels, bins, vocabulary and term scales."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix
from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.records import Document
from automl_core.core.table import Layout, Table
from automl_core.plugin.splines import Spline

Input: TypeAlias = Literal["standardised", "values", "bins", "counts", "splines"]
"""How a plugin wants its matrix. It is sparse whenever the table has text or sparse columns.

============  ==========================  ======================  ================
input         numeric column              categorical column      term
============  ==========================  ======================  ================
standardised  mean 0, sd 1; missing is 0  one 0/1 column a level  TF-IDF
values        as given; missing is NaN    code from 0, or NaN     count
bins          bin from 1; missing is 0    code from 1, or 0       1 if present
counts        as given; missing is 0      one 0/1 column a level  count
============  ==========================  ======================  ================

Under "standardised", a numeric column that is often missing is followed by a 0/1 column that marks
where it is, since a model that is given the mean could not tell. After that come the columns of
its spline, if the user asked for one. "splines" is "standardised" with one for every number.
"""

ONE_HOT: tuple[Input, ...] = ("standardised", "counts", "splines")
FEWEST_MISSING = 5  # missing cells, and present ones, that give a column its indicator
FEWEST_ROWS = 3  # that must have a level or term; a rarer one could point to a person
MAX_BINS = 8
MAX_LEVELS = 200  # of one column; rarer levels count as missing
MAX_INDICATORS = 2000  # shared between the categorical columns, which each get at least 10


@dataclass(frozen=True, eq=False)
class Columns:
    """What each column of a matrix holds.

    Attributes
    ----------
    names : array of shape (columns,)
        Its feature's name, which the 0/1 columns of one feature share.
    levels : array of shape (columns,)
        How many codes a coded column can hold, or 0 for a quantity.
    kept : array of shape (columns,) or None
        Whether the user wants it in the model whatever it is worth, so with no penalty.
    """

    names: np.ndarray
    levels: Ints
    kept: np.ndarray | None = None

    def take(self, columns: Ints) -> Columns:
        kept = None if self.kept is None else self.kept[columns]
        return Columns(self.names[columns], self.levels[columns], kept)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns rows into one kind of matrix, using only what its training rows showed."""

    layout: Layout
    input: Input
    numeric: Floats  # (2, numeric) means and 1/sd, or (bins - 1, numeric) edges, or no rows
    levels: tuple[Ints, ...]  # the known codes of each categorical column
    known: Ints  # the known columns of the table's sparse block
    scales: Floats  # (known,) 1/max|x| of a sparse column, inverse document frequency of a term
    flagged: Ints  # the numeric columns that are followed by an indicator of missing cells
    splines: Mapping[int, Spline] = field(default_factory=dict)  # by numeric column
    keep: Collection[str] = ()  # this and the next matter only in fitting, and are not stored
    curved: Collection[str] = ()  # the kept columns whose splines are kept too

    @classmethod
    def fit(
        cls,
        table: Table,
        input: Input,
        stop_words: Collection[str] = (),
        keep: Collection[str] = (),
        curved: Collection[str] = (),
    ) -> Encoder:
        layout, splines = table.layout, {}
        wanted = layout.numeric if input == "splines" else curved
        input = "standardised" if input == "splines" else input
        values, codes = table.numbers, table.codes
        numeric, flagged = np.empty((0, values.shape[1])), np.empty(0, dtype=np.intp)
        if input == "standardised":
            numeric, missing = _means_and_gains(values), np.isnan(values).sum(axis=0)
            flagged = np.flatnonzero(np.minimum(missing, len(values) - missing) >= FEWEST_MISSING)
            for at in sorted(map(layout.numeric.index, wanted)):
                if spline := Spline.fit(values[:, at], *numeric[:, at]):
                    splines[at] = spline
        elif input == "bins":
            numeric = _bin_edges(values)
        most = int(np.clip(MAX_INDICATORS // max(codes.shape[1], 1), 10, MAX_LEVELS))
        levels = tuple(_commonest(column, most) for column in codes.T)
        known, scales = _vocabulary(table, stop_words)
        return cls(layout, input, numeric, levels, known, scales, flagged, splines, keep, curved)

    def transform(self, table: Table) -> Matrix:
        values, codes = table.numbers, table.codes
        blocks = [self._numeric(values), *map(self._categorical, codes.T, self.levels)]
        dense = np.concatenate(blocks, axis=1) if self.levels else blocks[0]
        if table.sparse is None:
            return dense
        matrix = sp.hstack([sp.csr_array(dense), self._sparse(table.sparse)], "csr", np.float64)
        matrix.indices, matrix.indptr = sp.safely_cast_index_arrays(matrix)  # trees need int32
        return matrix

    @cached_property
    def features(self) -> Ints:
        """The known features, as positions in `layout.features`."""
        dense = len(self.layout.numeric) + len(self.levels)
        return np.concatenate([np.arange(dense), dense + self.known])

    @cached_property
    def owners(self) -> Ints:
        """For each column of the matrix, the position of its feature in `features`."""
        widths = np.ones(len(self.features), dtype=np.intp)
        widths[self.flagged] = 2
        for at, spline in self.splines.items():
            widths[at] += len(spline.knots) - 2
        if self.input in ONE_HOT:
            widths[self._categorical_span] = [len(known) for known in self.levels]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def columns(self) -> Columns:
        levels = np.zeros(len(self.owners), dtype=np.intp)
        if self.input == "bins":
            levels[:] = 2
            levels[: len(self.layout.numeric)] = len(self.numeric) + 2
        if self.input not in ONE_HOT:
            missing = int(self.input == "bins")  # it has a code of its own
            levels[self._categorical_span] = [max(len(each) + missing, 1) for each in self.levels]
        names = self.layout.features[self.features[self.owners]]
        if not self.keep:
            return Columns(names, levels)
        kept = np.array([name in self.keep for name in names], bool)
        for at, spline in self.splines.items():
            end = np.searchsorted(self.owners, at, "right")
            kept[end + 2 - len(spline.knots) : end] = self.layout.numeric[at] in self.curved
        return Columns(names, levels, kept)

    def columns_of(self, features: Ints) -> Ints:
        """The matrix's columns for some positions in `features`, in ascending order."""
        wanted = np.zeros(len(self.features), dtype=bool)
        wanted[features] = True
        return np.flatnonzero(wanted[self.owners])

    def dump(self) -> Document:
        stored = {name: getattr(self, name) for name in ("input", "numeric", "levels", "known")}
        stored |= {"weights": self.scales, "flagged": self.flagged}
        return to_document(stored | {"splines": list(self.splines.items())})

    @classmethod
    def load(cls, document: Document, layout: Layout) -> Encoder:
        shape = len(document["numeric"]), len(layout.numeric)  # JSON loses it if there are no rows
        numeric = np.array(document["numeric"], dtype=float).reshape(shape)
        document = document | {"scales": document["weights"], "keep": (), "curved": ()}
        return from_whole_document(cls, document, layout=layout, numeric=numeric)

    @property
    def _categorical_span(self) -> slice:
        return slice(len(self.layout.numeric), len(self.layout.numeric) + len(self.levels))

    def _numeric(self, values: Floats) -> Matrix:
        if self.input == "values":
            return values.copy()
        if self.input == "counts":
            return np.fmax(values, 0)
        if self.input == "bins":
            bins = (~np.isnan(values)).astype(np.int16)
            for edge in self.numeric:
                bins += values > edge
            return bins
        scaled = values - self.numeric[0]
        scaled *= self.numeric[1]
        scaled[np.isnan(scaled)] = 0
        after, added = self.flagged.tolist(), [np.isnan(values[:, self.flagged])]
        for at, spline in self.splines.items():
            added.append(spline.transform(scaled[:, at], *self.numeric[:, at]))
            after += [at] * added[-1].shape[1]
        return np.insert(scaled, np.add(after, 1), np.hstack(added), axis=1) if after else scaled

    def _categorical(self, codes: Floats, known: Ints) -> Matrix:
        marks = codes[:, None] == known
        if self.input in ONE_HOT:
            return marks
        from_one = marks @ np.arange(1, len(known) + 1, dtype=np.int16)[:, None]
        return from_one if self.input == "bins" else np.where(from_one, from_one - 1.0, np.nan)

    def _sparse(self, block: Matrix) -> Matrix:
        block = block[:, self.known]
        if self.input == "values":
            return block
        block.data = np.nan_to_num(block.data)
        if self.input == "bins":
            block.data = (block.data != 0).astype(float)
        elif self.input == "counts":
            block.data = np.maximum(block.data, 0)
        else:
            term = block.indices >= len(self.layout.sparse)
            block.data[term] = 1 + np.log(block.data[term])
            block.data *= self.scales[block.indices]
            # Each text has length 1 on its own, since a model may never read the other columns.
            rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))[term]
            origins = self.layout.origins[self.features[-len(self.known) :]][block.indices[term]]
            texts = (rows + 1) * len(self.layout.text) + origins - len(self.layout.columns)
            block.data[term] /= np.sqrt(np.bincount(texts, block.data[term] ** 2))[texts]
        return block


def _means_and_gains(values: Floats) -> Floats:
    """A constant or empty column gets gain 0, so that it stays silent on any new value."""
    missing = np.isnan(values)
    present = np.maximum(len(values) - missing.sum(axis=0), 1)
    deviations = np.where(missing, 0, values)
    means = deviations.sum(axis=0) / present
    deviations -= means
    deviations[missing] = 0
    sd = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(values))
    varies = sd > 1e-13 * np.abs(means)  # the mean of equal numbers can miss them by rounding
    return np.stack([means, np.divide(1, sd, out=np.zeros_like(sd), where=varies)])


def _bin_edges(values: Floats) -> Floats:
    """Quantiles, held below the maximum so that a mostly-maximal column still splits."""
    bins = int(np.clip(round(len(values) ** (1 / 3)), 2, MAX_BINS))
    ordered = np.sort(values, axis=0)
    last = (~np.isnan(values)).sum(axis=0) - 1
    below_maximum = (ordered < np.take_along_axis(ordered, last[None], axis=0)).sum(axis=0) - 1
    ranks = np.minimum(np.outer(np.arange(1, bins), last) // bins, below_maximum)
    return np.nan_to_num(np.take_along_axis(ordered, np.maximum(ranks, 0), axis=0))


def _commonest(codes: Floats, most: int) -> Ints:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    most = min(most, int((counts >= FEWEST_ROWS).sum()))
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def _vocabulary(table: Table, stop_words: Collection[str]) -> tuple[Ints, Floats]:
    if table.sparse is None:
        return np.empty(0, dtype=np.intp), np.empty(0)
    block, plain = table.sparse, len(table.layout.sparse)
    documents = np.bincount(block.indices, minlength=block.shape[1])
    scales = 1 + np.log((1 + len(table)) / (1 + documents))
    largest = np.zeros(block.shape[1])
    np.maximum.at(largest, block.indices, np.abs(np.nan_to_num(block.data)))
    scales[:plain] = np.divide(1, largest, out=np.zeros_like(largest), where=largest > 0)[:plain]
    usable = documents >= FEWEST_ROWS
    usable[:plain] = True
    if stopped := frozenset(stop_words):
        terms = (term for each in table.layout.text.values() for term in each)
        usable[plain:] &= np.array([term not in stopped for term in terms], bool)
    return np.flatnonzero(usable), scales[usable]
