"""Where the recordings of stored passages are kept."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from corpus.db.connection import Connection

_REVISIONS = """
    select revision.id, recording, sound, audio, title, passage.name, alignment.revision_id = revision.id
    from store.revision
    join store.passage on passage.id = revision.passage_id
    join store.book on book.id = passage.book_id
    join store.alignment on alignment.id = passage.alignment_id
    where audio is not null
    order by title collate "C", reader collate "C", passage.name collate "C", revision.id
"""


class AudioFile(NamedTuple):
    """The file of one revision's recording. `current` says whether the passage shows that revision."""

    revision_id: int
    recording: str
    sound: str | None
    audio: str
    book: str
    passage: str
    current: bool


def read_audio_files(connection: Connection) -> list[AudioFile]:
    return list(map(AudioFile._make, connection.execute(_REVISIONS)))


def set_audio_files(connection: Connection, paths: Mapping[int, Path]) -> None:
    """Point revisions, given by id, at other files."""
    rows = [(str(path), revision) for revision, path in paths.items()]
    connection.cursor().executemany("update store.revision set audio = %s where id = %s", rows)
