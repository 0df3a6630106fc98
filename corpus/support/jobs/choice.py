"""Choose between local processes and a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, TypeAlias

from corpus.support.extras import require
from corpus.support.jobs.pool import Jobs, worker_count

if TYPE_CHECKING:
    from distributed.deploy.cluster import Cluster as DaskCluster

# A scheduler's address, or one of Dask's cluster objects, which brings its TLS keys along.
Scheduler: TypeAlias = "str | DaskCluster | None"


def open_workers(
    jobs: int | None, scheduler: Scheduler, extra: str | None = None
) -> AbstractContextManager[Jobs]:
    """Give `jobs`, or the cluster at `scheduler`, limited to that many tasks. Its workers need `extra`."""
    worker_count(jobs)
    if scheduler is None:
        return nullcontext(jobs)
    require("dask")
    from corpus.support.jobs.cluster import connect

    return connect(scheduler, jobs, extra)
