"""Ask before doing what cannot be undone."""

import sys

from corpus.commands.render import printable
from corpus.errors import UsageError


def agreed(question: str) -> bool:
    """Ask on standard error. Only a person at a terminal can agree, never a line that is piped in."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("nothing was changed, since there is no terminal to ask on; add --yes to go ahead")
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
