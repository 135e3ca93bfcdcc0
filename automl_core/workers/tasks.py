"""Runs independent tasks here, on other cores or on a cluster, with the same result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec

from joblib import effective_n_jobs

from automl_core.core.problems import AutoMLError, missing_extra
from automl_core.core.records import Workers
from automl_core.workers.processes import Item, Result, on_cores


def check_workers(workers: Workers, versions: Mapping[str, str]) -> None:
    """Refuses workers that could not run a task which needs these versions."""
    if workers.jobs == 0:
        raise AutoMLError("It must be a number of processes, or -1 for every core.", option="jobs")
    if workers.cluster is not None:
        if not find_spec("distributed"):
            raise missing_extra("A cluster", "cluster")
        from automl_core.workers.cluster import check_cluster

        check_cluster(workers.cluster, versions)


def map_unordered(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    workers: Workers,
    versions: Mapping[str, str],
) -> Iterator[Result]:
    """`work(item)` for each item, in the order in which they finish.

    Each worker receives `work` once, so bind large data to it and keep the items small. A worker
    on another machine must have the `versions` of libraries and plugins.
    """
    if workers.cluster is not None:
        from automl_core.workers.cluster import on_cluster

        return on_cluster(workers.cluster, versions, work, items)
    jobs = min(effective_n_jobs(workers.jobs), len(items))
    return on_cores(jobs, work, items) if jobs > 1 else map(work, items)
