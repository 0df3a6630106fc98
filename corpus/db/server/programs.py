"""Find the PostgreSQL that the system has."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from corpus.db.server.account import Account
from corpus.db.server.cluster import Cluster
from corpus.errors import EmphoraError

OLDEST_VERSION = 15
_NEEDED = ("postgres", "initdb", "pg_ctl")
# Packagers keep the server's programs off PATH, so that several versions can be installed at once.
_PACKAGED = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_programs(account: Account, cluster: Cluster | None = None) -> Path:
    """A folder of server programs that `account` can run: those of `cluster`, or any that are new enough."""
    wanted = cluster.version() if cluster else None
    obstacle = ""
    for folder in _holding(_NEEDED, cluster):
        try:
            version = _version(account, folder / "postgres")
        except OSError:
            obstacle = f" (only root can enter {account.first_closed(folder) or folder}, which holds one)"
            continue
        if version == wanted if wanted else version >= OLDEST_VERSION:
            return folder
    if os.environ.get("EMPHORA_PG_BIN"):
        obstacle = obstacle or " in EMPHORA_PG_BIN"
    if not (cluster and wanted):
        raise EmphoraError(
            f"PostgreSQL {OLDEST_VERSION} or later was not found{obstacle}. Install it: {install_command()}"
        )
    raise EmphoraError(
        f"{cluster.folder} is unharmed, but only PostgreSQL {wanted} can open it, and that was not found"
        f"{obstacle}. Install it: {_install_beside(cluster, wanted)}\n"
        "To move to a newer one, then run `emphora db backup FILE` and `emphora db restore FILE --db NEW`."
    )


def find_pg_dump(account: Account, server_version: int, cluster: Cluster | None = None) -> Path:
    """Find the oldest pg_dump that can read the server. A newer one may write SQL that the server rejects."""
    newer = []
    for folder, version in installed(account, ["pg_dump"], cluster):
        if version == server_version:
            return folder / "pg_dump"
        if version > server_version:
            newer.append((version, folder / "pg_dump"))
    if not newer:
        raise EmphoraError(
            f"a backup of this server needs the pg_dump of PostgreSQL {server_version} or later, which was "
            f"not found. Install it, or name its folder in EMPHORA_PG_BIN: {install_command(server_version)}"
        )
    return min(newer)[1]


def installed(
    account: Account, names: Sequence[str] = _NEEDED, cluster: Cluster | None = None
) -> Iterator[tuple[Path, int]]:
    """Each folder of these programs that `account` can run, with its major version."""
    for folder in _holding(names, cluster):
        with suppress(OSError):
            yield folder, _version(account, folder / names[0])


def install_command(version: int | None = None) -> str:
    if shutil.which("apt-get") and not (os.environ.get("CONDA_PREFIX") and os.geteuid()):
        # A distribution has one version; PostgreSQL's own repository has them all.
        package = f"postgresql-{version}  # from apt.postgresql.org" if version else "postgresql"
        return f"{'sudo ' if os.geteuid() else ''}apt-get install {package}"
    if shutil.which("brew"):
        return f"brew install postgresql@{version or 17}"
    return f"{_conda() or 'conda'} install -c conda-forge postgresql{f'={version}' if version else ''}"


def _install_beside(cluster: Cluster, version: int) -> str:
    """Return a command that installs this version and leaves the system's newer PostgreSQL as it is."""
    if not _conda() and (shutil.which("apt-get") or shutil.which("brew")):
        return install_command(version)
    prefix = shlex.quote(str(cluster.own_programs))
    return f"{_conda() or 'conda'} create -y -p {prefix} -c conda-forge postgresql={version}"


def _conda() -> str | None:
    return next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)


def _version(account: Account, program: Path) -> int:
    found = re.search(r"\(PostgreSQL\) (\d+)", account.run([program, "--version"]).stdout)
    return int(found[1]) if found else 0


def _holding(names: Sequence[str], cluster: Cluster | None) -> Iterator[Path]:
    for folder in dict.fromkeys(_candidates(names[0], cluster)):
        if all(os.access(folder / name, os.X_OK) for name in names):
            yield folder


def _candidates(program: str, cluster: Cluster | None) -> Iterator[Path]:
    if cluster:
        yield cluster.own_programs / "bin"
    if chosen := os.environ.get("EMPHORA_PG_BIN"):
        yield Path(chosen).resolve()
        return
    if cluster and (last_used := cluster.last_programs()):
        yield last_used
    # The second is where `make` puts conda-forge's build.
    for folder in (f"{sys.prefix}/bin", f"{sys.prefix}/postgresql/bin", *os.get_exec_path()):
        # A lone link to the program leads to the folder that has its siblings.
        yield Path(os.path.realpath(Path(folder, program))).parent
    for pattern in _PACKAGED:
        yield from sorted(Path("/").glob(pattern), reverse=True)
