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
        self._recent: dict[Hashable, tuple[Future[int | None], float]] = {}  # with its expiry

    def __call__(self, form: Hashable, act: Callable[[], int | None]) -> int | None:
        """The number of what `act` made for this form, if any. A second sending waits for it."""
        future: Future[int | None] = Future()
        with self._lock:
            now = time.monotonic()
            self._recent = {key: each for key, each in self._recent.items() if each[1] > now}
            first, _ = self._recent.setdefault(form, (future, math.inf))
        if first is future:
            try:
                future.set_result(act())
            except Exception as error:
                future.set_exception(error)
            lasts = 0 if future.exception() else _SECONDS  # a refusal is not remembered
            with self._lock:
                self._recent[form] = future, time.monotonic() + lasts
        return first.result()

    def forget(self) -> None:
        """Lets every form act again, for when what one of them did has been undone."""
        with self._lock:
            self._recent = {key: each for key, each in self._recent.items() if not each[0].done()}
