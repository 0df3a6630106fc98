"""Tell the address of a server from the name of a folder, and keep its password out of sight."""

import re
from urllib.parse import unquote

# Those of libpq's connection parameters that let one in.
SECRETS = frozenset(
    {"password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"}
)
PASSWORD_SETTING = re.compile(r"(password|passwd|pwd|secret|_key)\s*=", re.IGNORECASE)
# Takes the place of an address in an argument list.
FROM_ENVIRONMENT = "$EMPHORA_DB"

_SCHEME = re.compile(r"\s*postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_ADDRESS = re.compile(
    r"""
    ://
    | ^\s*[\w+:]+:/                                      # a URL that has been through a path
    | ^\s*(host|hostaddr|port|dbname|user|service)\s*=   # libpq's key=value
    | ^[^/]*:.*@ | :[^/]*@                               # USER:PASSWORD@HOST, whatever became of the scheme
    """,
    re.VERBOSE | re.DOTALL,
)
# libpq ends the login at the first @, unless a slash comes before that.
_PARTS = re.compile(r"(\w+://)(?:([^@/:]*)(?::[^@/]*)?@)?([^?]*)\??(.*)", re.DOTALL)


def as_url(text: str) -> str | None:
    """The URL as libpq spells it, if `text` is one of PostgreSQL's."""
    scheme = _SCHEME.match(text)
    return "postgresql://" + text[scheme.end() :].strip() if scheme else None


def is_address(text: str) -> bool:
    """Whether `text` was meant for a server, however badly it is written."""
    return any(_ADDRESS.search(each) or PASSWORD_SETTING.search(each) for each in (text, unquote(text)))


def shows_password(text: str) -> bool:
    """Whether `text` is a PostgreSQL URL or a key=value string, with what may be a password in it."""
    plain = unquote(text)
    if as_url(text) and re.search("://.*:.*@", plain):
        return True
    return bool((as_url(text) or re.match(r"\s*\w+\s*=", text)) and PASSWORD_SETTING.search(plain))


def is_garbled(url: str) -> bool:
    """Whether a slash in the password has cut the login short, so that the rest is read as a name."""
    return "@" in _parts(url)[2]


def without_password(url: str) -> str:
    """Take the password and other secrets out of a URL that libpq has accepted."""
    scheme, user, place, query = _parts(url)
    kept = "&".join(
        each for each in query.split("&") if unquote(each.partition("=")[0]).strip() not in SECRETS
    )
    return f"{scheme}{user and user + '@'}{place}{kept and '?' + kept}"


def _parts(url: str) -> tuple[str, ...]:
    parts = _PARTS.match(url)
    return parts.groups("") if parts else ("",) * 4
