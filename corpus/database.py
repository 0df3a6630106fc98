"""Look at the server behind a corpus, and stop it."""

from pathlib import Path
from typing import Any

from corpus.db.connection import connect, scalar
from corpus.db.server import control, locate
from corpus.errors import EmphoraError


def status(db: str | Path | None = None) -> dict[str, Any]:
    """Where the corpus is and whether its server runs. Starts nothing, and shows no password."""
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
        return found | {"state": "not answering" if control.is_running(place) else "stopped"}
    with connect(url) as connection:
        info = connection.info
        return found | {
            "location": found["location"] or f"{info.user}@{info.host}:{info.port}/{info.dbname}",
            "state": "running",
            "postgresql": f"{info.server_version // 10000}.{info.server_version % 10000}",
            "size_mb": scalar(connection, "select pg_database_size(current_database()) / 1000000"),
        }


def stop(db: str | Path | None = None) -> bool:
    """Shut a private server down; the next command starts it again. False if it was not running."""
    place = locate(db)
    if isinstance(place, str):
        raise EmphoraError("the server at this URL is not Emphora's own; stop it as it was started")
    return control.stop(place)
