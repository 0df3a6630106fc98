"""Write a backup. pg_dump reads one snapshot, and keeps no writer waiting."""

import gzip
import os
import shutil
import subprocess
import tempfile
from io import BufferedIOBase
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from corpus.db.backups.file import BLOCK_BYTES, Header, is_backup
from corpus.db.connection import Connection, connect_as_it_is, is_pooled, plain_errors, scalar, stored_schema
from corpus.db.server import locate, resolve
from corpus.db.server.account import Account, own_account, plain_environment, server_account
from corpus.db.server.creation import complaint
from corpus.db.server.programs import find_pg_dump
from corpus.errors import EmphoraError
from corpus.support.atomic import settle, whole_file
from corpus.support.urls import SECRETS

_COMPRESSION = 2  # of gzip's 1 to 9
_OPTIONS = (
    "--encoding=UTF8",
    "--no-password",
    "-B",  # no large objects: a corpus has none, and their SQL would commit a restore halfway
    # What belongs to one server would stop a restore on another.
    *(f"--no-{each}" for each in ("owner", "privileges", "tablespaces", "publications", "subscriptions")),
    # The restricted role's password must not travel with the file.
    "--exclude-table-data=store.reader",
)
_VIEWS_IN = "select relnamespace::regnamespace::text from pg_class where oid = 'alembic_version'::regclass"
# Other people's things in a shared database. Even what is readable of them may stand on what is not,
# and could then not be restored. What cannot be read of the corpus itself is an error.
_NOT_OURS = """
    select format('--exclude-schema=%I', nspname) from pg_namespace
    where nspname !~ '^(store$|pg_)' and not has_schema_privilege(oid, 'usage')
    union all
    select format('--exclude-table=%I.%I', nspname, relname)
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where nspname !~ '^(store$|information_schema$|pg_)' and relkind in ('r', 'p', 'S', 'm', 'v', 'f')
        and not pg_has_role(relowner, 'usage')
        and not (
            relowner = (select nspowner from pg_namespace where nspname = 'store')
            and (relkind = 'v' or has_table_privilege(pg_class.oid, 'select'))
        )
"""


def backup(path: Path, db: str | Path | None, overwrite: bool) -> None:
    place = locate(db)
    cluster = None if isinstance(place, str) else place
    if cluster and not cluster.exists():
        raise EmphoraError(f"{cluster.folder} holds no corpus; name the one to back up with --db")
    _check_free(path, overwrite)
    url = resolve(db)
    # Not migrated first: a backup is what one wants before an upgrade.
    with connect_as_it_is(url) as connection, plain_errors():
        if not (schema := stored_schema(connection)):
            name = cluster.folder if cluster else f"database {connection.info.dbname}"
            raise EmphoraError(f"{name} holds no corpus; name the one to back up with --db")
        if is_pooled(connection) and _shares_sessions(connection, url):
            raise EmphoraError(
                "no backup was written: pg_dump would leave its settings in this pooler's shared sessions\n"
                "Give --db the server's own address, or that of a pool in session mode."
            )
        has_role = scalar(connection, "select exists (select from store.reader)")
        header = Header(schema, scalar(connection, _VIEWS_IN), has_role)
        left_out = [option for (option,) in connection.execute(_NOT_OURS)]
        server_version = connection.info.server_version // 10000
    account = server_account(cluster.data) if cluster else own_account()
    command = [str(find_pg_dump(account, server_version, cluster)), *_OPTIONS, *left_out]
    settle(path)  # a killed backup's draft is large, and had another name if names hold the date
    with whole_file(path) as draft:
        _check_free(path, overwrite)  # another backup may have had its turn first
        draft.touch(0o600)
        with gzip.open(draft, "wb", compresslevel=_COMPRESSION) as script:
            script.write(header.line())
            _dump(command, url, account, plain_environment() if cluster else dict(os.environ), script)


def _shares_sessions(connection: Connection, url: str) -> bool:
    """Detect a pooler in transaction mode, where clients do not each keep one server process."""
    with connect_as_it_is(url) as other:
        processes = [
            {scalar(each, "select pg_backend_pid()") for _ in range(10)} for each in (connection, other)
        ]
    return any(len(each) > 1 for each in processes) or processes[0] == processes[1]


def _check_free(path: Path, overwrite: bool) -> None:
    """Raise unless the path is free or an empty file, or holds a backup that may be overwritten."""
    if not path.parent.is_dir():
        raise EmphoraError(f"{path.parent} is not a folder; make it, or choose another place")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not (path.is_file() and is_backup(path)):
        raise EmphoraError(f"{path} already exists and is not a backup; name a new file")
    if not overwrite:
        raise EmphoraError(f"{path} already holds a backup; name a new file, or add --overwrite")


def _dump(
    command: list[str], url: str, account: Account, environment: dict[str, str], script: BufferedIOBase
) -> None:
    # Any user of the machine can read a program's arguments, but not its environment.
    parameters = conninfo_to_dict(url)
    if "password" in parameters:
        environment["PGPASSWORD"] = str(parameters["password"])
    environment.pop("EMPHORA_DB", None)
    address = make_conninfo("", **{key: value for key, value in parameters.items() if key not in SECRETS})
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        with subprocess.Popen(
            [*command, f"--dbname={address}"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=messages,
            **account.identity,
        ) as dumping:
            assert dumping.stdout is not None
            shutil.copyfileobj(dumping.stdout, script, BLOCK_BYTES)
        if dumping.returncode:
            messages.seek(0)
            raise EmphoraError(f"no backup was written: {complaint(messages.read())}")
