"""Cancel a running query from outside: at a deadline, or once nobody waits for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

import psycopg

_POLL_S = 0.1


@contextmanager
def cancelling(connection: psycopg.Connection[Any], is_due: Callable[[], bool] | None) -> Iterator[None]:
    """Cancel whatever the connection runs while `is_due` returns True. Another thread calls it."""
    if is_due is None:
        yield
        return
    ended = Event()

    def watch() -> None:
        while not ended.wait(_POLL_S):
            if is_due():
                with suppress(psycopg.Error):
                    connection.cancel_safe()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
