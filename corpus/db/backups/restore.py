"""Load a backup and migrate it, in one transaction: whatever stops that, the database is as it was."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from corpus.db.backups.file import BLOCK_BYTES, Header, check_backup
from corpus.db.connection import MIGRATIONS, Connection, plain_errors, scalar, stored_schema
from corpus.db.migrate import changing_schema
from corpus.db.opening import connect
from corpus.db.restricted import connect_restricted
from corpus.db.server import locate, resolve
from corpus.db.upkeep import refresh_statistics
from corpus.errors import EmphoraError

_ROWS_AT_ONCE = 500
_END_OF_ROWS = b"\\.\n"
# Orders to psql, and a setting that servers before 17 lack.
_NOT_FOR_THE_SERVER = re.compile(rb"(\\(un)?restrict \w+|SET transaction_timeout = 0;)\n")
_OTHER_SCHEMA = re.compile(rb"^CREATE SCHEMA (?!store;)")
_COLLATION = MIGRATIONS / "versions/0006_collation.sql"
_STORE = """
    select tablename from pg_tables where schemaname = 'store' and tablename not in ('reader', 'layer_column')
"""
_COLUMNS = """
    select relname, attname from pg_class join pg_attribute on attrelid = pg_class.oid
    where relkind in ('r', 'p', 'v', 'm') and not attisdropped and relnamespace::regnamespace::text <> 'store'
"""
_SESSION_SETTINGS = (
    "select name, setting from pg_settings where source = 'session' and name !~ '^transaction_'"
)
_MOVES = """
    select format('alter table %%s set schema %%I', oid::regclass, current_schema()) from pg_class
    where relnamespace = %s::regnamespace and (relkind = 'v' or relname = 'alembic_version')
"""


def restore(path: Path, db: str | Path | None) -> None:
    place = locate(db)
    header = check_backup(path)
    url = resolve(db)
    with plain_errors(), changing_schema(url) as (connection, migrate):
        name = f"database {connection.info.dbname}" if isinstance(place, str) else str(place.folder)
        if stored_schema(connection):
            _check_empty(connection, name)
            migrate()  # so that its views are those that will take their place
            before = set(connection.execute(_COLUMNS))
            connection.execute("drop schema store cascade; drop table alembic_version")
        else:
            before = set()
        with io.BufferedReader(gzip.open(path), BLOCK_BYTES) as script:
            _run(connection, script)
        _put_views_on_the_search_path(connection, header)
        migrate()
        if lost := before - set(connection.execute(_COLUMNS)):
            raise EmphoraError(f"a restore would drop {min(lost)[0]} from {name}; choose another --db")
    with connect(url) as connection:
        refresh_statistics(connection, scalar(connection, "select count(*) from store.word"))
    if header.restricted_role:
        # Where the server does not allow it, the first query that needs the role says why.
        with suppress(EmphoraError):
            connect_restricted(url).close()


def _check_empty(connection: Connection, name: str) -> None:
    """Raise if the database has a corpus with any rows.

    An empty corpus may be replaced: any command that opens a new database leaves one.
    """
    for (table,) in connection.execute(_STORE).fetchall():
        if scalar(connection, f'select exists (select from store."{table}")'):
            raise EmphoraError(
                f"{name} already holds a corpus, which a restore never replaces; "
                "name a new folder or an empty database with --db"
            )


def _run(connection: Connection, script: Iterator[bytes]) -> None:
    """Run pg_dump's script, as psql would.

    It has to run on this connection, which holds the lock and will apply the migrations in the same
    transaction.
    """
    # Behind a pooler, the session and its settings are not ours alone.
    settings = connection.execute(_SESSION_SETTINGS).fetchall()
    connection.execute("set standard_conforming_strings = on")
    statements: list[bytes] = []
    for line in script:
        if line.startswith(b"COPY ") and statements[-3].startswith(b"-- Data for Name: "):
            connection.execute(b"".join(statements))
            statements.clear()
            rows = takewhile(_END_OF_ROWS.__ne__, script)
            with connection.cursor().copy(line) as copy:
                while block := b"".join(islice(rows, _ROWS_AT_ONCE)):
                    copy.write(block)
        elif line.startswith(b"CREATE COLLATION store.unicode "):
            statements.append(_COLLATION.read_bytes())  # this server may have other locales
        elif not _NOT_FOR_THE_SERVER.fullmatch(line):
            statements.append(_OTHER_SCHEMA.sub(b"CREATE SCHEMA IF NOT EXISTS ", line))
    connection.execute(b"".join(statements))
    connection.execute("reset all")
    for name, value in settings:
        connection.execute("select set_config(%s, %s, false)", [name, value])


def _put_views_on_the_search_path(connection: Connection, header: Header) -> None:
    """Move the restored views to the search path.

    On a shared server they may have had their owner's schema.
    """
    if not scalar(connection, "select to_regclass('alembic_version')"):
        for (move,) in connection.execute(_MOVES, [header.views_in]).fetchall():
            connection.execute(move)
