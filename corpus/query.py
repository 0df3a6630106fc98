"""Run a user's SQL so that it cannot change anything."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import psycopg

from corpus.db.connection import Connection, connect, plain_errors, scalar, show_run
from corpus.errors import EmphoraError, UsageError
from corpus.rows import Rows

Parameters = Sequence[Any] | Mapping[str, Any] | None

_FIRST_WORD = re.compile(r"(?>(?:[\s(\ufeff]|--[^\n]*|/\*.*?\*/)*)(\w*)", re.DOTALL)
# COPY, DO and CALL can reach beyond the database even in a read-only transaction.
_READING = {"select", "with", "values", "table", "explain", "show"}
_CHUNK_ROWS = 2000


def stream_query(url: str, query: str, parameters: Parameters = None, run: str | None = None) -> Rows:
    """One statement's rows as they arrive, on a connection of its own that ends with them."""
    first = _FIRST_WORD.match(query)
    verb = first[1].lower() if first else ""
    if not verb:
        raise UsageError("there is no query; try `select * from words limit 10`")
    if verb not in _READING:
        raise EmphoraError(f"sql is read-only, and runs queries such as SELECT; {verb.upper()} is not one")
    results = _columns_then_rows(url, query, parameters, run)
    return Rows(next(results), results)


def _columns_then_rows(
    url: str, query: str, parameters: Parameters, run: str | None
) -> Iterator[Sequence[Any]]:
    connection = connect(url)
    try:
        with plain_errors():
            _begin_read_only(connection, run)
            try:
                yield from _stream(connection, query, parameters)
            except psycopg.Error as error:
                if place := error.diag.statement_position:
                    near = query[int(place) - 1 :].partition("\n")[0][:30] or "the end"
                    hint = error.diag.message_hint or f"See character {place} of the query: {near}"
                    raise EmphoraError(f"{error.diag.message_primary}\n{hint}") from error
                if isinstance(error, psycopg.errors.SyntaxError) and "multiple commands" in str(error):
                    raise EmphoraError("sql runs one statement at a time; remove the others") from error
                raise
    finally:
        connection.close()


def _begin_read_only(connection: Connection, run: str | None) -> None:
    connection.execute("begin isolation level repeatable read, read only")
    show_run(connection, run)
    if scalar(connection, "select current_setting('is_superuser')::bool"):
        # A superuser's functions write files and end other sessions, read-only or not.
        connection.execute("set local role pg_read_all_data")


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
