#!/bin/sh
# Install Chromium for the explorer's tests, unless one is on PATH. Run by `make test`.
set -eu
. "$(dirname "$0")/apt.sh"

found() { has chromium || has chromium-browser || has google-chrome; }

found && exit
echo "Installing Chromium" >&2
if has_apt; then
    from_apt chromium fonts-liberation
else
    echo "No Chromium or Chrome is on PATH, and there is no apt to get one: the browser tests will be skipped" >&2
    exit
fi
found || { echo "apt installed no Chromium; put one on PATH, since the explorer is tested in it" >&2; exit 1; }
