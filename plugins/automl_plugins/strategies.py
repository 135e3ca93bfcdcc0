"""Ways of choosing a subset from scores. They never see the data."""

from collections.abc import Iterator

import numpy as np

from automl_core.plugin import Floats, Ints, Score, SearchStrategy

SCREEN = 60  # greedy strategies start from at most this many features: the best on their own


def take_all(score: Score, n_features: int, max_size: int) -> Iterator[Ints]:
    yield np.arange(n_features)


def top_k(score: Score, n_features: int, max_size: int) -> Iterator[Ints]:
    best = _best(score(np.arange(n_features)), max_size)
    for size in range(len(best), 0, -1):
        yield best[:size]


def forward(score: Score, n_features: int, max_size: int) -> Iterator[Ints]:
    remaining = _screened(score, n_features, max_size)
    chosen = remaining[:0]
    while len(remaining) and len(chosen) < max_size:
        best = remaining[score(remaining, chosen).argmax()]
        chosen, remaining = np.append(chosen, best), remaining[remaining != best]
        yield chosen


def backward(score: Score, n_features: int, max_size: int) -> Iterator[Ints]:
    chosen = _screened(score, n_features, max_size)
    while len(chosen):
        if len(chosen) <= max_size:
            yield chosen
        chosen = chosen[chosen != chosen[score(chosen, chosen).argmin()]]


def _screened(score: Score, n_features: int, max_size: int) -> Ints:
    everything, size = np.arange(n_features), max(SCREEN, max_size)
    return everything if n_features <= size else np.sort(_best(score(everything), size))


def _best(scores: Floats, count: int) -> Ints:
    """Return the positions of the highest scores, best first. Ties go to the earlier one."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


STRATEGIES = [
    SearchStrategy(name="all", summary="Every feature", search=take_all, scorer="none"),
    SearchStrategy(name="top_k", summary="The k best on their own", prose="ranking", search=top_k),
    SearchStrategy(
        name="forward",
        summary="Add the feature that adds most to those chosen, and repeat",
        prose="forward selection",
        search=forward,
        scorer="conditional",
        max_size=30,
        default=lambda shape: shape.features <= SCREEN,
    ),
    SearchStrategy(
        name="backward",
        summary="Drop the feature that adds least to the rest, and repeat",
        prose="backward elimination",
        search=backward,
        scorer="conditional",
        max_size=50,
        default=lambda shape: shape.features <= SCREEN // 2,
    ),
]
