"""Keep track of the runs whose values follow an alignment's moved boundaries."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import psycopg

from corpus.db.connection import Connection, plain_errors, scalar

# Each run with values on an alignment. A label run's parents may include the alignment's measure runs.
_COVERING = """(
    select alignment_id, run_id, with_audio, baselines as given from store.measuring
    union all select alignment_id, run_id, false, null from store.labelling
) as covering left join store.followed using (alignment_id, run_id)"""
_RUNS = f"""
    select run.id, run.kind, run.parameters, with_audio, baselines, lacks_audio is true, array(
        select parent_id from store.run_parent join store.measuring on measuring.run_id = parent_id
        where run_parent.run_id = run.id and measuring.alignment_id = covering.alignment_id order by 1
    ), coalesce(given, '{{}}')
    from {_COVERING} join store.run on run.id = run_id
    where alignment_id = %s order by run.id
"""
_BEHIND = f"""
    select distinct alignment_id from {_COVERING}
    where alignment_id = any(array(
            select distinct alignment_id from store.block_correction
            where cardinality(slots) > 0 and (%(only)b::int[] is null or alignment_id = any(%(only)b::int[]))
        ))
        and (baselines is null or lacks_audio and %(unheard)s)
    order by 1
"""
_PEOPLE = """
    select speaker.id, speaker.name, book_id, alignment.id
    from store.labelling
    join store.alignment on alignment.id = alignment_id
    join store.passage on passage.id = alignment.passage_id
    join store.speaker on speaker.passage_id = passage.id
    where labelling.run_id = %s
"""


class CoveringRun(NamedTuple):
    """A measure or label run of one alignment.

    `baselines` are what it found usual there; they are None until it has followed a moved boundary.
    `lacks_audio` says that it had to do so without the recording that it was measured on.
    `given` are the baselines that came from outside the recording.
    """

    id: int
    kind: str
    parameters: dict[str, Any]
    with_audio: bool
    baselines: dict[str, Any] | None
    lacks_audio: bool
    measure_runs: list[int]
    given: dict[str, Any]


def read_covering_runs(connection: Connection, alignment_id: int) -> list[CoveringRun]:
    rows = connection.execute(_RUNS, [alignment_id])
    return [
        CoveringRun._make((*row[:4], row[4] and json.loads(row[4]), *row[5:7], json.loads(row[7])))
        for row in rows
    ]


def write_followed(connection: Connection, alignment_id: int, runs: Sequence[CoveringRun]) -> None:
    """Record that these runs, and no others, follow the alignment's boundaries as they now are."""
    connection.execute("delete from store.followed where alignment_id = %s", [alignment_id])
    for run in runs:
        row = [alignment_id, run.id, json.dumps(run.baselines), run.lacks_audio]
        connection.execute("insert into store.followed values (%s, %s, %s, %s)", row)


def alignments_behind(
    connection: Connection, only: Sequence[int] | None = None, unheard: bool = False
) -> list[int]:
    """Find the alignments with moved boundaries that some run does not follow yet.

    With `unheard`, add those that a run follows without their recording.
    """
    wanted = {"only": None if only is None else list(only), "unheard": unheard}
    return [number for (number,) in connection.execute(_BEHIND, wanted, prepare=False)]


def is_ours_to_follow(connection: Connection) -> bool:
    """Tell whether some run is behind a moved boundary, and this connection may bring it in step."""
    query = """
        select has_table_privilege('store.followed', 'insert')
            and current_setting('transaction_read_only') = 'off'
    """
    with plain_errors():
        try:
            return bool(alignments_behind(connection) and scalar(connection, query))
        except psycopg.errors.InsufficientPrivilege:  # a role that may read only the views
            return False


def read_spans(connection: Connection, alignment_id: int) -> dict[int, tuple[float, float]]:
    """Return the corrected start and end of each retimed word, by its position."""
    query = "select positions, starts, ends from store.block_correction where alignment_id = %s"
    rows = connection.execute(query, [alignment_id], binary=True)
    return {position: (start, end) for row in rows for position, start, end in zip(*row, strict=True)}


def read_word_times(connection: Connection, alignment_id: int) -> list[tuple[int, int, int, float, float]]:
    """Return the block, position, speaker, start and end of each spoken word, as its run left them."""
    query = """
        select block_id, position, speaker_id, start_s, end_s
        from store.block join store.word on block_id = block.id
        where alignment_id = %s and slot is not null order by position
    """
    return connection.execute(query, [alignment_id], binary=True).fetchall()


def read_people(connection: Connection, run_id: int) -> list[tuple[int, str | int, int]]:
    """List the speakers that a label run covers: each one's id, the person behind it, and its alignment."""
    rows = connection.execute(_PEOPLE, [run_id])
    return [(speaker, name or book, alignment) for speaker, name, book, alignment in rows]
