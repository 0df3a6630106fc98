"""Find the files that a command was pointed at, and tell their contents apart."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from corpus.intake import book_file
from corpus.intake.report import Report

Paths = str | Path | Iterable[str | Path]
_SERVER_FILES = ("pgdata", "server.log", "server.lock", "control.lock")


class Found(NamedTuple):
    """`top` is the folder that was searched to find the file, or None if the file itself was named."""

    path: Path
    top: Path | None


def find_files(paths: Paths, report: Report) -> list[Found]:
    """Every file in or among `paths`, once each, but for hidden files and book.toml."""
    found: dict[Path, Path | None] = {}
    visited: set[Path] = set()
    given = [paths] if isinstance(paths, str | Path) else paths
    # Links stay unresolved: the name that the user gave a link is the passage's name.
    for path in sorted({Path(os.path.normpath(Path(each).expanduser().absolute())) for each in given}):
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where permission is denied)
            found.update(dict.fromkeys(_walk(path, visited, report), path))
        elif os.path.lexists(path):
            found.setdefault(path, None)
        else:
            report.failed(path, "no such file or folder")
    return [Found(path, top) for path, top in found.items() if path.name.lower() != book_file.NAME]


def visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        shown = [entry for entry in entries if not entry.name.startswith((".", "~$", "__MACOSX"))]
    return sorted(shown, key=lambda entry: entry.name)


def stem(path: Path) -> str:
    """A passage's name. macOS and Linux spell accents in file names differently."""
    return unicodedata.normalize("NFC", path.stem)


def digest(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise OSError(0, "not an ordinary file", str(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def revision(audio: bytes | None, *others: bytes) -> str:
    """A revision, from the digests of its files. The audio's stays legible, for `audio_digest`."""
    rest = hashlib.sha256(b"".join(others)).hexdigest()
    return f"{audio.hex()}+{rest}" if audio else rest


def audio_digest(revision: str) -> str | None:
    """The digest that a revision's recording had when it was stored."""
    audio, has_audio, _ = revision.partition("+")
    return audio if has_audio else None


def content_digest(revision: str) -> str:
    """The digest of a revision's text, or of its imported words."""
    return revision.rpartition("+")[2]


def _walk(folder: Path, visited: set[Path], report: Report) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = visible(folder)
    except OSError as error:
        report.failed(folder, error.strerror)
        return
    if os.path.lexists(folder / "server.lock"):  # a corpus may be kept among the recordings
        entries = [entry for entry in entries if entry.name not in _SERVER_FILES]
    for entry in entries:
        path = folder / entry.name
        # A broken link is reported when it is read.
        if (entry.is_symlink() and not os.path.exists(path)) or entry.is_file():  # noqa: PTH110
            yield path
        elif entry.is_dir():
            yield from _walk(path, visited, report)
        else:
            report.ignored(path)  # reading a pipe would wait for ever
