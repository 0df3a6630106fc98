"""Write every passage as a TextGrid, under the names and folders of the user's own files."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from corpus.annotations.corrections.grids import export_passage, file_stem
from corpus.db.connection import Connection, reading
from corpus.db.passage_files import PassageFiles, read_passage_files
from corpus.errors import EmphoraError
from corpus.records.report import Progress


@dataclass(frozen=True)
class ExportedGrids:
    """The files that the folder now holds.

    `errors` has a line for each passage that has no TextGrid, and `notes` one for each whose recording
    could not be read.
    """

    textgrids: list[Path] = field(default_factory=list)
    wavs: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """True if every passage has its TextGrid."""
        return not self.errors


def export_textgrids(
    connection: Connection, folder: Path, run: str | None, progress: Progress | None
) -> ExportedGrids:
    if folder.exists() and not folder.is_dir():
        raise EmphoraError(f"{folder} is a file; name a folder for the TextGrids")
    with reading(connection, run):
        passages = read_passage_files(connection)
    if not passages:
        raise EmphoraError("there are no passages to export; `ingest` or `import` first")
    result = ExportedGrids()
    for done, (passage, place) in enumerate(zip(passages, mirrored(passages), strict=True), 1):
        try:
            if not passage.labelled:
                raise EmphoraError(f"{passage.passage} has no labels; run `emphora label` first")
            exported = export_passage(connection, passage.passage_id, run, folder / place.parent, place.name)
        except EmphoraError as error:
            if connection.closed or (isinstance(error.__cause__, OSError) and not result.textgrids):
                raise  # every other passage would fail in the same way
            result.errors.append(str(error))
        else:
            result.textgrids.extend(filter(None, [exported.textgrid]))
            result.wavs.extend(filter(None, [exported.wav]))
            result.notes.extend([] if exported.wav else exported.notes)
        if progress:
            progress(done, len(passages))
    return result


def mirrored(passages: Sequence[PassageFiles]) -> list[Path]:
    """Give each passage a path of its own, without a suffix, below the folder that holds all their files.

    A passage whose file is not known goes in a folder that is named after its book.
    """
    homes = [Path(file).parent if (file := each.alignment_file or each.audio) else None for each in passages]
    top = os.path.commonpath(known) if (known := [home for home in homes if home]) else ""
    shelves = len({each.book for each in passages}) > 1
    sharing = Counter(each.audio for each in passages)
    wanted = []
    for passage, home in zip(passages, homes, strict=True):
        folders = home.relative_to(top).parts if home else [file_stem(passage.book)] * shelves
        # A relinked recording may have another name than its passage.
        named_by_audio = passage.audio and not passage.alignment_file and sharing[passage.audio] == 1
        stem = Path(passage.audio or "").stem if named_by_audio else passage.passage.rpartition("/")[2]
        # Hidden files and folders would be passed over when the TextGrids are imported.
        wanted.append(Path(*(part.lstrip(".") or "_" for part in [*folders, _as_file_name(stem, home)])))
    return _told_apart(wanted)


def _as_file_name(stem: str, home: Path | None) -> str:
    """Keep a name that the user gave a file. One that came from inside a file may not be fit for that."""
    return stem if home and stem.isprintable() and len(stem.encode()) <= 240 else file_stem(stem)


def _told_apart(paths: Sequence[Path]) -> list[Path]:
    """Number the paths that repeat an earlier one. Case does not count, as on the disks of macOS."""
    reserved, used, unique = {str(path).casefold() for path in paths}, set(), []
    for path in paths:
        if str(path).casefold() in used:
            numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
            path = next(each for each in numbered if str(each).casefold() not in reserved)
            reserved.add(str(path).casefold())
        used.add(str(path).casefold())
        unique.append(path)
    return unique
