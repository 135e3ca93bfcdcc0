"""A memo whose memory is bounded in bytes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from scipy import sparse as sp

T = TypeVar("T")
LIMIT = 400 * 2**20


class Cache:
    """Once full it takes nothing new. Searches go round their folds, which defeats eviction."""

    def __init__(self, limit: int = LIMIT) -> None:
        self._room = limit
        self._held: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._held:
            held: T = self._held[key]
            return held
        value = compute()
        if (size := _bytes(value)) <= self._room:
            self._room -= size
            self._held[key] = value
        return value


def _bytes(value: Any) -> int:
    return int(value.data.nbytes + value.indices.nbytes if sp.issparse(value) else value.nbytes)
