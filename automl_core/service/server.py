"""Checking the operator's choices, and listening."""

import multiprocessing
import re
import secrets
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from automl_core.core.problems import AutoMLError, remedy
from automl_core.service.app import make_app
from automl_core.service.config import Config
from automl_core.service.service import Service
from automl_core.workers.processes import preload

SHORTEST_TOKEN = 16
MOST_MINUTES = 30_000  # the longest wait that every operating system can time


def serve(config: Config, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Answers requests until a signal ends it. `ready` is given the server's URL."""
    if len(config.token) < SHORTEST_TOKEN:
        raise AutoMLError(
            f"A token of under {SHORTEST_TOKEN} characters can be guessed. Give a long secret, "
            "or none to have one made.",
            option="token",
        )
    if not 0 < config.max_minutes <= MOST_MINUTES:  # click's ranges let NaN through
        raise AutoMLError(
            f"It must be above 0, and at most {MOST_MINUTES:,}.", option="max_minutes"
        )
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", config.root_path, re.ASCII):
        raise AutoMLError(
            f"It must be a path such as /automl, not {config.root_path!r}.", option="root_path"
        )
    with _listen(host, port) as listener, _hold(config):
        preload("automl_core.service.preloaded")
        service = Service(config)
        settings = uvicorn.Config(
            make_app(service),
            log_level="warning",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
        )
        name = f"[{host}]" if ":" in host else host
        ready(f"http://{name}:{listener.getsockname()[1]}{config.root_path}")
        try:
            uvicorn.Server(settings).run([listener])
        finally:
            service.queue.close()
            for child in multiprocessing.active_children():
                child.kill()


def stored_token(uploads: Path) -> str:
    """The token of the server that uses this folder, made on its first start.

    It lasts so that open pages and programs outlive a restart. Only the operator can read it.
    """
    uploads.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = uploads / "token"
    path.touch(mode=0o600)
    if not path.read_bytes():
        path.write_text(secrets.token_hex(16), "ascii")
    return path.read_text("utf-8").strip()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise AutoMLError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.",
            remedy("For another port", port=None),
            remedy("For another host", host=None),
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _hold(config: Config) -> AbstractContextManager[object]:
    """Two servers with one folder would both resume its runs."""
    config.uploads.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return FileLock(config.uploads / "server.lock").acquire(blocking=False)
    except Timeout:
        raise AutoMLError(
            f"Another server is using {config.uploads}. Stop it.",
            remedy("For another folder", uploads=None),
        ) from None
