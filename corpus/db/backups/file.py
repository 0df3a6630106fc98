"""The first line of a backup, and the check that the rest is whole."""

import gzip
import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

from corpus.db.connection import known_schemas
from corpus.errors import EmphoraError

BLOCK_BYTES = 1 << 20
_FORMAT = 1
_MARK = b"-- Emphora backup "
_LONGEST_HEADER = 4096


@dataclass(frozen=True)
class Header:
    """A backup's first line. `schema` is its last migration, and `views_in` the SQL schema of its views."""

    schema: str
    views_in: str
    restricted_role: bool

    def line(self) -> bytes:
        return _MARK + json.dumps({"format": _FORMAT, **asdict(self)}).encode() + b"\n"


def is_backup(path: Path) -> bool:
    try:
        with gzip.open(path) as script:
            return script.read(len(_MARK)) == _MARK
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False


def check_backup(path: Path) -> Header:
    """Read a backup through to its checksum, so that no part of a damaged file is ever run."""
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise EmphoraError(f"{path} {cause}; give a file that `emphora db backup` wrote")
    if not is_backup(path):
        raise EmphoraError(f"{path} is not a backup; give a file just as `emphora db backup` wrote it")
    try:
        with gzip.open(path) as script:
            fields = json.loads(script.readline(_LONGEST_HEADER).removeprefix(_MARK))
            if fields["format"] > _FORMAT or fields["schema"] > known_schemas()[-1]:
                raise EmphoraError(f"{path} is from a newer Emphora; upgrade Emphora to restore it")
            while script.read(BLOCK_BYTES):
                pass
        return Header(fields["schema"], fields["views_in"], fields["restricted_role"])
    except EOFError:
        raise EmphoraError(f"{path} is cut short; copy it again, or restore another backup") from None
    except (gzip.BadGzipFile, zlib.error, ValueError, LookupError, TypeError):
        raise EmphoraError(f"{path} is damaged; copy it again, or restore another backup") from None
