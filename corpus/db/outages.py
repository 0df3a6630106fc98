"""A server that goes away, is coming back, or has run out of room."""

import logging
import time
from typing import Any

import psycopg
from psycopg.pq import PGconn, Ping

from corpus.errors import EmphoraError, OutageError, disk_full, says_disk_full
from corpus.limits import SERVER_MEMORY

_RECOVERY_S = 120
_POLL_S = 0.05
_NEEDS_TEMPORARY = "Ask the database's owner for the right TEMPORARY on it."
_NEEDS_OWNER = "This needs the rights of the role that owns the corpus; ask for `GRANT owner TO you`."

# It would also tell, in its own terms, that it could not roll back on a connection that is gone.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def connect_patiently(url: str, **options: Any) -> psycopg.Connection[tuple[Any, ...]]:
    """When one of its processes dies, a server turns everybody away until it has replayed its log."""
    try:
        return psycopg.connect(url, **options)
    except psycopg.errors.ConnectionTimeout:
        raise
    except psycopg.OperationalError:
        deadline = time.monotonic() + _RECOVERY_S
        while PGconn.ping(url.encode()) == Ping.REJECT and time.monotonic() < deadline:
            time.sleep(_POLL_S)
    return psycopg.connect(url, **options)


def explain(error: psycopg.Error) -> EmphoraError:
    """The server's own words, and what to do about them."""
    cause, state = first_line(error), error.sqlstate or ""
    if state in ("", psycopg.errors.DiskFull.sqlstate) and says_disk_full(str(error)):
        return disk_full("PostgreSQL's disk")
    if "statement pooling" in cause:
        return EmphoraError(f"PgBouncer: {cause}\nUse a pool in transaction or session mode.")
    # An error of the connection itself has no state. 57P: the server is being stopped, or has crashed.
    ended = error.diag.severity_nonlocalized in ("FATAL", "PANIC") or state.startswith("57P")
    if ended or (isinstance(error, psycopg.OperationalError) and not state):
        cause = cause.removeprefix("consuming input failed: ")
        return OutageError(
            f"the connection to PostgreSQL was lost ({cause})\nFinished work is kept; run the command again."
        )
    hint = f"\n{error.diag.message_hint}" if error.diag.message_hint else ""
    if state == psycopg.errors.OutOfMemory.sqlstate and "shared" not in cause:
        hint = f"\n{SERVER_MEMORY.amount} is the limit for {SERVER_MEMORY.subject}. {SERVER_MEMORY.remedy}."
    if state == psycopg.errors.InsufficientPrivilege.sqlstate and not hint:
        hint = f"\n{_NEEDS_TEMPORARY if 'temporary' in cause else _NEEDS_OWNER}"
    return EmphoraError(f"PostgreSQL: {cause}{hint}")


def first_line(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]
