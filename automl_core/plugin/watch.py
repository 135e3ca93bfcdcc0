"""Names the plugin that is taking long, by sampling the stack, so that no call needs a timer."""

import gc
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from automl_core.plugin.calls import LIBRARIES
from automl_core.plugin.contracts import Record
from automl_core.records import Candidate

SAMPLE_SECONDS = 0.5
LONG_SECONDS = 10.0

slow_call: str | None = None
"""A sentence about the call that this process is in, if it has lasted long."""


@contextmanager
def watching_plugins() -> Iterator[None]:
    """Keeps `slow_call` up to date for this thread, and adds it to a Ctrl-C as a note."""
    thread, ended = threading.get_ident(), threading.Event()

    def sample() -> None:
        global slow_call
        since: dict[FrameType, float] = {}
        while not ended.wait(SAMPLE_SECONDS):
            now = time.monotonic()
            since = {frame: since.get(frame, now) for frame in _stack(thread)}
            old = [frame for frame, start in since.items() if now - start >= LONG_SECONDS]
            slow_call = _describe(old) if old else None
        slow_call = None

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if slow_call:
            interrupt.add_note(slow_call)
        raise
    finally:
        ended.set()
        sampler.join()


def _stack(thread: int) -> list[FrameType]:
    """In Python 3.11, a collection during the walk lets the thread free the frames being read."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return [frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread])]
    finally:
        if collecting:
            gc.enable()


def _describe(frames: Sequence[FrameType]) -> str | None:
    """`frames` have all lasted long, and the innermost is first.

    A wrapped scikit-learn estimator has no frame of its plugin's, so the name is taken from the
    variables of the engine's frames.
    """
    if _package(frames[0]) == "automl_core" and frames[0].f_globals["__package__"] != __package__:
        return None  # a long search of short calls
    engine = (frame for frame in frames if _package(frame) == "automl_core")
    names = (_name(value) for frame in engine for value in list(frame.f_locals.values()))
    name = next(filter(None, names), None)
    place = ""
    for frame in frames:
        if _package(frame) == "automl_core":
            break
        if _package(frame) not in LIBRARIES:
            # Code that was pickled for a worker loses its file's name, but its module does not.
            file = Path(frame.f_globals.get("__file__") or frame.f_code.co_filename)
            place = f", at {file.name}, line {frame.f_lineno}"
            break
    return name and f"The {name} had been in one call for over {LONG_SECONDS:g} seconds{place}."


def _name(value: object) -> str | None:
    if isinstance(value, Candidate):
        return f"model {value.model!r}"
    return f"{value.kind} {value.name!r}" if isinstance(value, Record) else None


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]
