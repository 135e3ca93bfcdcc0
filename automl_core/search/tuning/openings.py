"""The fixed trials that open a search, so that the sampler starts with a view of everything."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from automl_core.records import Candidate
from automl_core.search.space import Selection, Space, middle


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

        def own() -> list[Candidate]:
            return [candidate for candidate in ranked() if candidate.model == simplest.model]

        for size in rungs(grid):
            yield using(simplest, sized[0], size)

        # If a subset made it a front-runner, look beside that size, and lend it to the best rival.
        if own()[0] in ranked()[:2] and (helped := own()[0].k):
            at = grid.index(helped)
            for beside in (*grid[max(at - 1, 0) : at], *grid[at + 1 : at + 2]):
                yield using(simplest, sized[0], beside)
            others = [candidate for candidate in ranked() if candidate.model != simplest.model]
            for candidate in others[:1]:
                yield using(candidate, sized[0], own()[0].k)
        best_size = next((candidate.k for candidate in own() if candidate.k), None)

    # Every scorer and strategy, once.
    tried = {name for c in ranked() for name in (c.strategy, c.scorer)} | {None}
    while untried := [s for s in space.selections if not {s.strategy, s.scorer} <= tried]:
        selection = max(untried, key=lambda s: len({s.strategy, s.scorer} - tried))
        tried |= {selection.strategy, selection.scorer}
        yield using(ranked()[0], selection, ranked()[0].k or best_size)


def rungs(grid: tuple[int, ...]) -> tuple[int, ...]:
    """Every third size, for a first look at how many features are wanted."""
    return grid[2::3] or grid[-1:]


def opening(space: Space, model: str) -> Candidate:
    """A model at the middle of its space, with no features yet."""
    params = {name: middle(distribution) for name, distribution in space.searched(model).items()}
    return Candidate(model, space.options(model) | params)
