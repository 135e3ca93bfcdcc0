"""Tables of features, in a canonical column order.

Building a table looks at one cell at a time. Its dictionaries of levels and terms only number
the strings: which of them a model may know is learned inside the fold, by `encoding`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.documents import from_document
from automl_core.core.problems import AutoMLError, listed
from automl_core.core.records import Document, TaskName
from automl_core.core.rows import RowInfo

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where a character is a term


def name_key(name: str) -> str:
    """What two spellings of one name share, whatever their case, accents' form and padding."""
    return unicodedata.normalize("NFC", name).strip().casefold()


@dataclass(frozen=True)
class Layout:
    """A table's columns by kind. Features are numbered in the order of these fields."""

    numeric: tuple[str, ...]
    categorical: Mapping[str, tuple[str, ...]]  # each column's levels, sorted
    sparse: tuple[str, ...]  # numeric columns that are mostly zero
    text: Mapping[str, tuple[str, ...]]  # each column's terms, sorted

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (*self.numeric, *self.categorical, *self.sparse, *self.text)

    @cached_property
    def features(self) -> np.ndarray:
        """Every feature's name. A term is named `column:term`."""
        terms = (f"{name}:{term}" for name, terms in self.text.items() for term in terms)
        return np.array([*self.numeric, *self.categorical, *self.sparse, *terms], dtype=object)

    @cached_property
    def origins(self) -> Ints:
        """For each feature, the position of its column in `columns`."""
        plain = len(self.columns) - len(self.text)
        widths = [1] * plain + [len(terms) for terms in self.text.values()]
        return np.repeat(np.arange(len(widths)), widths)

    def without(self, column: str) -> Layout:
        """Less one numeric or categorical column."""
        levels = {name: known for name, known in self.categorical.items() if name != column}
        return replace(
            self, numeric=tuple(n for n in self.numeric if n != column), categorical=levels
        )

    @classmethod
    def load(cls, document: Document) -> Layout:
        """The columns are sorted again, as a database may reorder an object's keys."""
        ordered = {
            kind: {name: document[kind][name] for name in _ordered(document[kind])}
            for kind in ("categorical", "text")
        }
        return from_document(cls, document | ordered)


@dataclass(frozen=True, eq=False)
class Table:
    layout: Layout
    dense: Floats  # (rows, numeric + categorical): values, then level codes; NaN where missing
    sparse: Matrix  # (rows, sparse + terms) CSR: values, then term counts; None if no such column

    @classmethod
    def build(
        cls,
        rows: int,
        *,
        numeric: tuple[Sequence[str], Floats] | None = None,
        categorical: Mapping[str, Iterable[str | None]] | None = None,
        sparse: tuple[Sequence[str], Matrix] | None = None,
        text: Mapping[str, Iterable[str | None]] | None = None,
    ) -> Table:
        """A table from named columns in any order. NaN and None are missing cells."""
        numeric_names, values = _sorted_block(*(numeric or ((), np.empty((rows, 0)))))
        sparse_names, block = _sorted_block(*(sparse or ((), sp.csr_array((rows, 0)))))
        categorical, text = categorical or {}, text or {}
        coded = {name: _number_levels(categorical[name]) for name in _ordered(categorical)}
        counted = {name: _count_terms(text[name]) for name in _ordered(text)}
        layout = Layout(
            numeric_names,
            {name: levels for name, (levels, _) in coded.items()},
            sparse_names,
            {name: terms for name, (terms, _) in counted.items()},
        )
        codes = [codes for _, codes in coded.values()]
        return _assemble(layout, [values, *codes], [block, *(c for _, c in counted.values())])

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def numbers(self) -> Floats:
        """(rows, numeric) a view of `dense`, like `codes`."""
        return self.dense[:, : len(self.layout.numeric)]

    @property
    def codes(self) -> Floats:
        """(rows, categorical)"""
        return self.dense[:, len(self.layout.numeric) :]

    def take(self, rows: Ints) -> Table:
        """A copy of some rows."""
        sparse = None if self.sparse is None else self.sparse[rows]
        return Table(self.layout, self.dense[rows], sparse)

    def align(self, layout: Layout, needed: Collection[str]) -> Table:
        """These rows in another table's layout. Absent columns are empty, unless `needed`."""
        present = self.layout
        numbers = _positions([*layout.numeric, *layout.sparse], [*present.numeric, *present.sparse])
        categories = _positions(layout.categorical, present.categorical)
        texts = _positions(layout.text, present.text)
        names = [*layout.numeric, *layout.sparse, *layout.categorical, *layout.text]
        lacking = compress(names, np.concatenate([numbers, categories, texts]) < 0)
        if absent := [name for name in lacking if name in needed]:
            raise missing_columns(absent)

        values = self.numbers
        if present.sparse or layout.sparse:
            stored = [] if self.sparse is None else [self.sparse[:, : len(present.sparse)]]
            values = sp.hstack([sp.csr_array(values), *stored], format="csr")
        numeric, block = (_pick(values, at) for at in np.split(numbers, [len(layout.numeric)]))
        numeric = numeric.toarray() if sp.issparse(numeric) else numeric
        codes = map(self._recode, categories, layout.categorical.values())
        counts = map(self._recount, texts, layout.text.values())
        return _assemble(layout, [numeric, *codes], [sp.csr_array(block), *counts])

    def _recode(self, at: int, levels: tuple[str, ...]) -> Floats:
        """The categorical column at this position, as codes among other levels."""
        if at < 0:
            return np.full(len(self), np.nan)
        present = list(self.layout.categorical.values())[at]
        lookup = _codes([*present, None], levels)
        return np.asarray(lookup[np.nan_to_num(self.codes[:, at], nan=-1).astype(int)])

    def _recount(self, at: int, terms: tuple[str, ...]) -> Matrix:
        """The text column at this position, as counts of other terms."""
        if at < 0:
            return sp.csr_array((len(self), len(terms)))
        dictionaries = list(self.layout.text.values())
        start = len(self.layout.sparse) + sum(map(len, dictionaries[:at]))
        counts = self.sparse[:, start : start + len(dictionaries[at])]
        return _pick(counts, _positions(terms, dictionaries[at]))


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its target."""

    table: Table
    info: RowInfo
    classes: tuple[str, ...]  # labels as the user typed them, sorted; empty for regression
    target: str = "y"

    @property
    def y(self) -> Targets:
        return self.info.y

    @property
    def task(self) -> TaskName:
        if self.y.dtype.names:
            return "survival"
        return "classification" if self.classes else "regression"

    @property
    def class_sizes(self) -> dict[str, int]:
        """The rows of each label, in the order of the class codes."""
        return {label: int((self.y == code).sum()) for code, label in enumerate(self.classes)}

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> Dataset:
        """A copy of some rows."""
        return replace(self, table=self.table.take(rows), info=self.info.take(rows))

    def having(self, **changes: Any) -> Dataset:
        """The same table with other fields of `RowInfo`, such as other groups."""
        return replace(self, info=replace(self.info, **changes))


def missing_columns(names: Sequence[str]) -> AutoMLError:
    lacking = listed([repr(name) for name in names], 10)
    return AutoMLError(
        f"The model needs columns that these rows lack: {lacking}. Add them under those names."
    )


def split_terms(text: str) -> list[str]:
    return _term_pattern().findall(name_key(text))


@cache
def _term_pattern() -> re.Pattern[str]:
    """`re` counts no mark as part of a word, and scripts such as Hindi's write vowels as marks."""
    marks = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c)[0] == "M")
    letter = rf"[^\W{_UNSPACED}]"
    return re.compile(rf"{letter}+(?:[{marks}]+{letter}*)*|\w")


