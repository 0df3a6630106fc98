#!/bin/sh
# Install PgBouncer for the tests that go through it, unless it is there. Run by `make test-slow`.
set -eu

has() { command -v "$1" >/dev/null; }

from_apt() {
    "$@" apt-get update -qq
    "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends pgbouncer
}

if has pgbouncer || [ -x /usr/sbin/pgbouncer ]; then exit; fi
echo "Installing PgBouncer" >&2
if has apt-get && [ "$(id -u)" = 0 ]; then
    from_apt env
elif has apt-get && has sudo; then
    from_apt sudo
else
    echo "There is no apt to get PgBouncer: its tests will be skipped" >&2
fi
