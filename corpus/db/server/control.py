"""Start and stop a private server.

Two file locks keep order. Commands take turns under `control.lock`. `server.lock` is handed to the server
and inherited by all its processes, so it is held exactly as long as one of them lives. A pid file cannot
say that: it outlasts a crash, is copied with its folder, and its number is given to other processes.
"""

import fcntl
import hashlib
import os
import re
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpus.db.server.account import Account, server_account
from corpus.db.server.cluster import Cluster
from corpus.db.server.creation import complaint, create, make_folder
from corpus.db.server.programs import find_programs
from corpus.errors import EmphoraError, disk_full, says_disk_full
from corpus.limits import SERVER_MEMORY

_PATIENCE_S = 60
_POLL_S = 0.01
# A socket's whole path has about 100 bytes, and commas, colons and quotes mean something to clients.
_FIT_FOR_SOCKET = re.compile(r"[A-Za-z0-9_./-]{1,84}")
# Past it, one query fails. Without it, the kernel would kill the server.
_CAPPED = ("/bin/sh", "-c", f'ulimit -d {SERVER_MEMORY.most // 1024} 2>/dev/null; exec "$@"', "sh")
# The statement of a killed command would run on to its end, and keep the next writer waiting.
_NOTICE_DEAD_CLIENTS = "-c client_connection_check_interval=1s"
_LEAST_ROOM = 1 << 16


def start(cluster: Cluster) -> str:
    """Bring the server up, from whatever state it was left in, and return its URL."""
    try:
        return _start(cluster)
    except OSError as error:
        if says_disk_full(str(error)):
            raise _no_room(cluster) from error
        raise


def _start(cluster: Cluster) -> str:
    account = server_account(cluster.data)
    make_folder(cluster.folder, account)
    with _turn(cluster):
        launched = False
        deadline = time.monotonic() + _PATIENCE_S
        while not (url := cluster.url()):
            with _vacancy(cluster) as lock:
                if lock is not None:
                    if launched:
                        raise _why_not_started(cluster)
                    _launch(cluster, account, lock)
                    launched = True
            server = cluster.pid_file()
            if server and server.state == "starting":
                deadline = time.monotonic() + _PATIENCE_S  # recovery after a crash takes what it takes
            elif server and server.state == "ready" and not launched and not cluster.url():
                _ask_to_stop(cluster)  # its socket was swept from /tmp, or its folder was moved
            _wait(cluster, deadline)
        return url


def stop(cluster: Cluster) -> bool:
    """Shut the server down cleanly. False if it was not running."""
    if not cluster.exists():
        return False
    with _turn(cluster):
        server = cluster.pid_file()
        deadline = time.monotonic() + _PATIENCE_S
        was_running = False
        while is_running(cluster):
            was_running = True
            _ask_to_stop(cluster)
            _wait(cluster, deadline)
        if was_running and server and server.socket_folder != server.data:
            with suppress(OSError):
                server.socket_folder.rmdir()
        return was_running


def is_running(cluster: Cluster) -> bool:
    with _vacancy(cluster) as lock:
        return lock is None


def _launch(cluster: Cluster, account: Account, lock: int) -> None:
    programs = find_programs(account, cluster)
    os.ftruncate(lock, 0)
    os.write(lock, socket.gethostname().encode())
    if not cluster.exists():
        create(cluster, account, programs, lock)
    elif cluster.data.stat().st_uid == 0:
        # Copied or unpacked by root.
        for path in (*cluster.data.rglob("*"), cluster.data):
            os.chown(path, account.uid, account.gid, follow_symlinks=False)
    cluster.data.chmod(0o700)

    # The port only names the socket. The server of a deleted folder removes its socket as it dies, up to a
    # minute later, so a new folder of the same name needs another number.
    port = 1024 + cluster.data.stat().st_ino % 60000
    sockets = _socket_folder(cluster, account)
    for stale in (cluster.data / "postmaster.pid", sockets / f".s.PGSQL.{port}.lock"):
        stale.unlink(missing_ok=True)
    command = [*_CAPPED, str(programs / "pg_ctl"), "start", "--no-wait", "--silent"]
    command += ["-o", f"-k {sockets} -p {port} {_NOTICE_DEAD_CLIENTS}"]
    with open(cluster.log, "w", opener=_open_privately) as log:
        account.run(command, cluster.data, stdout=log, pass_fds=[lock])


def _why_not_started(cluster: Cluster) -> EmphoraError:
    log = cluster.log.read_text(errors="replace")
    # The log is on the same disk, so it may have had no room to say so.
    if says_disk_full(log) or shutil.disk_usage(cluster.data).free < _LEAST_ROOM:
        return _no_room(cluster)
    return EmphoraError(f"The database did not start: {complaint(log)}\nSee {cluster.log}")


def _no_room(cluster: Cluster) -> EmphoraError:
    return disk_full(f"the disk of {cluster.folder}")


def _socket_folder(cluster: Cluster, account: Account) -> Path:
    if _FIT_FOR_SOCKET.fullmatch(str(cluster.data)):
        return cluster.data
    name = f"emphora-{hashlib.sha256(bytes(cluster.data)).hexdigest()[:16]}"
    folder = Path("/tmp", name)
    with suppress(FileExistsError):
        account.make_private_folder(folder)
    found = folder.lstat()
    if found.st_uid != account.uid or found.st_mode & 0o077:
        # Somebody else took the name.
        folder = Path(tempfile.mkdtemp(prefix=name, dir="/tmp"))
        shutil.chown(folder, account.uid, account.gid)
    return folder


def _ask_to_stop(cluster: Cluster) -> None:
    host = (cluster.folder / "server.lock").read_text()
    if host != socket.gethostname():
        raise EmphoraError(f"{cluster.folder}: in use on {host}. Run `emphora db stop` there first.")
    if (server := cluster.pid_file()) and server.state != "stopping":
        with suppress(ProcessLookupError):
            os.kill(server.pid, signal.SIGINT)  # PostgreSQL's fast shutdown


def _wait(cluster: Cluster, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise EmphoraError(
            f"{cluster.folder}: the database's processes neither answer nor end. See {cluster.log}"
        )
    time.sleep(_POLL_S)


def _open_privately(path: str | Path, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW, 0o600)


@contextmanager
def _turn(cluster: Cluster) -> Iterator[None]:
    with open(cluster.folder / "control.lock", "r+b", opener=_open_privately) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing is not enough if another thread has forked meanwhile.
            fcntl.flock(lock, fcntl.LOCK_UN)


@contextmanager
def _vacancy(cluster: Cluster) -> Iterator[int | None]:
    """Hold `server.lock` and yield its descriptor, or yield None if a server process still holds it."""
    with open(cluster.folder / "server.lock", "r+b", opener=_open_privately) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = lock.fileno()
        except BlockingIOError:
            held = None
        yield held
