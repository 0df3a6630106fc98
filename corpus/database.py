"""Look at the server behind a corpus and stop it; back a corpus up and restore it."""

import os
from pathlib import Path
from typing import Any

from corpus.db.connection import connect_as_it_is, plain_errors, scalar, stored_schema
from corpus.db.server import control, locate, resolve
from corpus.errors import EmphoraError, UsageError
from corpus.support.urls import as_url


def status(db: str | Path | None = None) -> dict[str, Any]:
    """Return where the corpus is and whether its server runs. This starts nothing, and shows no password."""
    place = locate(db)
    found: dict[str, Any] = dict.fromkeys(("location", "state", "postgresql", "size_mb", "pid", "log"))
    if isinstance(place, str):
        url: str | None = place
    else:
        url, server = place.url(), place.pid_file()
        found["location"] = str(place.folder)
        if not place.exists():
            return found | {"state": "not created"}
        found |= {"log": str(place.log), "pid": server.pid if url and server else None}
    if url is None:
        assert not isinstance(place, str)
        state = "not answering" if control.is_running(place) else "stopped"
        return found | {"state": state, "postgresql": str(place.version())}
    with connect_as_it_is(url) as connection, plain_errors():
        stored_schema(connection)
        info = connection.info
        return found | {
            "location": found["location"] or f"{info.user}@{info.host}:{info.port}/{info.dbname}",
            "state": "running",
            "postgresql": f"{info.server_version // 10000}.{info.server_version % 10000}",
            "size_mb": scalar(connection, "select pg_database_size(current_database()) / 1000000"),
        }


def folder_to_create(db: str | Path | None = None) -> Path | None:
    """Return the folder in which opening `db` would create a private server, or None if it would not."""
    place = locate(db)
    return None if isinstance(place, str) or os.path.lexists(place.data) else place.folder


def stop(db: str | Path | None = None) -> bool:
    """Shut a private server down; the next command starts it again. False if it was not running."""
    place = locate(db)
    if isinstance(place, str):
        raise EmphoraError("the server at this URL is not Emphora's own; stop it as it was started")
    return control.stop(place)


def backup(file: str | Path, db: str | Path | None = None, *, overwrite: bool = False) -> None:
    """Write the corpus as it is at one moment to a private file, whole or not at all."""
    from corpus.db.backups.backup import backup

    backup(_file(file), db, overwrite)


def restore(file: str | Path, db: str | Path | None = None) -> None:
    """Load a backup into a folder or database that holds no corpus, whole or not at all."""
    from corpus.db.backups.restore import restore
    from corpus.runs.follow.update import catch_up

    restore(_file(file), db)
    with connect_as_it_is(resolve(db)) as connection, plain_errors():
        catch_up(connection)  # an older Emphora's backup has moved boundaries that nothing follows yet


def _file(given: str | Path) -> Path:
    if as_url(str(given)):
        raise UsageError("a backup is a file; the corpus's URL goes after --db")
    if str(given) == "-":
        raise UsageError("a backup is a file, and cannot go through a pipe; give its name")
    # A link is followed, not replaced.
    return Path(given).expanduser().resolve()
