"""The files of a private cluster, and what they say about its server."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpus.errors import EmphoraError

USER = DATABASE = "emphora"


class PidFile(NamedTuple):
    pid: int
    data: Path
    port: int
    socket_folder: Path
    state: str


@dataclass(frozen=True)
class Cluster:
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "pgdata"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    def exists(self) -> bool:
        return (self.data / "PG_VERSION").exists()

    def version(self) -> int | None:
        """The major version of PostgreSQL that made it, and that alone can open it."""
        if not self.exists():
            return None
        try:
            return int((self.data / "PG_VERSION").read_text())
        except ValueError:
            raise EmphoraError(
                f"{self.data / 'PG_VERSION'} is damaged; restore a backup to another folder"
            ) from None

    @property
    def own_programs(self) -> Path:
        """The folder for a PostgreSQL that serves this cluster alone, once the system has a newer version."""
        return self.folder / "postgresql"

    def last_programs(self) -> Path | None:
        """Return the folder that the server last ran from, which may be an inactive conda environment."""
        try:
            return Path((self.data / "postmaster.opts").read_text().partition(' "')[0]).parent
        except (OSError, ValueError):
            return None

    def pid_file(self) -> PidFile | None:
        """Read `postmaster.pid`, if there is one. The server may have died since it wrote the file."""
        try:
            lines = os.fsdecode((self.data / "postmaster.pid").read_bytes()).splitlines()
            pid, data, _, port, sockets, _, _, state = lines
            return PidFile(int(pid), Path(data), int(port), Path(sockets), state.strip())
        except (OSError, ValueError):
            return None

    def url(self) -> str | None:
        """The URL of this folder's server, if it is answering."""
        server = self.pid_file()
        if server is None or server.state != "ready":
            return None
        try:
            # The pid file of a copied folder describes the server of the original.
            if not server.data.samefile(self.data):
                return None
            with socket.socket(socket.AF_UNIX) as probe:
                probe.connect(f"{server.socket_folder}/.s.PGSQL.{server.port}")
        except OSError:
            return None
        return f"postgresql://{USER}@/{DATABASE}?host={server.socket_folder}&port={server.port}"
