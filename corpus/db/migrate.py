"""Run the Alembic migrations from inside Emphora."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from corpus.db.connection import MIGRATIONS, Connection, connect_as_it_is, stored_schema, wait_for_writers
from corpus.db.rights import act_as_owner, check_may_create
from corpus.errors import EmphoraError


def engine(url: str) -> Engine:
    """Make an SQLAlchemy engine whose URL is read by libpq, as that of every other connection is."""
    return create_engine(
        "postgresql+psycopg://", creator=lambda: connect_as_it_is(url, autocommit=False), poolclass=NullPool
    )


def upgrade(url: str) -> None:
    with changing_schema(url) as (connection, migrate):
        act_as_owner(connection)
        migrate()


@contextmanager
def changing_schema(url: str) -> Iterator[tuple[Connection, Callable[[], None]]]:
    """Take the write lock in a transaction, and give a function that runs the due migrations in it."""
    try:
        with engine(url).begin() as wrapped:
            connection = cast(Connection, wrapped.connection.driver_connection)
            _check_server(connection)
            # Whatever the server's default, what was committed during the wait must be seen after it.
            connection.execute("set transaction isolation level read committed")
            wait_for_writers(connection)
            if not stored_schema(connection):  # a newer Emphora may have had its turn first
                check_may_create(connection)
            config = Config(attributes={"connection": wrapped})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            yield connection, lambda: command.upgrade(config, "head")
    except DBAPIError as error:
        raise error.orig or error from None


def _check_server(connection: Connection) -> None:
    name = connection.info.dbname
    if connection.info.server_version < 150000:
        raise EmphoraError(f"database {name} is on a PostgreSQL older than 15; use a newer server")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise EmphoraError(f"database {name} is not in UTF-8; make one with `createdb -E UTF8 -T template0`")
