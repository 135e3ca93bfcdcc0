"""Several folds' paths, a step at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
FOLD = "automl-fold"  # how these threads' names begin


def in_step(paths: Sequence[Iterator[T]], threads: int) -> Iterator[Sequence[T]]:
    """As `zip`. Folds share nothing that they learn, so threads cannot change a result."""
    if threads == 1:
        yield from zip(*paths, strict=True)
        return
    # OpenMP keeps a limit for each thread.
    with ThreadPoolExecutor(len(paths), FOLD, threadpool_limits, (1, "openmp")) as pool:
        while (steps := list(pool.map(lambda path: next(path, None), paths)))[0] is not None:
            yield [step for step in steps if step is not None]
