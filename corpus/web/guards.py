"""Who may ask, and what a page may load.

The token travels in addresses and never in a cookie. A browser sends a cookie to every port of a host,
and so to any other user of the machine who listens on one; and it sends it on other sites' behalf.
"""

import re
import secrets
from typing import Any

from flask import Flask, Response, g, render_template, request
from flask.typing import ResponseReturnValue

# Any port, so that an SSH tunnel works. Any other name could be one that a site has pointed at this machine.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str) -> None:
    @app.before_request
    def admit() -> ResponseReturnValue | None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            return _refusal("The explorer answers only at 127.0.0.1 or localhost.")
        from_elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        following_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}" or (
            from_elsewhere and not following_a_link
        ):
            return _refusal("The explorer does not answer other sites.")
        if request.endpoint == "static":
            return None
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            return render_template("locked.html", from_elsewhere=from_elsewhere), 403
        g.token = token
        return None

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint != "static":
            values["token"] = g.get("token")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _POLICY
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        return response


def _refusal(reason: str) -> Response:
    return Response(f"{reason}\n", 403, mimetype="text/plain")
