#!/bin/sh
# Install PgBouncer for the tests that go through it, unless it is there. Run by `make test-slow`.
set -eu
. "$(dirname "$0")/apt.sh"

if has pgbouncer || [ -x /usr/sbin/pgbouncer ]; then exit; fi
echo "Installing PgBouncer" >&2
if has_apt; then
    from_apt pgbouncer
else
    echo "There is no apt to get PgBouncer: its tests will be skipped" >&2
fi
