"""The system account that a private server runs under, which is never root."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @property
    def is_ours(self) -> bool:
        return self.uid == os.geteuid()

    @property
    def identity(self) -> dict[str, Any]:
        """The options with which `subprocess` runs a program under this account."""
        return {} if self.is_ours else {"user": self.uid, "group": self.gid, "extra_groups": []}

    def run(
        self, command: Sequence[str | Path], data: Path | None = None, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Run a program under this account, without the environment's settings for other servers."""
        environment = plain_environment()
        if data:
            # Not an argument: pg_ctl would pass the path through a shell.
            environment["PGDATA"] = str(data)
        options |= self.identity
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            command, env=environment, cwd="/", stderr=subprocess.STDOUT, errors="replace", **options
        )

    def first_closed(self, folder: Path) -> Path | None:
        """The outermost existing folder on the way to `folder` that this account cannot enter."""
        for step in (*reversed(folder.parents), folder):
            if not step.is_dir():
                break
            if self.run(["/bin/sh", "-c", 'cd "$0"', step]).returncode:
                return step
        return None

    def make_private_folder(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        if not self.is_ours:
            os.chown(folder, self.uid, self.gid, follow_symlinks=False)


def plain_environment() -> dict[str, str]:
    """Return the environment without the locale, and without another server's settings and password."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "LC_", "LANG", "EMPHORA_"))}
    return kept | {"LC_ALL": "C"}


def own_account() -> Account:
    return Account(os.geteuid(), os.getegid())


def server_account(data: Path) -> Account:
    """Choose the server's account: the caller's, or for root the owner of `data` or an unprivileged one."""
    if os.geteuid() != 0:
        return own_account()
    if data.exists() and (owner := data.stat()).st_uid != 0:
        return Account(owner.st_uid, owner.st_gid)
    for name in ("postgres", "daemon", "nobody"):
        with suppress(KeyError):
            entry = pwd.getpwnam(name)
            return Account(entry.pw_uid, entry.pw_gid)
    raise EmphoraError("PostgreSQL will not run as root. Add an account for it: useradd --system postgres")
