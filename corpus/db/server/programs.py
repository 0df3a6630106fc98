"""Find the PostgreSQL that the system has."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from corpus.db.server.account import Account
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


def find_programs(account: Account, version: int | None = None, last_used: Path | None = None) -> Path:
    """A folder of server programs that `account` can run: of major `version`, or any that is new enough."""
    obstacle = ""
    for folder in dict.fromkeys(_candidates(last_used)):
        if not all(os.access(folder / name, os.X_OK) for name in _NEEDED):
            continue
        try:
            banner = account.run([folder / "postgres", "--version"]).stdout
        except OSError:
            obstacle = f" (only root can enter {account.first_closed(folder) or folder}, which holds one)"
            continue
        found = re.search(r"\(PostgreSQL\) (\d+)", banner)
        if found and (int(found[1]) == version if version else int(found[1]) >= OLDEST_VERSION):
            return folder
    wanted = f"{version}, which made this database," if version else f"{OLDEST_VERSION} or later"
    raise EmphoraError(f"PostgreSQL {wanted} was not found{obstacle}. Install it: {install_command(version)}")


def install_command(version: int | None = None) -> str:
    if shutil.which("apt-get") and not (os.environ.get("CONDA_PREFIX") and os.geteuid()):
        package = f"postgresql-{version}" if version else "postgresql"
        return f"{'sudo ' if os.geteuid() else ''}apt-get install {package}"
    if shutil.which("brew"):
        return f"brew install postgresql@{version or 17}"
    conda = next(filter(shutil.which, ("micromamba", "mamba")), "conda")
    return f"{conda} install -c conda-forge postgresql{f'={version}' if version else ''}"


def _candidates(last_used: Path | None) -> Iterator[Path]:
    if chosen := os.environ.get("EMPHORA_PG_BIN"):
        yield Path(chosen).resolve()
        return
    if last_used:
        yield last_used
    # The second is where `make` puts conda-forge's build.
    for folder in (f"{sys.prefix}/bin", f"{sys.prefix}/postgresql/bin", *os.get_exec_path()):
        # A lone link to `postgres` leads to the folder that has its siblings.
        yield Path(os.path.realpath(Path(folder, "postgres"))).parent
    for pattern in _PACKAGED:
        yield from sorted(Path("/").glob(pattern), reverse=True)
