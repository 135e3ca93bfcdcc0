"""Commands in processes of their own, without waiting seconds for each one's imports."""

import multiprocessing
import os
import runpy
import signal
import sys
from pathlib import Path

from automl_core.workers.processes import preload

POSIX = sys.platform != "win32"
preload("automl_core.service.preloaded", "sklearn.naive_bayes", "distributed", "psycopg")


def start(module, *arguments, log, folder=".", file_limit=None):
    """As `python -m module`, in a process group of its own. What it says goes to the file `log`."""
    Path(log).touch()
    asked = module, [str(word) for word in arguments], log, folder, file_limit
    context = multiprocessing.get_context("forkserver" if POSIX else "spawn")
    process = context.Process(target=_run, args=asked)
    process.start()
    return process


def _run(module, arguments, log, folder, file_limit):
    with open(log, "ab") as said, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(said.fileno(), 2)
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    if POSIX:
        os.setsid()
    if file_limit:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__")