def _ordered(names: Iterable[str]) -> list[str]:
    return sorted(names, key=name_key)


def _sorted_block(names: Sequence[str], values: Matrix) -> tuple[tuple[str, ...], Matrix]:
    order = sorted(range(len(names)), key=lambda j: name_key(names[j]))
    return tuple(names[j] for j in order), _pick(values, np.array(order, dtype=np.intp))


def _assemble(layout: Layout, dense: list[Floats], sparse: list[Matrix]) -> Table:
    stacked = None
    if layout.sparse or layout.text:
        stacked = sp.hstack(sparse, format="csr", dtype=np.float64)
        stacked.sum_duplicates()
        stacked.eliminate_zeros()
    return Table(layout, np.ascontiguousarray(np.column_stack(dense), dtype=np.float64), stacked)


def _number_levels(cells: Iterable[str | None]) -> tuple[tuple[str, ...], Floats]:
    cells = list(cells)
    levels = tuple(sorted({cell for cell in cells if cell is not None}))
    return levels, _codes(cells, levels)


def _codes(cells: Iterable[str | None], levels: Sequence[str | None]) -> Floats:
    """Each cell's position among the levels, or NaN."""
    codes = {level: code for code, level in enumerate(levels)}
    return np.array([codes.get(cell, np.nan) for cell in cells], float)


def _count_terms(cells: Iterable[str | None]) -> tuple[tuple[str, ...], Matrix]:
    documents = [split_terms(cell or "") for cell in cells]
    terms = tuple(sorted({term for document in documents for term in document}))
    codes = {term: code for code, term in enumerate(terms)}
    columns = np.array([codes[term] for document in documents for term in document], np.int32)
    starts = np.cumsum([0, *map(len, documents)])
    shape = (len(documents), len(terms))
    return terms, sp.csr_array((np.ones(len(columns)), columns, starts), shape=shape)


def _positions(wanted: Iterable[str], present: Iterable[str]) -> Ints:
    """Where each wanted name stands among those present, or -1."""
    present = list(present)
    loose = {name_key(name): at for at, name in enumerate(present)}
    exact = {name: at for at, name in enumerate(present)}
    return np.array([exact.get(n, loose.get(name_key(n), -1)) for n in wanted], dtype=np.intp)


def _pick(values: Matrix, positions: Ints) -> Matrix:
    """Columns by position; -1 gives a column of zeros."""
    sparse = sp.issparse(values)
    if -1 in positions:
        blank = np.zeros((values.shape[0], 1))
        values = sp.hstack([values, sp.csr_array(blank)]) if sparse else np.hstack([values, blank])
    # Unlike indexing, `take` keeps each row together in memory.
    return sp.csr_array(values)[:, positions] if sparse else values.take(positions, axis=1)
