"""Which recordings the stored passages have, and where their files are."""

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
# Without a recording, the same imported words at the same times stand for one, unless they are very few.
_USES = """
    with aligned as (
        select revision_id, max(duration_s) as duration_s, max(aligned + doubtful) as words,
            bool_or(alignment.id = passage.alignment_id) as shown
        from store.alignment join store.passage on passage.id = passage_id group by 1
    )
    select passage_id, id, shown or not superseded,
        array_remove(array[recording, sound, timeline, case when words >= %(convincing)s and content in (
            select content from store.revision where imported and recording is null
        ) then content end], null),
        recording, sound, audio, duration_s
    from store.revision join aligned on revision_id = id
    union all
    select passage_id, null,
        count(*) over (partition by passage_id) = 1
            and passage_id in (select id from store.passage where alignment_id is null),
        array[audio_digest], null, null, null, null
    from (
        select passage_id, audio_digest from store.correction
        union select passage_id, recording from store.annotation
        union select passage_id, recording from store.mend
    ) as made
    where audio_digest is not null
"""


class RecordingUse(NamedTuple):
    """A passage's use of a recording: by a revision, or by people's work on it if `revision_id` is None.

    It is `present` if the passage is that recording now, or was when it was removed. Uses that share one
    of their `digests` are of one recording.
    """

    passage_id: int
    revision_id: int | None
    present: bool
    digests: list[str]
    recording: str | None
    sound: str | None
    audio: str | None
    duration_s: float | None


class AudioFile(NamedTuple):
    """The file of one revision's recording. `current` says whether the passage shows that revision."""

    revision_id: int
    recording: str
    sound: str | None
    audio: str
    book: str
    passage: str
    current: bool


def read_recording_uses(connection: Connection, convincing_words: int) -> list[RecordingUse]:
    rows = connection.execute(_USES, {"convincing": convincing_words})
    return list(map(RecordingUse._make, rows))


def read_audio_files(connection: Connection) -> list[AudioFile]:
    return list(map(AudioFile._make, connection.execute(_REVISIONS)))


def set_audio_files(connection: Connection, paths: Mapping[int, Path]) -> None:
    """Point revisions, given by id, at other files."""
    rows = [(str(path), revision) for revision, path in paths.items()]
    connection.cursor().executemany("update store.revision set audio = %s where id = %s", rows)
