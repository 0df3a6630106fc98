#!/bin/sh
# Install Firefox for the explorer's tests, unless one is on PATH. Run by `make test-slow`.
set -eu
. "$(dirname "$0")/apt.sh"

if has firefox-esr || has firefox; then exit; fi
echo "Installing Firefox" >&2
# Debian has this package, and Ubuntu has not.
if has_apt && from_apt firefox-esr; then exit; fi
echo "No Firefox is on PATH, and apt has none to give: its test will be skipped" >&2
