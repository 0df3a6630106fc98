"""Read who speaks in which clips, and keep the pitch ranges that people set."""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg.rows import args_row

from corpus.db.connection import Connection

# A range belongs to the person, so it holds for the passages that come later too.
_RANGES = """
    select name, max(pitch_floor_hz), max(pitch_ceiling_hz) from store.speaker
    where pitch_floor_hz is not null group by name
"""
_SPEAKING = """
    select
        alignment.id, alignment.run_id, passage.id, passage.name, duration_s, speaker.label, speaker.name,
        revision.digest || run.digest, alignment.id = passage.alignment_id, not superseded,
        book.reader is null and speaker.name = book.title
    from store.alignment
    join store.run on run.id = alignment.run_id
    join store.revision on revision.id = alignment.revision_id
    join store.passage on passage.id = alignment.passage_id
    join store.book on book.id = passage.book_id
    join store.speaker on speaker.passage_id = passage.id
    where (duration_s <= %s or speaker.name = any(%b::text[])) and passage.alignment_id is not null
        and exists (
            select from store.sentence
            where transcript_id = alignment.transcript_id and speaker_id = speaker.id
        )
    order by revision.digest collate "C", speaker.label collate "C", alignment.id
"""
_RECORDED = """
    select passage.alignment_id, inputs from store.passage
    join store.measuring on (measuring.alignment_id, run_id) = (passage.alignment_id, measure_run_id)
    join store.run on run.id = run_id
    where parameters->>'version' = %s
"""


class Speaking(NamedTuple):
    """One speaker in one alignment. `content` identifies its recording, its text and the recipe behind it."""

    alignment: int
    alignment_run: int
    passage_id: int
    passage: str
    duration_s: float
    label: str
    person: str
    content: str
    is_current: bool
    is_standing: bool
    is_unnamed: bool  # the book lends its title


def read_speaking(connection: Connection, longest_s: float, people: Sequence[str]) -> list[Speaking]:
    """List the speakers of all alignments up to a length, and of longer ones only these people."""
    cursor = connection.cursor(row_factory=args_row(Speaking))
    return cursor.execute(_SPEAKING, [longest_s, list(people)], prepare=False).fetchall()


def recorded_inputs(connection: Connection, version: int) -> dict[int, str | None]:
    """Return the inputs of each current alignment whose current measures are of this version."""
    return dict(connection.execute(_RECORDED, [str(version)], prepare=False).fetchall())


def read_pitch_ranges(connection: Connection) -> dict[str, tuple[float, float]]:
    return {name: (floor, ceiling) for name, floor, ceiling in connection.execute(_RANGES)}


def write_pitch_range(connection: Connection, speaker: str | None, hertz: tuple[float, float] | None) -> int:
    """Set or clear the range of one speaker, or of all. Return how many rows that was."""
    query = """
        update store.speaker set (pitch_floor_hz, pitch_ceiling_hz) = (%s, %s)
        where name = coalesce(%s, name)
    """
    return connection.execute(query, [*(hertz or (None, None)), speaker]).rowcount
