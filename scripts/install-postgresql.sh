#!/bin/sh
# Install PostgreSQL's programs unless Emphora can already find them. Run by `make`, once .venv exists.
set -eu
. "$(dirname "$0")/apt.sh"

found() {
    .venv/bin/python - <<'PYTHON'
from pathlib import Path

from corpus.db.server.account import server_account
from corpus.db.server.programs import find_programs
from corpus.errors import EmphoraError

try:
    find_programs(server_account(Path("/nonexistent")))
except EmphoraError as error:
    raise SystemExit(str(error))
PYTHON
}

found 2>/dev/null && exit
echo "Installing PostgreSQL's programs" >&2
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if has apt-get && is_root; then
    from_apt postgresql
elif [ -n "$conda" ]; then
    "$conda" create --yes --quiet --prefix "$PWD/.venv/postgresql" --override-channels -c conda-forge postgresql
elif has brew; then
    brew install postgresql@17
elif has_apt; then
    from_apt postgresql
fi
found
