"""Tasks on the workers of a Dask scheduler."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from functools import cache
from typing import Any

import cloudpickle
import dask
from distributed import Client, KilledWorker, as_completed
from distributed.comm.core import CommClosedError

from automl_core.core.problems import AutoMLError
from automl_core.plugin.registry import Registry, library_versions
from automl_core.workers.processes import Item, Result

PATIENCE = 10  # seconds to wait for the scheduler, and then for its first worker

_turn = threading.Lock()  # a worker's threads would only wait for each other inside a timed search


def check_cluster(address: str, needs: Mapping[str, str]) -> None:
    """Refuses a cluster that could not give the result that this machine would."""
    with _connected(address) as client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise AutoMLError(
                f"The Dask scheduler at {address} has no workers. Start some with "
                f"`dask worker {address} --nworkers auto --nthreads 1`."
            ) from None
        answers = client.run(_differences, dict(needs), on_error="return")
        for worker, answer in sorted(answers.items()):
            if answer:
                raise _unfit(f"The Dask worker at {worker}", answer)
        try:
            client.run_on_scheduler(_differences, {})  # it too must import this module
        except ImportError as error:
            raise _unfit(f"The Dask scheduler at {address}", error) from None


def on_cluster(
    address: str, needs: Mapping[str, str], work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """`work(item)` for each item, as they finish. A worker fetches `work` and its data once."""
    with _connected(address) as client:
        # Scattered data is lost with the workers that hold it. The scheduler can repeat a task.
        shared = client.submit(bytes, cloudpickle.dumps(work), pure=False)
        try:
            # Dask would look inside an item that is a tuple or a list, so items travel as bytes.
            tasks = [
                client.submit(_do, shared, dict(needs), cloudpickle.dumps(item), pure=False)
                for item in items
            ]
            for task in as_completed(tasks, loop=client.loop):
                yield cloudpickle.loads(task.result())
        except KilledWorker:
            cause = "one search killed several workers. Give each more memory."
            raise AutoMLError(f"On the cluster at {address}, {cause}") from BrokenExecutor()
        except (CancelledError, CommClosedError):
            cause = "the scheduler went away. Start it again."
            raise AutoMLError(f"On the cluster at {address}, {cause}") from BrokenExecutor()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if not re.fullmatch(r"((tcp|tls)://)?[^/@\s]+:\d{1,5}", address):
        message = f"{address!r} is not an address. Write tcp://HOST:PORT."
        raise AutoMLError(message, option="cluster")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures become messages here
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AutoMLError(
                f"No Dask scheduler answers at {address}. Check the address, or start one there "
                "with `dask scheduler`."
            ) from BrokenExecutor(error)
        with closing(client):
            yield client


def _do(work: bytes, needs: Mapping[str, str], item: bytes) -> bytes:
    """Bytes both ways, because only cloudpickle carries the code of a plugin file."""
    if differences := _differences(needs):
        raise _unfit("A Dask worker that joined later", differences)
    with _turn:
        return bytes(cloudpickle.dumps(cloudpickle.loads(work)(cloudpickle.loads(item))))


def _differences(needs: Mapping[str, str]) -> str:
    found = ((name, need, _versions().get(name)) for name, need in needs.items())
    differences = [
        f"its {name} is {has}, not {need}" if has else f"it lacks {name} ({need})"
        for name, need, has in found
        if has != need
    ]
    return "; ".join(differences[:3])


@cache
def _versions() -> dict[str, str]:
    return library_versions() | Registry.load().origins


def _unfit(who: str, cause: object) -> AutoMLError:
    return AutoMLError(
        f"{who} cannot run this search: {cause}. Install there what is installed here, and "
        "restart it."
    )
