"""Keep the layer over every alignment true to its passage's corrections. The caller holds the write lock."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from corpus.annotations.corrections.layer import build_layer
from corpus.db.connection import Connection
from corpus.db.corrections import (
    Aligned,
    Edit,
    read_aligned,
    read_corrections,
    write_corrections,
    write_layer,
)
from corpus.errors import EmphoraError


class Action(NamedTuple):
    """Who corrects or undoes, and when. All that one command does has one time."""

    author: str
    at: datetime


def add_corrections(
    connection: Connection, action: Action, aligned: Aligned, edits: Sequence[Edit], source: str | None = None
) -> list[int]:
    """Raises unless all of them hold in the alignment that they were made on."""
    for edit in edits:
        # Without a recording, nothing is known of where a passage ends.
        latest = aligned.duration_s if aligned.audio_digest else max(aligned.duration_s, 0) + 60
        if edit.time_s is not None and not 0 <= edit.time_s <= latest + 1e-6:
            raise EmphoraError(
                f"{edit.time_s} s is outside the recording, which lasts {aligned.duration_s:g} s"
            )
    if not edits:
        return []
    made = write_corrections(connection, aligned, edits, action.author, source, action.at)
    refused = _place(connection, aligned)
    if reason := next((refused[each] for each in made if each in refused), None):
        raise EmphoraError(reason)
    query = "select id from store.alignment where passage_id = %s and id <> %s"
    for (other,) in connection.execute(query, [aligned.passage_id, aligned.id]).fetchall():
        _place(connection, read_aligned(connection, other))
    return made


def undo_corrections(connection: Connection, action: Action, ids: Sequence[int]) -> None:
    alignments = connection.execute(
        """
        with undone as (
            update store.correction set undone_by = %s, undone_at = %s where id = any(%b::int[])
            returning passage_id
        )
        select id from store.alignment where passage_id in (table undone)
        """,
        [*action, list(ids)],
    )
    for (alignment_id,) in alignments.fetchall():
        _place(connection, read_aligned(connection, alignment_id))


def carry_over(connection: Connection, alignments: Sequence[int]) -> None:
    """Lay their passages' corrections over new alignments."""
    corrected = connection.execute(
        """
        select id from store.alignment
        where id = any(%b::int[])
            and exists (select from store.correction where passage_id = alignment.passage_id)
        """,
        [list(alignments)],
    )
    for (alignment_id,) in corrected.fetchall():
        _place(connection, read_aligned(connection, alignment_id))


def _place(connection: Connection, aligned: Aligned) -> dict[int, str]:
    layer = build_layer(aligned, read_corrections(connection, aligned.passage_id))
    write_layer(connection, aligned, layer)
    return layer.refused
