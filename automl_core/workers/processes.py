"""Tasks in worker processes on this machine.

Each worker has a pipe of its own and shares no queue or lock, so it can be killed at any moment.
An executor cannot promise that: loky's prints tracebacks, and the standard one waits for its tasks.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, TypeVar

import cloudpickle
from joblib.externals.loky.backend.process import LokyProcess

from automl_core.core.problems import AutoMLError, remedy

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.5


def on_cores(jobs: int, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work(item)` for each item, as they finish. There must be an item for each job."""
    waiting = deque(items)
    workers: list[_Worker] = []
    busy: list[_Worker] = []
    try:
        with _deferring_ctrl_c():
            workers.extend(_Worker(work) for _ in range(jobs))
        busy += workers
        for worker in busy:
            worker.send(waiting.popleft())
        while busy:
            # Windows problems Ctrl-C only between waits.
            wait([worker.pipe for worker in busy], POLL_SECONDS)
            for worker in list(busy):
                kind, value = worker.receive()
                if kind == "error":
                    raise value[0] from RuntimeError(f"In a worker process:\n{value[1]}")
                if kind == "result":
                    if waiting:
                        worker.send(waiting.popleft())
                    else:
                        busy.remove(worker)
                    yield value
    finally:
        with _deferring_ctrl_c():
            for worker in workers:
                worker.kill()


class _Worker:
    """The parent's side of a worker process."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        """A forked worker imports nothing, and shares the table's memory.

        Forking is safe only on Linux, and loky forbids it inside its own workers. Elsewhere loky
        starts a new interpreter, which unlike the standard one does not run the main script again.
        """
        self.pipe: Any
        self.pipe, other_end = multiprocessing.Pipe()
        in_loky = isinstance(multiprocessing.current_process(), LokyProcess)
        forks = sys.platform == "linux" and not in_loky
        process = multiprocessing.get_context("fork").Process if forks else LokyProcess
        arguments = (os.getpid(), other_end, work if forks else cloudpickle.dumps(work))
        self._process: Any = process(target=_serve, args=arguments)
        with other_end:
            self._process.start()

    def send(self, item: object) -> None:
        with suppress(OSError):  # `receive` finds that it died
            self.pipe.send_bytes(cloudpickle.dumps(item))

    def receive(self) -> Any:
        """The next (kind, value), or (None, None) if there is none yet."""
        alive, message = self._process.is_alive(), None
        try:
            message = self.pipe.recv_bytes() if self.pipe.poll() else None
        except (EOFError, OSError):
            alive = False
        if message is None and not alive:
            raise AutoMLError(
                "A worker process died, perhaps for lack of memory.",
                remedy("To run fewer at a time", jobs=None),
            ) from BrokenExecutor()
        return (None, None) if message is None else cloudpickle.loads(message)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.terminate()
        elif self._process.is_alive():
            os.kill(self._process.pid, signal.SIGKILL)  # loky's process has no working `kill`
        self._process.join()
        self.pipe.close()


@contextmanager
def _deferring_ctrl_c() -> Iterator[None]:
    """Inside a fork it would be printed and ignored, and it must not leave a worker behind."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _serve(parent: int, pipe: Any, work: Callable[[Any], Any] | bytes) -> None:
    """A worker's life. It leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, lambda *_: None)
    # Another of the parent's threads may have held the lock of a progress bar's streams.
    sys.stdout = sys.stderr = sys.__stderr__  # a plugin's prints must not join the results
    gc.freeze()  # collecting the parent's objects would copy their pages

    def send(kind: str, value: object) -> None:
        message = cloudpickle.dumps((kind, value))
        with suppress(OSError):  # the parent has died
            pipe.send_bytes(message)

    def follow_parent() -> None:
        while _is_alive(parent):
            time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        function = cloudpickle.loads(work) if isinstance(work, bytes) else work
        while True:
            send("result", function(cloudpickle.loads(pipe.recv_bytes())))
    except BaseException as error:
        send("error", (error, traceback.format_exc()))


def _is_alive(parent: int) -> bool:
    if sys.platform == "win32":  # there an orphan keeps its parent's id
        return multiprocessing.parent_process().is_alive()
    return os.getppid() == parent
