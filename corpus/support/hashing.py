"""Tell files apart by their bytes."""

import hashlib
from pathlib import Path


def digest(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise OSError(0, "not an ordinary file", str(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
