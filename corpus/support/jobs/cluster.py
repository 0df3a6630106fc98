"""A Dask cluster in the place of the local pool. `cluster_worker` is the other end."""

import logging
import math
import operator
import os
import pickle
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dask.task_spec import Task
from distributed import Client, KilledWorker
from distributed.deploy.cluster import Cluster as DaskCluster

from corpus.errors import EmphoraError, UsageError
from corpus.support.jobs import cluster_worker
from corpus.support.jobs.cluster_worker import SAME_ENVIRONMENT, Session, software
from corpus.support.jobs.pool import Unreadable, Workers

_CONNECT_S = 10
_GREETING_S = 2
_RECOUNT_S = 1


@contextmanager
def connect(scheduler: str | DaskCluster, most: int | None, extra: str | None) -> Iterator["ClusterJobs"]:
    """Connect to a scheduler. Leaving the block, or the death of this process, cancels the rest."""
    address = scheduler if isinstance(scheduler, str) else scheduler.scheduler_address
    form = "give the scheduler's address, as in tcp://HOST:8786"
    if not address.rpartition(":")[2].rstrip("/").isdecimal() and not address.startswith("inproc://"):
        raise UsageError(f"--scheduler {address!r} has no port; {form}")
    try:
        client = _client(scheduler)
    except (ValueError, TypeError, OverflowError) as error:
        raise UsageError(f"--scheduler {address!r} cannot be used ({error}); {form}") from None
    except (OSError, RuntimeError) as error:
        cause = str(error.__cause__ or error).rpartition(": ")[2] or "no reply"
        raise EmphoraError(
            f"no Dask scheduler answers at {address} ({cause})\n"
            "Check that it runs, and give the address that it printed: not that of its dashboard."
        ) from None

    def while_connected(_: logging.LogRecord) -> bool:
        """Dask logs a traceback when it loses its scheduler, which we report in two lines."""
        return bool(client.status == "running")

    logging.getLogger(Client.__module__).addFilter(while_connected)
    try:
        with client:
            debug = bool(os.environ.get("EMPHORA_DEBUG"))
            yield ClusterJobs(
                client, address, most, Session(uuid.uuid4().hex, software(), extra, Path.cwd(), debug)
            )
    finally:
        logging.getLogger(Client.__module__).removeFilter(while_connected)


def _client(scheduler: str | DaskCluster) -> Client:
    """Connect within a time limit. Dask's own would wait for ever for a greeting from a dashboard's port."""
    made: Future[Client] = Future()

    def make() -> None:
        try:
            made.set_result(Client(scheduler, timeout=_CONNECT_S, set_as_default=False, name="emphora"))
        except Exception as error:
            made.set_exception(error)

    threading.Thread(target=make, daemon=True).start()
    return made.result(_CONNECT_S + _GREETING_S)


class ClusterJobs:
    def __init__(self, client: Client, address: str, most: int | None, session: Session) -> None:
        self._client, self._address, self._most, self._session = client, address, most, session
        self._threads: int | None = None
        self._counted = -math.inf

    @contextmanager
    def workers(self, job: Callable[[Any], Any]) -> Iterator[Workers]:
        # Not pure: Dask would answer with an earlier result, though the task's files have changed since.
        executor = self._client.get_executor(pure=False)
        # Dask sees only a name and bytes, so a scheduler or worker that lacks Emphora can still read a task.
        run = Task(None, resolve_name, f"{cluster_worker.__name__}:{cluster_worker.run.__name__}")
        shared = pickle.dumps(self._session), zlib.compress(pickle.dumps(job), 1)

        def submit(batch: Sequence[Any]) -> Future[Any]:
            self._check(self._client.status == "running")
            future: Future[Any] = executor.submit(operator.call, run, *shared, list(map(pickle.dumps, batch)))
            return future

        try:
            yield Workers(submit, self._results, self._room)
        finally:
            if self._client.status == "running":
                executor.shutdown(wait=False)

    def _room(self) -> int:
        """Allow two batches per thread, so that none waits for the network, or one if there is no worker."""
        if time.monotonic() > self._counted + _RECOUNT_S:
            self._check(self._client.status == "running")
            try:
                threads = sum(self._client.nthreads().values())
            except OSError:
                self._check(False)
            if not threads and self._threads != 0:
                logging.getLogger(__name__).warning("Waiting for workers to join %s.", self._address)
            self._threads, self._counted = threads, time.monotonic()
        return min(2 * (self._threads or 0), self._most or 1 << 30) or 1

    def _results(self, future: Future[Any]) -> list[Any]:
        try:
            host, pickles = future.result()
        except KilledWorker:
            raise BrokenExecutor from None
        except (CancelledError, OSError):
            self._check(False)
        except ImportError:
            raise EmphoraError(f"a worker has no Emphora, or an older one\n{SAME_ENVIRONMENT}") from None
        results = list(map(pickle.loads, pickles))
        # A task of several files gives a list.
        for each in (
            each for result in results for each in (result if isinstance(result, list) else [result])
        ):
            if isinstance(each, Unreadable) and os.access(each.path, os.R_OK):
                raise EmphoraError(
                    f"a worker on {host} cannot reach {each.path}\n"
                    "Keep the files on a file system that every worker has under the same path."
                )
        return results

    def _check(self, connected: bool) -> None:
        if not connected:
            raise EmphoraError(
                f"the scheduler at {self._address} has gone, or has cancelled the work\n"
                "What was finished is kept. Start it again, and the same command carries on from there."
            ) from None
