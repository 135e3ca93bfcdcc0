"""Work in other processes on this machine, for searches and for the server alike.

Each worker has one pipe and shares no queue or lock, so it can be killed at any moment. An executor
cannot promise that: loky's prints tracebacks, and the standard one waits for its tasks.
"""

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
from typing import Any, Literal, TypeVar

import cloudpickle
from joblib.externals.loky.backend.process import LokyProcess

from automl_core.core.problems import AutoMLError, remedy

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.1


def on_cores(jobs: int, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`work(item)` for each item, as they finish. There must be an item for each job.

    A forked worker imports nothing, and shares the table's memory. Forking is safe only on Linux,
    and loky forbids it inside one of its workers.
    """
    in_loky = isinstance(multiprocessing.current_process(), LokyProcess)
    forks = sys.platform == "linux" and not in_loky
    return _results(jobs, work, items, "fork" if forks else "loky", lambda pid: None)


def in_process(call: Callable[[], Result], watch: Callable[[int], None]) -> Result:
    """What `call` returns in a new process. Any of a program's threads may ask for one.

    `watch` is given that process's id ten times a second, and ends the process by raising.
    """
    posix = sys.platform != "win32"
    [result] = _results(1, lambda _: call(), [None], "forkserver" if posix else "loky", watch)
    return result


def preload(*modules: str) -> None:
    """Has `in_process` import these once, and not for every call. Windows cannot."""
    if sys.platform != "win32":
        multiprocessing.set_forkserver_preload([__name__, *modules])


def _results(
    jobs: int,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    method: Literal["fork", "forkserver", "loky"],
    watch: Callable[[int], None],
) -> Iterator[Result]:
    waiting = deque(items)
    workers: list[_Worker] = []
    try:
        with _deferring_ctrl_c():
            workers.extend(_Worker(work, method) for _ in range(jobs))
        busy = list(workers)
        for worker in busy:
            worker.send(waiting.popleft())
        while busy:
            # Windows notices Ctrl-C only between waits.
            wait([worker.pipe for worker in busy], POLL_SECONDS)
            for worker in list(busy):
                if (message := worker.receive()) is None:
                    watch(worker.process.pid)
                    continue
                result, trace = cloudpickle.loads(message)
                if trace:
                    raise result from RuntimeError(f"In a worker process:\n{trace}")
                if waiting:
                    worker.send(waiting.popleft())
                else:
                    busy.remove(worker)
                yield result
    finally:
        with _deferring_ctrl_c():
            for worker in workers:
                worker.kill()


class _Worker:
    """The parent's side of a worker process."""

    def __init__(self, work: Callable[[Any], Any], method: str) -> None:
        """loky starts a new interpreter, which unlike the standard one runs no main script."""
        self.pipe: Any
        self.pipe, other_end = multiprocessing.Pipe()
        context: Any = None if method == "loky" else multiprocessing.get_context(method)
        # On Windows an orphan keeps its parent's id, and a fork server stands between the two.
        parent = None if sys.platform == "win32" or method == "forkserver" else os.getpid()
        arguments = (parent, other_end, work if method == "fork" else cloudpickle.dumps(work))
        self.process = (context.Process if context else LokyProcess)(target=_serve, args=arguments)
        with other_end:
            self.process.start()

    def send(self, item: object) -> None:
        with suppress(OSError):  # `receive` finds that it died
            self.pipe.send_bytes(cloudpickle.dumps(item))

    def receive(self) -> bytes | None:
        """The next message, if there is one yet."""
        alive, message = self.process.is_alive(), None
        try:
            message = self.pipe.recv_bytes() if self.pipe.poll() else None
        except (EOFError, OSError):
            alive = False
        if message is None and not alive:
            raise AutoMLError(
                "A worker process died, perhaps for lack of memory.",
                remedy("To run fewer at a time", jobs=None),
                code="worker_died",
            ) from BrokenExecutor()
        return message

    def kill(self) -> None:
        if sys.platform == "win32":
            self.process.terminate()
        elif self.process.is_alive():
            with suppress(ProcessLookupError):  # loky's process has no working `kill`
                os.kill(self.process.pid, signal.SIGKILL)
        self.process.join()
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


def _serve(parent: int | None, pipe: Any, work: Callable[[Any], Any] | bytes) -> None:
    """Answers each item from the pipe. It leaves signals to its parent, and ends with it."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    # Another of the parent's threads may have held the lock of a progress bar's streams.
    sys.stdout = sys.stderr = sys.__stderr__  # a plugin's prints must not join the results
    gc.freeze()  # collecting the parent's objects would copy their pages

    def send(result: object, trace: str = "") -> None:
        """A result, or an error with its traceback."""
        message = cloudpickle.dumps((result, trace))
        with suppress(OSError):  # the parent has died
            pipe.send_bytes(message)

    def follow_parent() -> None:
        starter: Any = multiprocessing.parent_process()
        while os.getppid() == parent if parent else starter.is_alive():
            time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        function = cloudpickle.loads(work) if isinstance(work, bytes) else work
        while True:
            send(function(cloudpickle.loads(pipe.recv_bytes())))
    except Exception as error:
        send(error, traceback.format_exc())
