"""Connections to a database, and the two kinds of transaction on them."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from corpus.db.cancelling import cancelling
from corpus.db.outages import connect_patiently, explain, first_line
from corpus.errors import EmphoraError, UsageError, disk_full, says_disk_full
from corpus.support.abandonment import is_abandoned
from corpus.support.urls import PASSWORD_SETTING, SECRETS, is_garbled

Connection = psycopg.Connection[tuple[Any, ...]]

# A wheel carries them inside this package, so that nobody else's `migrations` is mistaken for them.
_PACKAGED = Path(__file__).with_name("migrations")
MIGRATIONS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "migrations"
_WRITE_LOCK = int.from_bytes(b"emphora")
# The views hash a few megabytes of labels, and compiling their many small expressions never pays.
_SETTINGS = "set {0} jit = off; set {0} work_mem = '128MB'; set {0} random_page_cost = 1.1"


def connect_as_it_is(url: str, autocommit: bool = True) -> Connection:
    """Connect without migrating. The database may hold an older corpus, or none."""
    if not _is_read_as_meant(url):
        raise EmphoraError(
            "cannot read the URL; write postgresql://USER:PASSWORD@HOST:PORT/NAME\n"
            "Inside any of these parts, write @ as %40, / as %2F, % as %25, & as %26 and a space as %20."
        )
    try:
        return open_session(url, autocommit)
    except (psycopg.OperationalError, psycopg.ProgrammingError) as error:
        cause = first_line(error)
    # Outside the handler: psycopg's error holds the connection's parameters.
    if says_disk_full(cause):
        raise disk_full("PostgreSQL's disk")
    if "permission denied for database" in cause:
        raise EmphoraError(f"{cause}\nAsk the database's owner for the right CONNECT on it.")
    raise EmphoraError(f"{cause}\nCheck --db or EMPHORA_DB, and that the server is up.")


def open_session(url: str, autocommit: bool = True) -> Connection:
    """Connect, and find out whether a pooler such as PgBouncer stands in between. Raises psycopg's errors."""
    connection = connect_patiently(url, autocommit=True, client_encoding="utf8")
    try:
        # A pooler greets its client with a process number of its own making.
        if scalar(connection, "select pg_backend_pid()") != connection.info.backend_pid:
            connection.prepare_threshold = None
        elif not connection.info.parameter_status("application_name"):
            connection.execute("set application_name = emphora")  # a pooler would pass it on to others
        connection.autocommit = autocommit
    except BaseException:
        connection.close()
        raise
    return connection


def is_pooled(connection: Connection) -> bool:
    """Whether other clients may use this server session between our transactions.

    If so, nothing may outlast a transaction: no setting, prepared statement, cursor, lock or temporary table.
    """
    return connection.prepare_threshold is None


def tune_session(connection: Connection) -> None:
    """Apply Emphora's planner settings for good. Behind a pooler, each transaction applies them instead."""
    if not is_pooled(connection):
        connection.execute(_SETTINGS.format("session"))


def begin_read_only(connection: Connection) -> None:
    """Begin a transaction that lasts until the connection is closed.

    A pooler ends a session that is left in a transaction, and with it any lock that a user's query took.
    """
    connection.execute(f"begin isolation level repeatable read, read only; {_SETTINGS.format('local')}")


def _is_read_as_meant(url: str) -> bool:
    """Check that no part of a password is read as a host, port, user or name, which errors and logs quote."""
    try:
        plain = {key: str(value) for key, value in conninfo_to_dict(url).items() if key not in SECRETS}
    except (psycopg.ProgrammingError, UnicodeError):  # libpq's own message quotes the whole URL
        return False
    return not (
        is_garbled(url)
        or any(PASSWORD_SETTING.search(value) or "://" in value for value in plain.values())
        or ":" in plain.get("user", "")
        or re.match(r"[^/].*@", plain.get("host", ""))
        or not re.fullmatch(r"[\d, ]*", plain.get("port", ""))
    )


@contextmanager
def writing(connection: Connection, by_key: bool = False) -> Iterator[None]:
    """Run a transaction under the corpus-wide write lock. Queries never wait for it.

    `by_key` is for work that looks rows up in tables as it fills them: a plan that was cached while a
    table was tiny would otherwise go on scanning the whole of it.
    """
    with plain_errors(), _transaction(connection):
        wait_for_writers(connection)
        if by_key:
            connection.execute("set local enable_seqscan = off")
        yield


@contextmanager
def _transaction(connection: Connection) -> Iterator[bool]:
    """Begin a transaction with Emphora's settings, or a savepoint inside one. Yield True for the former."""
    outermost = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
    with connection.transaction():
        if outermost and is_pooled(connection):
            connection.execute(_SETTINGS.format("local"))
        yield outermost


def wait_for_writers(connection: Connection) -> None:
    """Take the corpus-wide write lock, and hold it until the transaction ends."""
    connection.execute("select pg_advisory_xact_lock(%s)", [_WRITE_LOCK])


@contextmanager
def reading(connection: Connection, run: str | None = None, seconds: float | None = None) -> Iterator[None]:
    """Run a transaction on one snapshot, in which the views show `run`, or else the current runs."""
    with plain_errors(), _transaction(connection) as outermost, time_limit(connection, seconds):
        if outermost:
            connection.execute("set transaction isolation level repeatable read")
        show_run(connection, run)
        yield


@contextmanager
def time_limit(connection: Connection, seconds: float | None) -> Iterator[None]:
    """Stop any statement that takes longer, until the transaction ends."""
    if seconds is not None:
        if not 0 < seconds < 1e6:
            raise UsageError("a time limit is a positive number of seconds")
        connection.execute(f"set local statement_timeout = {math.ceil(seconds * 1000)}")
    try:
        with cancelling(connection, None if seconds is None else is_abandoned.get()):
            yield
    except psycopg.errors.QueryCanceled:
        if seconds is None:
            raise
        raise EmphoraError(f"the query was stopped at the time limit of {seconds:g} s; narrow it") from None


def show_run(connection: Connection, run: str | None) -> None:
    """Point the views at a run until the transaction ends."""
    # Through the view, which is all that a restricted role can read.
    if run is not None and not scalar(connection, "select true from runs where name = %s", run):
        raise _no_run(run)
    connection.execute("select set_config('emphora.run', %s, true)", [run or ""])


def run_id(connection: Connection, name: str) -> int:
    found: int | None = scalar(connection, "select id from store.run where name = %s", name)
    if found is None:
        raise _no_run(name)
    return found


def _no_run(name: str) -> EmphoraError:
    return EmphoraError(f"there is no run named {name!r}; `emphora runs list` shows the runs")


def scalar(connection: Connection, query: str, *parameters: Any) -> Any:
    """The first value of a query's first row, or None where it has no rows."""
    row = connection.execute(query, parameters or None).fetchone()
    return None if row is None else row[0]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report what the server refuses (a full disk, a missing right, a lost connection) in its own words."""
    try:
        yield
    except psycopg.Error as error:
        raise explain(error) from error


def known_schemas() -> list[str]:
    # Migrations are named after their revisions, so the usual case needs neither Alembic nor SQLAlchemy.
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def stored_schema(connection: Connection) -> str | None:
    """The last migration that the database has had; None if it holds no corpus. A newer one is refused."""
    if not scalar(connection, "select to_regclass('alembic_version')"):
        return None
    version: str | None = scalar(connection, "select version_num from alembic_version")
    if version is not None and version not in known_schemas():
        raise EmphoraError(
            f"database {connection.info.dbname} has schema {version}, from a newer Emphora or another "
            "program; upgrade Emphora, or choose another --db"
        )
    return version
