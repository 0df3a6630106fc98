# Shell functions for the scripts that install what the tests need.

has() { command -v "$1" >/dev/null; }

is_root() { [ "$(id -u)" = 0 ]; }

has_apt() { has apt-get && { is_root || has sudo; }; }

from_apt() {
    if is_root; then as_root=env; else as_root=sudo; fi
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
