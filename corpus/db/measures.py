"""Read alignments as timed words, and find which of them have been measured."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from psycopg.rows import args_row

from corpus.db.connection import Connection
from corpus.prosody.words import TimedWord
from corpus.records.timing import Phone

_SOURCES = """
    select
        alignment.id, alignment.run_id, title, passage.name, aligned + doubtful, duration_s, audio, recording,
        sound
    from store.alignment
    join store.revision on revision.id = alignment.revision_id
    join store.passage on passage.id = alignment.passage_id
    join store.book on book.id = passage.book_id
    where alignment.id = any(%b::int[])
    order by title collate "C", reader collate "C", passage.name collate "C"
"""
_WORDS = """
    select block.alignment_id, block.id, words.*
    from store.block, lateral (
        select
            array_agg(position), array_agg(word), array_agg(start_s), array_agg(end_s), array_agg(speaker)
        from (
            select *, (select label from store.speaker where id = speaker_id) as speaker
            from store.word where block_id = block.id and slot is not null order by position
        ) as word
    ) as words
    where block.alignment_id = any(%b::int[]) and (block.id = any(%b::int[])) is not false
    order by block.alignment_id, block.id
"""
_PHONES = """
    select block_id, positions, symbols, starts, ends from store.sentence_phones
    where block_id = any(%b::int[])
"""


class AlignedRecording(NamedTuple):
    """An alignment, and the recording under it."""

    alignment: int
    alignment_run: int
    book: str
    passage: str
    words: int
    duration_s: float
    audio: str | None
    recording: str | None
    sound: str | None


class Spoken(NamedTuple):
    """An alignment's words that have times. `blocks` holds each block's alignment, id and number of them."""

    blocks: list[tuple[int, int, int]]
    words: list[TimedWord]


def read_sources(connection: Connection, alignments: Sequence[int]) -> list[AlignedRecording]:
    return (
        connection.cursor(row_factory=args_row(AlignedRecording))
        .execute(_SOURCES, [list(alignments)])
        .fetchall()
    )


def read_timed_words(
    connection: Connection, alignments: Sequence[int], only_blocks: list[int] | None = None
) -> dict[int, Spoken]:
    rows = connection.execute(_WORDS, [list(alignments), only_blocks], binary=True).fetchall()
    phones: defaultdict[tuple[int, int], list[Phone]] = defaultdict(list)
    for block, positions, *columns in connection.execute(_PHONES, [[row[1] for row in rows]], binary=True):
        for position, phone in zip(positions, map(Phone, *columns), strict=True):
            phones[block, position].append(phone)
    found: dict[int, Spoken] = {}
    for alignment, block, positions, *columns in rows:
        blocks, words = found.setdefault(alignment, Spoken([], []))
        blocks.append((alignment, block, len(positions or ())))
        if positions:
            words += map(TimedWord, *columns, (phones.get((block, position), ()) for position in positions))
    return found


def measured_in(connection: Connection, run: int | None, alignments: Sequence[int]) -> set[int]:
    query = "select alignment_id from store.measuring where alignment_id = any(%b::int[]) and run_id = %s"
    return {row[0] for row in connection.execute(query, [list(alignments), run])}


def make_current(connection: Connection, run: int, alignments: Sequence[int]) -> None:
    connection.execute(
        """
        update store.passage set measure_run_id = %(run)s
        where alignment_id = any(%(alignments)b::int[]) and measure_run_id is distinct from %(run)s
        """,
        {"run": run, "alignments": list(alignments)},
    )
