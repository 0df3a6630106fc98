"""The record of the files that `emphora align` wrote, by which they are told from the user's own."""

import hashlib
from functools import lru_cache
from pathlib import Path

# A hidden file in the output folder, with a line for each file that was written there.
LEDGER = ".emphora-written"


def ledger_entry(folder: Path, path: Path, content: bytes) -> bytes:
    return hashlib.sha256(bytes(path.relative_to(folder)) + b"\0" + content).hexdigest().encode()


def is_in_ledger(path: Path) -> bool:
    """Tell whether a file is still as it was written into its folder, or into one above."""
    ledgers = [ledger for folder in path.parents if (ledger := folder / LEDGER).is_file()]
    return any(
        ledger_entry(each.parent, path, path.read_bytes()) in _entries(each, each.stat().st_size)
        for each in ledgers
    )


@lru_cache(maxsize=4)
def _entries(ledger: Path, _size: int) -> frozenset[bytes]:
    return frozenset(ledger.read_bytes().split())
