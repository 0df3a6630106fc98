"""Run a user's SQL so that it cannot change anything."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import psycopg

from corpus.db.cancelling import cancelling
from corpus.db.connection import (
    Connection,
    begin_read_only,
    plain_errors,
    scalar,
    show_run,
    time_limit,
)
from corpus.db.opening import connect
from corpus.db.restricted import connect_restricted
from corpus.errors import EmphoraError, UsageError
from corpus.records.rows import Rows

Parameters = Sequence[Any] | Mapping[str, Any] | None

_FIRST_WORD = re.compile(r"(?>(?:[\s(\ufeff]|--[^\n]*|/\*.*?\*/)*)(\w*)", re.DOTALL)
# COPY, DO and CALL can reach beyond the database even in a read-only transaction.
_READING = {"select", "with", "values", "table", "explain", "show"}
_REPEATABLE = """
    set local max_parallel_workers_per_gather = 0; set local synchronize_seqscans = off; select setseed(0)
"""
_CHUNK_ROWS = 2000
_GRACE_S = 0.5


def stream_query(
    url: str,
    query: str,
    parameters: Parameters = None,
    run: str | None = None,
    seconds: float | None = None,
    restricted: bool = False,
    repeatable: bool = False,
) -> Rows:
    """One statement's rows as they arrive, on a connection of its own that ends with them.

    A `restricted` one logs in as a role that can read the views and nothing else. A `repeatable` one gives
    its rows in the same order each time, even where the query leaves that open, and so uses one core.
    """
    if "\0" in query:
        raise UsageError("the query holds a NUL character; remove it")
    first = _FIRST_WORD.match(query)
    verb = first[1].lower() if first else ""
    if not verb:
        raise UsageError("there is no query; try `select * from words limit 10`")
    if verb not in _READING:
        raise EmphoraError(f"sql is read-only, and runs queries such as SELECT; {verb.upper()} is not one")
    results = _columns_then_rows(url, query, parameters, run, seconds, restricted, repeatable)
    return Rows(next(results), results)


def _columns_then_rows(
    url: str,
    query: str,
    parameters: Parameters,
    run: str | None,
    seconds: float | None,
    restricted: bool,
    repeatable: bool,
) -> Iterator[Sequence[Any]]:
    connection = connect_restricted(url) if restricted else connect(url)
    try:
        with plain_errors():
            if not restricted:
                _begin_as_user(connection)
            show_run(connection, run)
            if repeatable:
                connection.execute(_REPEATABLE)
            try:
                with time_limit(connection, seconds), cancelling(connection, _overdue(seconds)):
                    yield from _stream(connection, query, parameters)
            except psycopg.Error as error:
                if place := error.diag.statement_position:
                    near = query[int(place) - 1 :].partition("\n")[0][:30] or "the end"
                    hint = error.diag.message_hint or f"See character {place} of the query: {near}"
                    raise EmphoraError(f"{error.diag.message_primary}\n{hint}") from error
                if isinstance(error, psycopg.errors.SyntaxError) and "multiple commands" in str(error):
                    raise EmphoraError("sql runs one statement at a time; remove the others") from error
                if isinstance(error, psycopg.errors.InsufficientPrivilege):  # and not one that Emphora needs
                    raise EmphoraError(f"PostgreSQL: {error.diag.message_primary}") from error
                raise
    finally:
        connection.close()


def _begin_as_user(connection: Connection) -> None:
    begin_read_only(connection)
    if scalar(connection, "select current_setting('is_superuser')::bool"):
        # A superuser's functions write files and end other sessions, read-only or not.
        connection.execute("set local role pg_read_all_data")


def _overdue(seconds: float | None) -> Callable[[], bool] | None:
    """The server's limit is a setting, and a query can change settings; this one is out of its reach."""
    if seconds is None:
        return None
    deadline = time.monotonic() + seconds + _GRACE_S
    return lambda: time.monotonic() > deadline


def _stream(connection: Connection, query: str, parameters: Parameters) -> Iterator[Sequence[Any]]:
    cursor = connection.cursor()
    rows = cursor.stream(
        query, parameters, size=_CHUNK_ROWS if psycopg.capabilities.has_stream_chunked() else 1
    )
    first = next(rows, None)
    # A stream without rows has no description, but the server still knows the statement.
    result = connection.pgconn.describe_prepared(b"") if first is None else cursor.pgresult
    assert result is not None
    yield [(result.fname(index) or b"").decode() for index in range(result.nfields)]
    if first is not None:
        yield first
        yield from rows
