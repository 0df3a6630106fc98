"""Ctrl-C ends any command with one line and status 130, whichever library it lands in."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from corpus.commands.render import say

_AGAIN_S = 0.05


@contextmanager
def interruptible() -> Iterator[None]:
    """A command adds to the line with `KeyboardInterrupt.add_note`. A second Ctrl-C ends it at once."""
    before, usual_hook, command = signal.getsignal(signal.SIGINT), sys.unraisablehook, os.getpid()
    if before == signal.SIG_IGN or threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[KeyboardInterrupt] = []

    def interrupt(*_: object) -> None:
        if os.getpid() == command:  # and not a worker that has only just been forked
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            raised.append(KeyboardInterrupt())
            raise raised[-1]

    def interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finaliser or a callback, and would carry on."""
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            usual_hook(lost)
            return
        signal.signal(signal.SIGINT, interrupt)
        threading.Timer(_AGAIN_S, os.kill, (command, signal.SIGINT)).start()

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = interrupt_again
    try:
        yield
    except BaseException as ending:
        # An import or a query that is broken off may fail with an error of its own.
        if not raised or (isinstance(ending, SystemExit) and not ending.code):
            raise
        say(" ".join(["Interrupted.", *getattr(raised[-1], "__notes__", ())]))
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)
        sys.unraisablehook = usual_hook
