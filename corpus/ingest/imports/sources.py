"""The alignment files that a command was pointed at, and what lies beside them."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from corpus.audio import AUDIO_SUFFIXES
from corpus.books import book_file
from corpus.books.files import Found, find_files
from corpus.errors import EmphoraError
from corpus.formats.alignments import ljspeech_metadata
from corpus.formats.alignments.reading import ALIGNMENT_SUFFIXES, unzipped
from corpus.formats.archives import is_archive, unpack
from corpus.formats.texts import TEXT_SUFFIXES
from corpus.records.report import Report
from corpus.support.paths import Paths, stem, visible

# Tables that lie beside alignments and hold no words.
_NOT_ALIGNMENTS = frozenset({ljspeech_metadata.NAME, "alignment_analysis.csv", book_file.NAME})


@dataclass
class Sources:
    """`unpacked` maps each scratch folder to its archive. `others` may be read beside the `files`."""

    files: list[Found] = field(default_factory=list)
    others: list[Found] = field(default_factory=list)
    unpacked: dict[str, Path] = field(default_factory=dict)
    held: dict[Path, bytes | None] = field(default_factory=dict)  # members that were never written out

    def as_given(self, text: object) -> str:
        """A path or a message, with archives' names in place of their scratch folders."""
        shown = str(text)
        for folder, archive in self.unpacked.items():
            shown = shown.replace(folder, str(archive))
        return shown

    def outside(self, folder: Path) -> Path:
        """Where a folder would be if its archive had been unpacked where it lies."""
        scratch = self.scratch_of(folder)
        return self.unpacked[str(scratch)].parent / folder.relative_to(scratch) if scratch else folder

    def scratch_of(self, folder: Path) -> Path | None:
        """The scratch folder that this one was unpacked into, if it comes from an archive."""
        return next((Path(scratch) for scratch in self.unpacked if folder.is_relative_to(scratch)), None)


def _kind(path: Path) -> str:
    return "" if path.name.lower() in _NOT_ALIGNMENTS else unzipped(path).suffix.lower()


def _is_read(path: Path) -> bool:
    return _kind(path) in ("", *ALIGNMENT_SUFFIXES, *TEXT_SUFFIXES) and bool(path.suffix)


def find_sources(paths: Paths, scratch: Path, report: Report) -> Sources:
    sources = Sources()
    found = []
    for path, top in find_files(paths, report):
        if not is_archive(path):
            found.append(Found(path, top))
            continue
        try:
            found += _opened(path, scratch / f"{len(sources.unpacked)}", sources)
        except (EmphoraError, OSError) as error:
            report.failed(path, sources.as_given(error))

    rivals = defaultdict(list)
    for each in found:
        if _kind(each.path) in ALIGNMENT_SUFFIXES:
            rivals[each.path.parent, stem(unzipped(each.path))].append(each)
    for first, *rest in (sorted(same, key=_rank) for same in rivals.values()):
        sources.files.append(first)
        for other in rest:
            report.unpaired(Path(sources.as_given(other.path)), f"{first.path.name} was read in its place")
    for each in found:
        if (kind := _kind(each.path)) in ALIGNMENT_SUFFIXES:
            continue
        if each.top or not kind or (each.path.parent, stem(each.path)) in rivals:
            sources.others.append(each)
        elif kind in (".txt", ".tab"):  # as spreadsheets name their tab-separated text
            sources.files.append(each)
        else:
            kinds = "TextGrid, CTM, JSON, CSV, TSV, or an archive of them"
            report.failed(each.path, f"not an alignment ({kinds}); to align a recording use `ingest`")
    return sources


def _rank(found: Found) -> int:
    return ALIGNMENT_SUFFIXES.index(_kind(found.path))


def _opened(archive: Path, scratch: Path, sources: Sources) -> list[Found]:
    """An archive is read as if it had been unpacked where it lies."""
    folder = scratch / (archive.parent.name or "archive")
    folder.mkdir(parents=True)
    sources.unpacked[str(folder)] = archive
    for name in (book_file.NAME, ljspeech_metadata.NAME):
        if (archive.parent / name).is_file():
            shutil.copyfile(archive.parent / name, folder / name)
    files = unpack(archive, folder, _is_read, holdable=lambda path: path.suffix.lower() == ".textgrid")
    sources.held.update(files)
    return [Found(path, folder) for path in sorted(files, key=str)]


class Folder:
    """The texts and recordings of one folder, by name."""

    def __init__(self, folder: Path) -> None:
        files: list[Path] = []
        with suppress(OSError):
            suffixes = (*TEXT_SUFFIXES, *AUDIO_SUFFIXES)
            files = [
                folder / entry.name for entry in visible(folder) if entry.name.lower().endswith(suffixes)
            ]
        self.texts = _by_name(files, [each for each in TEXT_SUFFIXES if each not in ALIGNMENT_SUFFIXES])
        self.recordings = _by_name(files, AUDIO_SUFFIXES)


def _by_name(files: list[Path], suffixes: Iterable[str]) -> dict[str, Path]:
    """Of namesakes, the one with the earliest suffix."""
    return {
        stem(path).casefold(): path
        for suffix in reversed(list(suffixes))
        for path in files
        if path.name.lower().endswith(suffix)
    }


def recording_name(name: str) -> str:
    """`talk.wav.json` and a table's `talk.wav` are both about `talk`."""
    match = re.fullmatch(r"(.+)(\.\w+)", name)
    return match[1] if match and match[2].lower() in AUDIO_SUFFIXES else name
