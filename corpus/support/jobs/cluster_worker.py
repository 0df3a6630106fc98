"""What a Dask worker does with a batch of tasks: it has a child process work them off.

A worker's threads share one interpreter, with one set of caches and one random state, and a thread can be
neither killed nor allowed to crash. In a process of its own a job runs just as it does in the local pool.
Dask's nanny is no substitute: it only restarts a worker that has died, with every task that the worker held,
and Dask lets a cancelled task run to its end.
"""

import hashlib
import os
import pickle
import socket
import subprocess
import sys
import threading
import traceback
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple

from corpus.errors import EmphoraError
from corpus.support.extras import require
from corpus.support.jobs.pool import DIED, attempt, keep_to_one_thread

SAME_ENVIRONMENT = "Start the workers from the environment that this command runs in, or from a copy of it."
_PACKAGES = Path(__file__).parents[3]
_SOURCES = ("corpus/**/*.py", "corpus/**/data/*", "training/**/*.py")
_IDLE_S = 15  # after which a child gives its memory back
_WATCH_S = 0.2


class Session(NamedTuple):
    """One command's use of a cluster. Nothing that a child has cached is used by another."""

    id: str
    software: dict[str, str]
    extra: str | None
    folder: Path
    debug: bool


def software() -> dict[str, str]:
    """Describe the code and libraries, which must be the same in the command and in every worker."""
    # Two checkouts can differ under one version number.
    files = sorted(path for pattern in _SOURCES for path in _PACKAGES.glob(pattern))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:8]
    libraries = {name: version(name) for name in ("pocketsphinx", "av")}
    return {"Emphora": f"{version('emphora')} (code {code})"} | libraries


def run(pickled_session: bytes, job: bytes, tasks: list[bytes]) -> tuple[str, list[bytes]]:
    """The Dask task. Returns this machine's name, and a pickled result for each pickled task."""
    from distributed import Reschedule, get_worker

    worker, session = get_worker(), pickle.loads(pickled_session)
    state = worker.state.tasks[worker.get_current_task()]

    def check_wanted() -> None:
        if state.state == "cancelled" or worker.status.name in ("closing", "closed"):
            raise Reschedule  # no fault of the file's: if anyone still waits for it, another worker takes it

    def result(task: bytes) -> bytes:
        for _ in range(2):
            check_wanted()
            child = _Child.lend(session)
            with suppress(EOFError, OSError):
                return child.work(job, task, check_wanted)
        check_wanted()
        return pickle.dumps(EmphoraError(DIED))

    try:
        return socket.gethostname(), [result(task) for task in tasks]
    except OSError as error:
        raise EmphoraError(f"a worker on {socket.gethostname()} cannot start a process: {error}") from None


def _check_fit(session: Session) -> None:
    worker = f"a worker on {socket.gethostname()}"
    for name, own in software().items():
        if own != session.software[name]:
            raise EmphoraError(
                f"{worker} has {name} {own}, and this command {session.software[name]}\n{SAME_ENVIRONMENT}"
            )
    try:
        if session.extra:
            require(session.extra)
    except EmphoraError as error:
        raise EmphoraError(f"{worker}: {error}") from None


_idle: dict["_Child", threading.Timer] = {}
_idle_lock = threading.Lock()


class _Child:
    def __init__(self, session: Session) -> None:
        _check_fit(session)
        self._session, self._job = session.id, b""
        self._pipe, far_end = Pipe()
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "EMPHORA_DEBUG": "1" * session.debug,
        }
        # Dask sets it, and every large array would then be mapped and faulted in anew.
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)
        # Not through multiprocessing: a Dask worker is a daemon, to which that allows no children.
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(far_end.fileno()), session.folder],
                stdin=subprocess.PIPE,
                pass_fds=[far_end.fileno()],
                env=environment,
                start_new_session=True,  # Ctrl-C is the worker's to handle
            )

    @classmethod
    def lend(cls, session: Session) -> "_Child":
        """Take an idle child of this session, which has the aligner loaded, or start a new one."""
        with _idle_lock:
            for child in reversed(_idle):
                if child._session == session.id:
                    _idle.pop(child).cancel()
                    return child
        return cls(session)

    def work(self, job: bytes, task: bytes, check_wanted: Callable[[], None]) -> bytes:
        """Have the child run one task. Raise EOFError or OSError if it dies."""
        try:
            self._pipe.send((None if job == self._job else job, task))
            self._job = job
            while not self._pipe.poll(_WATCH_S):
                check_wanted()
            result = self._pipe.recv_bytes()
        except BaseException:
            self._end()
            raise
        with _idle_lock:
            _idle[self] = timer = threading.Timer(_IDLE_S, self._retire)
            timer.daemon = True
            timer.start()
        return result

    def _retire(self) -> None:
        with _idle_lock:
            if _idle.pop(self, None):
                self._end()

    def _end(self) -> None:
        with self._process, self._pipe:
            self._process.kill()


def _serve(pipe: "Connection[Any, Any]", folder: str) -> None:
    """Run tasks in the child process until the pipe is closed."""
    threading.Thread(target=_end_with_worker, daemon=True).start()
    keep_to_one_thread()
    with suppress(OSError):  # only a relative path needs it, and that is reported when it is missed
        os.chdir(folder)
    with suppress(EOFError, OSError):
        while True:
            sent, task = pipe.recv()
            if sent:
                job = pickle.loads(zlib.decompress(sent))
            try:
                result = attempt(job, pickle.loads(task))
            except Exception:  # under EMPHORA_DEBUG
                result = EmphoraError(traceback.format_exc())
            pipe.send(result)


def _end_with_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2])
