"""Where annotations fall in alignments, and the value that their authors agree on in each place."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from corpus.db.annotations import Anchor, Touched
from corpus.db.connection import Connection
from corpus.db.copy import copy_rows, typed

_PLACE = typed(int8="annotation_id", int4="alignment_id block_id position last_position")
_AGREED = "store.agreed(array_agg(value order by annotation.id))"
_STANDING = "annotation.name = %s and replaced_by is null"


class BlockWord(NamedTuple):
    lowercase: str
    block_id: int
    sentence_id: int


class BlockSentence(NamedTuple):
    alignment_id: int
    first_position: int
    passage_id: int
    speaker: str


class Unplaced(NamedTuple):
    id: int
    unit: str
    anchor: Anchor


def alignments_with(
    connection: Connection, passages: Collection[int], speakers: Collection[str], words: Collection[str]
) -> list[int]:
    """Find the alignments, current or not, of these passages and of those with these speakers or words."""
    rows = connection.execute(
        """
        select id from store.alignment where passage_id = any(%b::int[])
        union select alignment.id from store.alignment join store.speaker using (passage_id)
        where name = any(%b::text[])
        union select alignment_id from store.block
        where id in (select block_id from store.word where lowercase = any(%b::text[]))
        order by 1
        """,
        [list(passages), list(speakers), list(words)],
        prepare=False,
    )
    return [alignment for (alignment,) in rows]


def alignment_sizes(connection: Connection, alignments: Collection[int]) -> list[tuple[int, int]]:
    """Return the id and the number of words of each of these alignments."""
    query = """
        select id, aligned + doubtful + unspoken from store.alignment where id = any(%b::int[]) order by 1
    """
    return connection.execute(query, [list(alignments)], prepare=False).fetchall()


def all_touched(connection: Connection, names: Sequence[str]) -> list[Touched]:
    """List everything that has a value in these columns."""
    query = """
        select distinct name, unit, passage_id, subject from store.annotation
        where name = any(%b::text[]) and replaced_by is null
    """
    return list(map(Touched._make, connection.execute(query, [list(names)], prepare=False))) if names else []


def take_renamed(connection: Connection) -> list[int]:
    """Return the alignments in which a speaker has been renamed since this was last asked."""
    rows = connection.execute(
        """
        with renamed as (delete from store.renamed_speaker returning speaker_id)
        select distinct alignment.id
        from renamed join store.speaker on speaker.id = speaker_id join store.alignment using (passage_id)
        """
    )
    return [alignment for (alignment,) in rows]


def read_block_words(connection: Connection, alignments: Sequence[int]) -> dict[int, list[BlockWord]]:
    rows = connection.execute(
        """
        select alignment_id, lowercase, block_id, sentence_id
        from store.block join store.word on block_id = block.id
        where alignment_id = any(%b::int[]) order by alignment_id, position
        """,
        [list(alignments)],
        binary=True,
        prepare=False,
    ).fetchall()
    return {key: [BlockWord(*row[1:]) for row in own] for key, own in groupby(rows, lambda row: row[0])}


def read_block_sentences(connection: Connection, alignments: Sequence[int]) -> list[BlockSentence]:
    rows = connection.execute(
        """
        select alignment_id, first_position, speaker.passage_id, speaker.name
        from store.block
        join store.aligned_sentence on block_id = block.id
        join store.sentence on sentence.id = sentence_id
        join store.speaker on speaker.id = speaker_id
        where alignment_id = any(%b::int[]) order by 1, 2
        """,
        [list(alignments)],
        prepare=False,
    )
    return list(map(BlockSentence._make, rows.fetchall()))


def read_unplaced(connection: Connection, alignments: Sequence[int]) -> dict[int, list[Unplaced]]:
    """Return, by alignment, the annotations of its passage's words and sentences that have no place in it."""
    rows = connection.execute(
        """
        select alignment.id, annotation.id, unit, wording_id, first_word, last_word
        from store.alignment join store.annotation using (passage_id)
        where alignment.id = any(%b::int[]) and wording_id is not null and replaced_by is null
            and not exists (
                select from store.annotation_place
                where annotation_id = annotation.id and alignment_id = alignment.id offset 0
            )
        """,
        [list(alignments)],
        binary=True,
        prepare=False,
    )
    unplaced = defaultdict(list)
    for alignment, key, unit, *anchor in rows.fetchall():
        unplaced[alignment].append(Unplaced(key, unit, Anchor(*anchor)))
    return unplaced


def write_places(connection: Connection, places: Iterable[tuple[int, int, int, int, int]]) -> None:
    """Store places, each given as an annotation, an alignment, a block, and the first and last position."""
    copy_rows(connection, "store.annotation_place", _PLACE, places)


def agreed_at(connection: Connection, name: str, alignments: Sequence[int]) -> dict[tuple[int, int], str]:
    """Return the values of a column of words or sentences, by alignment and position."""
    rows = connection.execute(
        f"""
        select alignment.id, covered, {_AGREED}
        from store.alignment
        join store.annotation using (passage_id)
        cross join lateral (
            select generate_series(position, last_position) as covered from store.annotation_place
            where annotation_id = annotation.id and alignment_id = alignment.id
        ) as place
        where {_STANDING} and alignment.id = any(%b::int[]) group by 1, 2
        """,
        [name, list(alignments)],
        binary=True,
        prepare=False,
    )
    return {(alignment, position): value for alignment, position, value in rows.fetchall()}


def agreed_of_passages(connection: Connection, name: str, passages: Collection[int]) -> dict[int, str]:
    query = f"""
        select passage_id, {_AGREED} from store.annotation
        where {_STANDING} and passage_id = any(%b::int[]) group by 1
    """
    return dict(connection.execute(query, [name, list(passages)], prepare=False).fetchall())


def agreed_of_subjects(connection: Connection, name: str, subjects: Collection[str]) -> dict[str, str]:
    """Return the values of a column for these speakers or word types."""
    query = f"""
        select subject, {_AGREED} from store.annotation
        where {_STANDING} and subject = any(%b::text[]) group by 1
    """
    return dict(connection.execute(query, [name, list(subjects)], prepare=False).fetchall())
