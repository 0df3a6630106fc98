"""Run one job per file on all cores, so that no file can harm another's."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from typing import TypeVar

from corpus.errors import EmphoraError, UsageError

Task = TypeVar("Task")
Result = TypeVar("Result")

# macOS has fork, but its system libraries do not survive it.
FORKS = sys.platform == "linux"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_DIED = "the worker died on this file, twice; it may be damaged, or too large for this machine's memory"


def worker_count(jobs: int | None) -> int:
    """`jobs`, or else the number of cores that this process may use."""
    if jobs is not None and jobs < 1:
        raise UsageError("--jobs must be at least 1")
    return jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def run_jobs(
    job: Callable[[Task], Result],
    tasks: Sequence[Task],
    jobs: int | None = None,
    warm_up: Callable[[], object] | None = None,
) -> Generator[tuple[Task, Result | EmphoraError], None, None]:
    """Yield each task with its result or its failure, in the tasks' order however many workers there are.

    At most two tasks per worker are in flight, so a slow consumer holds the workers back. `warm_up` runs
    once before the workers fork, if there is work. Close the generator to end the workers at once.
    """
    if tasks and warm_up and FORKS:
        warm_up()
    ready: dict[int, Result | EmphoraError] = {}
    due = 0
    with closing(_as_they_end(job, tasks, min(worker_count(jobs), len(tasks)))) as ended:
        for index, result in ended:
            ready[index] = result
            while due in ready:
                yield tasks[due], ready.pop(due)
                due += 1


def _as_they_end(
    job: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Generator[tuple[int, Result | EmphoraError], None, None]:
    waiting = deque(range(len(tasks)))
    while waiting:
        # A worker's death takes its whole pool down. Trying each casualty alone finds the cause, and
        # rescues a file that only ran out of memory in company.
        for suspect in (yield from _until_broken(job, tasks, waiting, workers)):
            if (yield from _until_broken(job, tasks, deque([suspect]), 1)):
                yield suspect, EmphoraError(_DIED)


def _until_broken(
    job: Callable[[Task], Result], tasks: Sequence[Task], waiting: deque[int], workers: int
) -> Generator[tuple[int, Result | EmphoraError], None, list[int]]:
    """Work off the tasks at `waiting` in one pool. Returns those that were lost with it, if it broke."""
    running: dict[Future[Result | EmphoraError], int] = {}
    lost: list[int] = []
    with _local_executor(workers) as executor:
        while running or (waiting and not lost):
            while waiting and not lost and len(running) < 2 * workers:
                index = waiting.popleft()
                try:
                    running[executor.submit(partial(attempt, job, tasks[index]))] = index
                except BrokenExecutor:
                    lost.append(index)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    lost.append(index)
                else:
                    yield index, future.result()
    return lost


def attempt(job: Callable[[Task], Result], task: Task) -> Result | EmphoraError:
    """The job's result, or its failure in words."""
    try:
        return job(task)
    except EmphoraError as error:
        return EmphoraError(str(error))
    except OSError as error:
        return EmphoraError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return EmphoraError("out of memory; try fewer --jobs")
    except Exception as error:
        if os.environ.get("EMPHORA_DEBUG"):
            raise
        return EmphoraError(f"a fault in Emphora ({error!r}); EMPHORA_DEBUG=1 shows where")


@contextmanager
def _local_executor(workers: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork" if FORKS else "spawn")
    with ProcessPoolExecutor(workers, context, _become_worker) as executor:
        # A forked worker must never collect its parent's garbage: freeing an FFmpeg filter, for one, waits
        # for threads that only the parent has.
        gc.freeze()
        try:
            yield executor
        except BaseException:
            # The executor would wait for the jobs under way, which can take minutes.
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
        finally:
            gc.unfreeze()


def _become_worker() -> None:
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # for libraries yet to be loaded
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
