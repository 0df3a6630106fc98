"""Tar and zip archives, unpacked safely."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO, Any, cast

from corpus import limits
from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import is_gzipped

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".txz", ".zip")
_MOST_HELD = 100 * limits.MEGABYTE
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
# The standard library meets damage with all of these.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, gzip.BadGzipFile)
_SYMPTOMS = (EOFError, RuntimeError, ValueError, IndexError, OverflowError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


@contextmanager
def reading_archive(path: Path, kind: str = "archive") -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_SYMPTOMS) as error:
        cause = str(error).partition("\n")[0][:100]
        raise EmphoraError(f"{path} is not a readable {kind} ({cause}). Get a new copy.") from error


class _Meter:
    """Counts what an archive holds, and refuses it before the member that is too much is unpacked."""

    def __init__(self, path: Path) -> None:
        self.path, self._packed = path, path.stat().st_size
        self.members = self.expanded = self.read = 0

    def add_member(self, size: int) -> None:
        if size < 0:
            raise ValueError("a file's size is negative")
        self.members += 1
        limits.ARCHIVE_MEMBERS.check(self.members, self.path)
        self.expanded += size
        self.check_expansion(self.expanded)

    def add_read(self, size: int) -> None:
        self.read += size
        limits.ARCHIVE_CONTENT.check(self.read, self.path)

    def add_gzipped(self, member: Path) -> None:
        """Only unzipping tells its size. Damage is reported when it is read, and spares the others."""
        with suppress(*_DAMAGE, EOFError), gzip.open(member) as file:
            while size := len(file.read(limits.MEGABYTE)):
                self.expanded += size
                self.check_expansion(self.expanded)
                self.add_read(size)

    def check_expansion(self, size: int) -> None:
        if size > limits.HARMLESS_EXPANSION:
            limits.ARCHIVE_EXPANSION.check(size / self._packed, self.path)


class _MeteredStream:
    """`tarfile` reads a long name whole, whatever its size, before it shows the member."""

    def __init__(self, file: IO[bytes], meter: _Meter) -> None:
        self._file, self._meter = file, meter
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int) -> bytes:
        if size < 0:
            raise ValueError("a header's size is negative")
        self._meter.check_expansion(size)
        return self._file.read(size)


def _zip_members(meter: _Meter) -> Iterator[tuple[str, int, IO[bytes]]]:
    with zipfile.ZipFile(meter.path) as zipped:
        for entry in zipped.infolist():
            meter.add_member(entry.file_size)
        for entry in zipped.infolist():
            if not entry.is_dir():
                with zipped.open(entry) as content:
                    yield entry.filename, entry.file_size, content


def _tar_members(meter: _Meter) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each ordinary file. Links are not followed."""
    with meter.path.open("rb") as file:
        opener = _OPENERS.get(file.read(3), open)
    with (
        opener(meter.path, "rb") as file,
        tarfile.TarFile(fileobj=cast(IO[bytes], _MeteredStream(file, meter))) as tar,
    ):
        for member in tar:
            meter.add_member(member.size)
            if member.isfile() and (content := tar.extractfile(member)):
                yield member.name, member.size, content


def unpack(
    path: Path, folder: Path, wanted: Callable[[Path], bool], holdable: Callable[[Path], bool]
) -> dict[Path, bytes | None]:
    """Every file's place under `folder`, never outside it. The wanted ones are written there.

    Writing thousands of small files is slow, so the first `holdable` ones come back as bytes instead.
    """
    files: dict[Path, bytes | None] = {}
    made: set[Path] = set()
    meter = _Meter(path)
    with reading_archive(path):
        for name, size, content in (_zip_members if path.suffix.lower() == ".zip" else _tar_members)(meter):
            parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
            if ".." in parts:
                raise EmphoraError(f"{path} holds {name[:80]!r}, which points outside it. Pack it again.")
            if not parts or any(part.startswith((".", "__MACOSX")) for part in parts):
                continue
            target = folder.joinpath(*parts)
            files[target] = None
            if not wanted(target):
                continue
            meter.add_read(size)
            if meter.read <= _MOST_HELD and holdable(target):
                files[target] = content.read(size)
                continue
            if target.parent not in made:
                target.parent.mkdir(parents=True, exist_ok=True)
                made.add(target.parent)
            with target.open("w+b") as copy:
                copyfileobj(content, copy)
                copy.seek(0)
                opening = copy.read(2)
            if is_gzipped(opening):
                meter.add_gzipped(target)
    return files
