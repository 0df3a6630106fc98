"""Connections to a corpus whose schema is up to date, and the two kinds of transaction on them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import emphora_migrations
import psycopg

from corpus.errors import EmphoraError, UsageError

Connection = psycopg.Connection[tuple[Any, ...]]

MIGRATIONS = Path(emphora_migrations.__file__).parent
_WRITE_LOCK = int.from_bytes(b"emphora")
# The views hash a few megabytes of labels, and compiling their many small expressions never pays.
SESSION_SETTINGS = "set jit = off; set work_mem = '128MB'; set random_page_cost = 1.1"


def connect(url: str) -> Connection:
    """An autocommitting connection. The schema is created or migrated first if that is due."""
    try:
        connection = psycopg.connect(
            url, autocommit=True, client_encoding="utf8", fallback_application_name="emphora"
        )
    except psycopg.ProgrammingError:
        # libpq would quote the URL, password and all.
        raise EmphoraError("cannot read the URL; write postgresql://USER:PASSWORD@HOST:PORT/NAME") from None
    except psycopg.OperationalError as error:
        raise EmphoraError(
            f"{first_line(error)}\nCheck --db or EMPHORA_DB, and that the server is up."
        ) from None
    try:
        with plain_errors():
            connection.execute(SESSION_SETTINGS)
            _bring_up_to_date(connection, url)
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def writing(connection: Connection, by_key: bool = False) -> Iterator[None]:
    """A transaction that waits its turn among Emphora's writers. Readers never wait for it.

    `by_key` is for work that looks rows up in tables as it fills them: a plan that was cached while a
    table was tiny would otherwise go on scanning the whole of it.
    """
    with plain_errors(), connection.transaction():
        connection.execute("select pg_advisory_xact_lock(%s)", [_WRITE_LOCK])
        if by_key:
            connection.execute("set local enable_seqscan = off")
        yield


@contextmanager
def reading(connection: Connection, run: str | None = None, seconds: float | None = None) -> Iterator[None]:
    """A transaction on one snapshot, in which the views show `run`, or else the current runs."""
    outermost = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
    with plain_errors(), connection.transaction(), time_limit(connection, seconds):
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
        hint = f"\n{error.diag.message_hint}" if error.diag.message_hint else ""
        raise EmphoraError(f"PostgreSQL: {first_line(error)}{hint}") from error


def first_line(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]


def _bring_up_to_date(connection: Connection, url: str) -> None:
    # Migrations are named after their revisions, so the usual case needs neither Alembic nor SQLAlchemy.
    known = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    version = None
    if scalar(connection, "select to_regclass('alembic_version')"):
        version = scalar(connection, "select version_num from alembic_version")
    if version == known[-1]:
        return
    name = connection.info.dbname
    if version is not None and version not in known:
        raise EmphoraError(
            f"database {name} has schema {version}, from a newer Emphora or another program; "
            "upgrade Emphora, or choose another --db"
        )
    if connection.info.server_version < 150000:
        raise EmphoraError(f"database {name} is on a PostgreSQL older than 15; use a newer server")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise EmphoraError(f"database {name} is not in UTF-8; make one with `createdb -E UTF8 -T template0`")
    from corpus.db.migrate import upgrade

    with writing(connection):
        upgrade(url)
