"""Listen on loopback."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import closing
from threading import Thread

from waitress.server import create_server

from corpus.errors import EmphoraError
from corpus.limits import UPLOAD
from corpus.web.app import create_app, warm_up
from corpus.web.context import Connections, ExplorerSettings

_THREADS = 8


def serve(settings: ExplorerSettings, port: int, announce: Callable[[str], None]) -> None:
    """Serve the explorer until interrupted.

    Port 0 means any free one, and `announce` is called with the address once it answers.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise EmphoraError(
            f"cannot listen on port {port}: {cause}; choose another, or leave out --port"
        ) from None
    token = secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with listener, closing(Connections(settings.db)) as connections:
        app = create_app(settings, connections, token)
        Thread(target=warm_up, args=[app], daemon=True).start()
        server = create_server(
            app,
            sockets=[listener],
            threads=_THREADS,
            channel_request_lookahead=1,  # so that it notices a browser that has stopped waiting
            ident="Emphora",
            max_request_body_size=UPLOAD.most,
        )
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        server.run()
