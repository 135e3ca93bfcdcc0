"""The one form in which every ensemble's trees are kept, stored and read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_core.plugin import Floats, Ints, Matrix
from automl_plugins.base import Arrays
from automl_plugins.numerics import dense

BATCH = 30_000  # rows × trees that descend together: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Trees(Arrays):
    """Trees as arrays. A row goes right if its value in the split's column exceeds the threshold.

    A node is a split's number, or −1 − a leaf's number. A symmetric tree asks the same question
    all along a level, so it has one split for each level, with the next as both children. To tell
    its leaves apart, each right turn adds the split's skip to the number of the leaf.
    """

    roots: Ints  # (trees,) nodes
    columns: Ints  # (splits,)
    thresholds: Floats  # (splits,)
    children: Ints  # (splits, 2) nodes, left then right
    skips: Ints  # (splits,) 0 in an ordinary tree
    leaves: Floats  # (leaves, outputs)

    @classmethod
    def ordinary(
        cls, is_leaf: Any, columns: Ints, thresholds: Floats, children: Ints, values: Floats
    ) -> Trees:
        """Return one tree, from arrays with a row for every node, the root first."""
        splits = ~is_leaf
        nodes = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(splits) - 1)
        questions = columns[splits].astype(np.intp), thresholds[splits]
        skips = np.zeros(splits.sum(), dtype=np.intp)
        return cls(nodes[:1], *questions, nodes[children[splits]], skips, values[is_leaf])

    @classmethod
    def symmetric(cls, columns: Ints, thresholds: Floats, leaves: Floats) -> Trees:
        """Return trees from (trees, levels) splits and (trees, leaves, outputs) values."""
        count, depth = columns.shape
        following = np.arange(1, columns.size + 1)
        following[depth - 1 :: depth] = -1 - 2**depth * np.arange(count)
        return cls(
            roots=depth * np.arange(count),
            columns=columns.ravel(),
            thresholds=thresholds.ravel(),
            children=np.column_stack([following, following]),
            skips=np.tile(2 ** np.arange(depth)[::-1], count),
            leaves=np.concatenate(leaves),
        )

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        renumbered, splits, leaves = [], 0, 0
        for part in parts:
            roots = np.where(part.roots < 0, part.roots - leaves, part.roots + splits)
            children = np.where(part.children < 0, part.children - leaves, part.children + splits)
            renumbered.append((vars(part) | {"roots": roots, "children": children}).values())
            splits, leaves = splits + len(part.columns), leaves + len(part.leaves)
        return cls(*map(np.concatenate, zip(*renumbered, strict=True)))

    def with_shared_leaves(self) -> Trees:
        """Return ordinary trees with each distinct leaf once, as most leaves hold one class."""
        leaves, numbers = np.unique(self.leaves, axis=0, return_inverse=True)
        roots, children = self.roots.copy(), self.children.copy()
        for nodes in (roots, children):
            nodes[nodes < 0] = -1 - numbers[-1 - nodes[nodes < 0]]
        return replace(self, roots=roots, children=children, leaves=leaves)

    def total(self, X: Matrix) -> Floats:
        """Return the (rows, outputs) sums of the leaves that each row reaches. X holds no NaN."""
        return np.vstack([self.leaves.take(at, axis=0).sum(axis=0) for at in self.reached(X)])

    def reached(self, X: Matrix) -> Iterator[Ints]:
        """Yield the (trees, rows) numbers of the leaves reached, for a batch of rows at a time."""
        rows = max(BATCH // len(self.roots), 1)
        for start in range(0, X.shape[0] or 1, rows):
            yield self._descend(dense(X[start : start + rows]))

    def __post_init__(self) -> None:
        if ((self.children >= 0) & (self.children <= np.arange(len(self.children))[:, None])).any():
            raise ValueError("A split's children must come after it, or a descent might not end.")

    def _descend(self, X: Floats) -> Ints:
        nodes = np.repeat(self.roots, len(X))
        starts = np.tile(np.arange(len(X)) * X.shape[1], len(self.roots))
        reached, skipped, places = np.empty_like(nodes), np.zeros_like(nodes), np.arange(len(nodes))
        cells = X.ravel()
        while len(nodes):
            if (done := nodes < 0).any():
                reached[places[done]] = skipped[done] - 1 - nodes[done]
                going = np.flatnonzero(~done)
                nodes, starts = nodes[going], starts[going]
                skipped, places = skipped[going], places[going]
            right = cells.take(starts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            skipped += right * self.skips.take(nodes)
            nodes = self.children.take(2 * nodes + right)
        return reached.reshape(len(self.roots), len(X))
