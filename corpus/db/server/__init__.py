"""Where a corpus lives: on a server that a URL names, or in a folder that holds a private one."""

import os
from pathlib import Path

from corpus.db.server.cluster import Cluster
from corpus.errors import EmphoraError, UsageError
from corpus.support.urls import FROM_ENVIRONMENT, as_url, is_address

_ROOT_DEFAULT = Path("/var/lib/emphora")


def locate(location: str | Path | None) -> str | Cluster:
    """The URL or the private cluster that `location` names, without touching either."""
    if not location or location == FROM_ENVIRONMENT:
        location = os.environ.get("EMPHORA_DB") or default_folder()
    if url := as_url(str(location)):
        return url
    cluster = Cluster(Path(location).expanduser().resolve())
    # Not echoed, and not taken for a folder's name: it may hold a password.
    if is_address(str(location)) and not os.path.lexists(cluster.folder):
        raise UsageError("The database must be a folder or a URL that starts with postgresql://")
    return cluster


def resolve(location: str | Path | None) -> str:
    """A postgresql:// URL for `location`. A folder's server is created and started if need be."""
    place = locate(location)
    if isinstance(place, str):
        return place
    if url := place.url():
        return url

    from corpus.db.server.control import start

    try:
        return start(place)
    except OSError as error:
        raise EmphoraError(
            f"{error.filename or place.folder}: {error.strerror}. Choose another folder with --db."
        ) from error


def default_folder() -> Path:
    # The server never runs as root, and no other user can enter /root.
    if os.geteuid() == 0:
        return _ROOT_DEFAULT

    from platformdirs import user_data_path

    return user_data_path("emphora")
