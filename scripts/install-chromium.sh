#!/bin/sh
# Install Chromium for the explorer's tests, unless one is on PATH. Run by `make test`.
set -eu

has() { command -v "$1" >/dev/null; }

found() { has chromium || has chromium-browser || has google-chrome; }

from_apt() {
    "$@" apt-get update -qq
    "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation
}

found && exit
echo "Installing Chromium" >&2
if has apt-get && [ "$(id -u)" = 0 ]; then
    from_apt env
elif has apt-get && has sudo; then
    from_apt sudo
else
    echo "No Chromium or Chrome is on PATH, and there is no apt to get one: the browser tests will be skipped" >&2
    exit
fi
found || { echo "apt installed no Chromium; put one on PATH, since the explorer is tested in it" >&2; exit 1; }
