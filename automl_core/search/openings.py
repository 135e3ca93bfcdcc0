"""The fixed trials that open a search, so that the sampler starts with a view of everything."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from automl_core.records import Candidate
from automl_core.search.space import Selection, Space, middle

RUNGS = 4  # how many sizes the simplest model tries


def openings(
    space: Space, sizes: dict[str, tuple[int, ...]], ranked: Callable[[], list[Candidate]]
) -> Iterator[Candidate]:
    """In order of need, since a small budget cuts the list short.

    `ranked()` gives the candidates tried so far, best first, without the baseline.
    """
    whole = [selection for selection in space.selections if selection.scorer is None]
    sized = [selection for selection in space.selections if selection.scorer is not None]

    def using(candidate: Candidate, selection: Selection, k: int | None = None) -> Candidate:
        grid = sizes[selection.strategy]
        nearest = min(grid, key=lambda size: abs(size - (k or grid[len(grid) // 2])))
        size = nearest if selection.scorer else None
        return replace(candidate, strategy=selection.strategy, scorer=selection.scorer, k=size)

    # Every model, on all the features where that is on offer.
    models = [opening(space, name) for name in space.contenders]
    for model in models:
        yield using(model, [*whole, *sized][0])
    if not ranked():
        return

    # How many features? The simplest model is the quickest to ask.
    best_size = None
    if sized:
        grid = sizes[sized[0].strategy]
        working = {candidate.model for candidate in ranked()}
        simplest = next(model for model in models if model.model in working)
        for rung in np.unique(np.linspace(0, len(grid), RUNGS + 2)[1:-1].astype(int)):
            yield using(simplest, sized[0], grid[rung])
        own = [candidate for candidate in ranked() if candidate.model == simplest.model]
        best_size = next((candidate.k for candidate in own if candidate.k), None)

        # If selection helped it, the best two of the other models get the same subset.
        if own[0].k:
            others = [candidate for candidate in ranked() if candidate.model != simplest.model]
            for candidate in others[:2]:
                yield using(candidate, sized[0], best_size)

    # Every scorer and strategy, once.
    tried = {name for c in ranked() for name in (c.strategy, c.scorer)} | {None}
    while untried := [s for s in space.selections if not {s.strategy, s.scorer} <= tried]:
        selection = max(untried, key=lambda s: len({s.strategy, s.scorer} - tried))
        tried |= {selection.strategy, selection.scorer}
        yield using(ranked()[0], selection, ranked()[0].k or best_size)


def opening(space: Space, model: str) -> Candidate:
    """A model at the middle of its space, with no features yet."""
    params = {name: middle(distribution) for name, distribution in space.searched(model).items()}
    return Candidate(model, space.options(model) | params)
