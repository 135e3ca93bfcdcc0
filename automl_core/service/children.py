"""A function call in a process of its own, which can be killed and never outlives the server."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar, cast

from automl_core.core.problems import AutoMLError
from automl_core.service.memory import MemoryLimit

Result = TypeVar("Result")

_WATCH_SECONDS = 0.1

if sys.platform == "win32":
    _CONTEXT = multiprocessing.get_context("spawn")
else:  # children are copies of one process that has paid for the slow imports
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(
        [
            "automl_core.analysis.evaluations",
            "automl_core.run",
            "automl_core.model.fitted",
            "automl_core.report.page",
            "automl_core.service.case",
            "automl_core.service.downloads",
            "automl_core.service.new_rows",
            "automl_core.service.survey",
            "automl_core.service.work",
        ]
    )


class Crash(AutoMLError):
    """The child ended with no answer. The fault is not the request's."""


class Child(Generic[Result]):
    def __init__(self, call: Callable[[], Result], memory: MemoryLimit) -> None:
        self._memory = memory
        self._answers, sender = _CONTEXT.Pipe(duplex=False)
        with sender:
            self._process = _CONTEXT.Process(target=_answer, args=(call, sender))
            self._process.start()

    def result(self, seconds: float) -> Result:
        """Waits for the call, and raises the `AutoMLError` that it raised."""
        pid, deadline = cast(int, self._process.pid), time.monotonic() + seconds
        try:
            while not wait([self._answers, self._process.sentinel], _WATCH_SECONDS):
                self._memory.check(pid)
                if time.monotonic() > deadline:
                    raise AutoMLError(
                        f"The work took longer than this server's limit of {seconds:,g} seconds. "
                        "Use a smaller table, or fewer trials and folds."
                    )
            if not self._answers.poll():  # on Windows, one killed as it starts leaves the pipe open
                raise EOFError
            answer = self._answers.recv()
        except (EOFError, BrokenPipeError):  # the second is Windows' word for it
            raise Crash(
                "The work ended abruptly, perhaps for lack of memory. Use a smaller table, or "
                "see the server's log."
            ) from None
        finally:
            self._answers.close()
            self.kill()
            self._memory.forget(pid)
        if isinstance(answer, AutoMLError):
            raise answer
        return cast(Result, answer)

    def kill(self) -> None:
        if self._process.is_alive():
            self._process.kill()


def _answer(call: Callable[[], object], sender: Connection) -> None:
    def follow() -> None:
        server = multiprocessing.parent_process()
        assert server is not None
        server.join()
        os._exit(1)

    for stop in (signal.SIGINT, signal.SIGTERM):  # these are for the server, and fail no run
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    try:
        sender.send(call())
    except AutoMLError as error:
        sender.send(error)
