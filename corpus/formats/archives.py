"""Tar and zip archives, unpacked safely."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO

from corpus.errors import EmphoraError
from corpus.text.decoding import MEGABYTE, too_large

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".txz", ".zip")
LARGEST_EXPANSION = 8192 * MEGABYTE
MOST_MEMBERS = 1_000_000
_MOST_HELD = 100 * MEGABYTE


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def _members(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each ordinary file. Links are not followed."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, member.size, file


def unpack(
    path: Path, folder: Path, wanted: Callable[[Path], bool], holdable: Callable[[Path], bool]
) -> dict[Path, bytes | None]:
    """Every file's place under `folder`, never outside it. The wanted ones are written there.

    Writing thousands of small files is slow, so the first `holdable` ones come back as bytes instead.
    """
    files: dict[Path, bytes | None] = {}
    made: set[Path] = set()
    total = 0
    try:
        for name, size, content in _members(path):
            parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
            if ".." in parts:
                raise EmphoraError(f"{path} holds {name[:80]!r}, which points outside it. Pack it again.")
            if len(files) >= MOST_MEMBERS:
                raise EmphoraError(f"{path} holds more than {MOST_MEMBERS:,} files. Split it up.")
            if not parts or any(part.startswith((".", "__MACOSX")) for part in parts):
                continue
            target = folder.joinpath(*parts)
            files[target] = None
            if not wanted(target):
                continue
            if (total := total + size) > LARGEST_EXPANSION:
                raise too_large(path, LARGEST_EXPANSION)
            if total <= _MOST_HELD and holdable(target):
                files[target] = content.read(size)
                continue
            if target.parent not in made:
                target.parent.mkdir(parents=True, exist_ok=True)
                made.add(target.parent)
            with target.open("wb") as copy:
                copyfileobj(content, copy)
    except (
        tarfile.TarError,
        zipfile.BadZipFile,
        lzma.LZMAError,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise EmphoraError(f"{path} is not a readable archive ({cause}). Get a new copy.") from error
    return files
