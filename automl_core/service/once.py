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
        self._recent: dict[Hashable, tuple[Future[int], float]] = {}  # with its time to go

    def __call__(self, form: Hashable, act: Callable[[], int]) -> int:
        """What `act` gave for this form, waiting for it if need be. A refusal is not remembered."""
        own: Future[int] = Future()
        with self._lock:
            self._recent = {
                k: kept for k, kept in self._recent.items() if kept[1] > time.monotonic()
            }
            first, _ = self._recent.setdefault(form, (own, math.inf))
        if first is own:
            try:
                own.set_result(act())
            except Exception as error:
                own.set_exception(error)
            with self._lock:
                self._recent[form] = (
                    own,
                    -math.inf if own.exception() else time.monotonic() + _SECONDS,
                )
        return first.result()
