"""Rows that are equal in all their features, more often than chance would make them."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from automl_core.core.arrays import Floats, Ints
from automl_core.core.table import Table

FEWEST_SHARE = 0.01  # of rows that repeat another; fewer cannot move an estimate
BEYOND_CHANCE = 3  # times the equal pairs that chance explains
_FEW_PATTERNS = 100  # rows that the columns could make, so that any table of them repeats
_DENSE_BLOCKS, _SPARSE_BLOCKS = 32, 4

Hashes: TypeAlias = NDArray[np.uint64]


def find_copies(table: Table) -> Ints | None:
    """(rows,) a code that copies share, or None if the table has no copies.

    Four yes-or-no columns repeat every row honestly, and eight measurements do not. Where chance
    makes rows equal, it also makes many that differ in only one part, so those give its rate.
    """
    blocks = _block_hashes(table)
    _, codes, sizes = np.unique(blocks.sum(axis=1), return_inverse=True, return_counts=True)
    if sizes.max() == 1:
        return None
    # One very common row, such as all zeros, is a value that many cases have.
    common = sizes[codes] > max(10 * np.median(sizes[sizes > 1]), 0.01 * len(table))
    blocks = blocks[~common]
    whole, (rows, width) = blocks.sum(axis=1), blocks.shape
    equal, everything = _equal_pairs(whole), rows * (rows - 1) / 2
    repeats = rows - len(np.unique(whole))
    possible = math.prod(len(np.unique(block)) for block in blocks.T)
    if repeats < FEWEST_SHARE * len(table) or (sizes > 1).sum() < 3 or possible <= _FEW_PATTERNS:
        return None
    parts = np.column_stack([blocks, blocks[:, : width // 2].sum(axis=1)]).T
    nearly = np.array([_equal_pairs(whole - part) - equal for part in parts])
    matching = np.array([_equal_pairs(part) for part in parts])
    chance = (nearly * matching / np.maximum(everything - matching, 1)).max()
    # Columns that go together make more equal rows than that, but then nearly equal ones abound.
    stand_out = equal > nearly[:-1].sum() or (sizes > 1).mean() > 0.9
    if not (stand_out and equal > BEYOND_CHANCE * (chance + np.sqrt(chance))):
        return None
    return np.where(common, len(sizes) + np.arange(len(table)), codes)


def row_keys(table: Table, features: Ints) -> list[int]:
    """A hash of these features of each row, to find equal rows in one layout."""
    width = table.dense.shape[1]
    dense, sparse = features[features < width], features[features >= width] - width
    part = replace(
        table, dense=table.dense[:, dense], sparse=table.sparse[:, sparse] if len(sparse) else None
    )
    return list(_block_hashes(part).sum(axis=1).tolist())


def _equal_pairs(hashes: Hashes) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ (counts - 1.0) / 2)


def _block_hashes(table: Table) -> Hashes:
    """(rows, blocks) a hash of each run of columns. Their sum is a hash of the row."""
    width = table.dense.shape[1]
    runs = np.array_split(np.arange(width), np.clip(width, 1, _DENSE_BLOCKS))
    blocks = np.column_stack([_hashed(table.dense[:, run], run).sum(axis=1) for run in runs])
    if table.sparse is None:
        return blocks
    cells = table.sparse.tocoo()
    terms = np.zeros((len(table), _SPARSE_BLOCKS), np.uint64)
    np.add.at(
        terms, (cells.row, cells.col % _SPARSE_BLOCKS), _hashed(cells.data, width + cells.col)
    )
    return np.hstack([blocks, terms])


def _hashed(values: Floats, columns: Ints) -> Hashes:
    """Of each value in its column. The sum turns -0.0 into 0.0."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    mixed = bits + (columns.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(3):
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return mixed
