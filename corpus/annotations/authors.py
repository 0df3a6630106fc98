"""The name under which a person's corrections and annotations are kept."""

import getpass
import os

from corpus.errors import UsageError


def author_name(given: str | None) -> str:
    """Return the given name, or else EMPHORA_AUTHOR, or else the login name."""
    name = (_login_name() if given is None else given).strip()
    if not (name and name.isprintable() and len(name) <= 100):
        raise UsageError("an author's name is 1 to 100 printable characters")
    return name


def _login_name() -> str:
    try:
        return os.environ.get("EMPHORA_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"
