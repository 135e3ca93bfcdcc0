"""A function call in a process of its own, which can be killed and never outlives the server."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Generic, TypeVar, cast

from automl_core.errors import AutoMLError

Result = TypeVar("Result")

if sys.platform == "win32":
    _CONTEXT = multiprocessing.get_context("spawn")
else:  # children are copies of one process that has paid for the slow imports
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(
        [
            "automl_core.runs.execute",
            "automl_core.runs.model",
            "automl_core.report.page",
            "automl_core.service.work",
        ]
    )


class Crash(AutoMLError):
    """The child ended with no answer. The fault is not the request's."""


class Child(Generic[Result]):
    def __init__(self, call: Callable[[], Result]) -> None:
        self._answers, sender = _CONTEXT.Pipe(duplex=False)
        with sender:
            self._process = _CONTEXT.Process(target=_answer, args=(call, sender))
            self._process.start()

    def result(self, seconds: float) -> Result:
        """Waits for the call, and raises the `AutoMLError` that it raised."""
        try:
            if not self._answers.poll(seconds):
                raise AutoMLError(
                    f"The work took longer than this server's limit of {seconds:,g} seconds. "
                    "Use a smaller table, or fewer trials and folds."
                )
            answer = self._answers.recv()
        except (EOFError, BrokenPipeError):  # the second is Windows' word for it
            raise Crash(
                "The work ended abruptly, perhaps for lack of memory. Use a smaller table, or "
                "see the server's log."
            ) from None
        finally:
            self._answers.close()
            self.kill()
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

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    threading.Thread(target=follow, daemon=True).start()
    try:
        sender.send(call())
    except AutoMLError as error:
        sender.send(error)
