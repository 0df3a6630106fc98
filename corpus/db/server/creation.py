"""Make a new private cluster."""

import shutil
import sys
from pathlib import Path

from corpus.db.server.account import Account
from corpus.db.server.cluster import DATABASE, USER, Cluster
from corpus.errors import EmphoraError, disk_full, says_disk_full
from corpus.support.atomic import sync

_SETTINGS = """
# Emphora: one user, bulk loads and analytic queries.
listen_addresses = ''
unix_socket_permissions = 0700
fsync = on
jit = off
shared_buffers = 256MB
work_mem = 128MB
maintenance_work_mem = 256MB
random_page_cost = 1.1
wal_level = minimal
max_wal_senders = 0
max_wal_size = 4GB
log_checkpoints = off
"""
if sys.platform == "linux":
    # Docker's /dev/shm is too small for a parallel hash join.
    _SETTINGS += "dynamic_shared_memory_type = sysv\n"

# Bytewise order is fast and the same everywhere; letter case and classes follow Unicode.
_LOCALE = ("--locale=C", "--lc-ctype=" + ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"))


def make_folder(folder: Path, account: Account) -> None:
    """Create what is missing of `folder`, if the server can reach it. Existing folders stay as they are."""
    if not account.is_ours and (closed := account.first_closed(folder)):
        raise EmphoraError(
            f"{folder}: PostgreSQL will not run as root, and its own user cannot enter {closed}. "
            "Choose a folder outside it with --db, such as /var/lib/emphora."
        )
    for step in (*reversed(folder.parents), folder):
        if not step.is_dir():
            step.mkdir(mode=0o700 if account.is_ours else 0o711, exist_ok=True)
            if not account.is_ours:
                step.chmod(0o711)  # whatever the umask


def create(cluster: Cluster, account: Account, programs: Path, lock: int) -> None:
    """Build the cluster aside and move it into place, so that an interrupted attempt counts for nothing."""
    draft = cluster.data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    account.make_private_folder(draft)

    def run(program: str, *arguments: str, script: str = "") -> None:
        done = account.run([programs / program, *arguments], draft, input=script, pass_fds=[lock])
        if done.returncode:
            shutil.rmtree(draft, ignore_errors=True)
            if says_disk_full(done.stdout):
                raise disk_full(f"the disk of {cluster.folder}")
            raise EmphoraError(f"{cluster.folder}: could not create the database: {complaint(done.stdout)}")

    run("initdb", f"--username={USER}", "--auth-local=trust", "--auth-host=reject", "-E", "UTF8", *_LOCALE)
    with (draft / "postgresql.conf").open("a") as settings:
        settings.write(_SETTINGS)
    run("postgres", "--single", "-c", "exit_on_error=on", "postgres", script=f"CREATE DATABASE {DATABASE}\n")
    # PostgreSQL syncs the rest. If a power cut undid the move, the next start would clear the corpus away.
    sync(draft / "postgresql.conf")
    draft.rename(cluster.data)
    sync(cluster.folder)
    sync(cluster.folder.parent)


def complaint(output: str) -> str:
    """The line of a PostgreSQL program's output that says what went wrong."""
    lines = output.strip().splitlines() or ["it gave no reason"]
    return next((line for line in lines if any(w in line for w in ("FATAL", "PANIC", "error:"))), lines[-1])
