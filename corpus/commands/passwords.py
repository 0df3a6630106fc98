"""Keep a password that was typed on the command line out of `ps` and out of messages."""

import os
import sys

from corpus.errors import UsageError
from corpus.support.urls import FROM_ENVIRONMENT, shows_password


def hide_passwords() -> None:
    """Start again with the address after `--db` in EMPHORA_DB, which other users cannot read.

    Workers are forked, so they would all show this argument list for as long as they run.
    """
    given = sys.argv[1:]
    kept, address = [], None
    for before, argument in zip(sys.argv, given, strict=False):
        option, equals, value = argument.partition("=") if argument.startswith("--") else ("", "", argument)
        if shows_password(value):
            if "--db" not in (before, option):
                raise UsageError("a database's URL goes after --db, or in EMPHORA_DB")
            address, argument = value, option + equals + FROM_ENVIRONMENT
        kept.append(argument)
    # Called from another program, the arguments are not the process's own.
    if address and sys.orig_argv[-len(given) :] == given:
        command = [sys.executable, *sys.orig_argv[1 : -len(given)], *kept]
        os.execve(sys.executable, command, os.environ | {"EMPHORA_DB": address})
