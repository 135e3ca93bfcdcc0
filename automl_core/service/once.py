"""A form that is sent twice, as by a double click, acts once."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future

_SECONDS = 10  # after the first is done; later than this, the second is meant


class Once:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: dict[Hashable, tuple[Future[int], float]] = {}  # with its expiry

    def __call__(self, form: Hashable, act: Callable[[], int]) -> int:
        """What `act` gave for this form, waiting for it if need be. A refusal is not remembered."""
        future: Future[int] = Future()
        with self._lock:
            self._recent = {
                key: entry for key, entry in self._recent.items() if entry[1] > time.monotonic()
            }
            first, _ = self._recent.setdefault(form, (future, math.inf))
        if first is future:
            try:
                future.set_result(act())
            except Exception as error:
                future.set_exception(error)
            with self._lock:
                self._recent[form] = (
                    future,
                    -math.inf if future.exception() else time.monotonic() + _SECONDS,
                )
        return first.result()

    def forget(self) -> None:
        """Lets every form act again, for when what one of them did has been undone."""
        with self._lock:
            self._recent = {key: each for key, each in self._recent.items() if not each[0].done()}
