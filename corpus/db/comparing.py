"""Read two runs' own words and labels, without corrections, in order to compare them."""

from typing import Any, NamedTuple

from corpus.db.books import columns_of
from corpus.db.connection import Connection

_WORDS = """
    select lowercase, word, position, status::text, start_s, end_s, nullif(get_byte(levels, slot), 0),
        status = 'aligned' and get_bit(emphatic, slot) = 1, store.amount(prominence, slot)
    from store.block
    left join store.block_label as label on (label.block_id, label.run_id) = (block.id, %(label_run)s)
    join store.word on word.block_id = block.id
    where block.alignment_id = %(alignment)s order by position
"""
# Two labellings of one alignment are compared by their masks, without reading a word.
_RELABELLED = """
    select
        pair.alignment_id,
        (select aligned + doubtful + unspoken from store.alignment where id = pair.alignment_id),
        sum(bit_count(b.emphatic & (~a.emphatic)))::int, sum(bit_count(a.emphatic & (~b.emphatic)))::int,
        sum(bit_count((select bit_or(x # y) from unnest(a.level_masks, b.level_masks) as bits (x, y))))::int,
        sum(bit_count(a.emphatic & b.emphatic))::int,
        (select aligned from store.alignment where id = pair.alignment_id)
    from unnest(%b::int[], %b::int[], %b::int[]) as pair (alignment_id, run_a, run_b)
    join store.block_label as a on (a.alignment_id, a.run_id) = (pair.alignment_id, run_a)
    join store.block_label as b on (b.block_id, b.run_id) = (a.block_id, run_b)
    group by 1
"""
_AUTOMATIC = """
    select
        shown.passage_id, position, get_bit(emphatic, slot) = 1,
        case
            when prominence is null then nullif(get_byte(levels, slot), 0)
            else store.amount(prominence, slot)
        end
    from store.shown
    join store.shown_label as label on (label.alignment_id, run_id) = (shown.alignment_id, label_run_id)
    join store.word on word.block_id = label.block_id
    where shown.passage_id = any(%b::int[]) and status = 'aligned'
"""


class ComparedWord(NamedTuple):
    lowercase: str
    word: str
    position: int
    status: str
    start_s: float | None
    end_s: float | None
    level: int | None
    emphatic: bool | None
    prominence: float | None


class ShownRuns(NamedTuple):
    book: str
    passage: str
    alignment: int
    label_run: int | None
    measure_run: int | None


def read_shown(connection: Connection) -> dict[int, ShownRuns]:
    """Read the runs that the views show of each passage, by its id, in the order of books and names."""
    rows = connection.execute(
        """
        select passage.id, title, name, shown.alignment_id, shown.label_run_id, shown.measure_run_id
        from store.shown join store.passage on passage.id = passage_id join store.book on book.id = book_id
        order by title collate "C", reader collate "C", name collate "C"
        """
    )
    return {row[0]: ShownRuns(*row[1:]) for row in rows}


def read_words(connection: Connection, shown: ShownRuns) -> list[ComparedWord]:
    return list(map(ComparedWord._make, connection.execute(_WORDS, shown._asdict(), binary=True).fetchall()))


def read_automatic_labels(
    connection: Connection, passages: list[int]
) -> dict[tuple[int, int], tuple[bool, float]]:
    """Read the shown run's label and score of each word that has them, by passage and position."""
    rows = connection.execute(_AUTOMATIC, [passages])
    return {
        (passage, position): (label, score) for passage, position, label, score in rows if score is not None
    }


def count_relabelled(
    connection: Connection, pairs: list[tuple[ShownRuns, ShownRuns]]
) -> dict[int, tuple[Any, ...]]:
    """For each alignment that a pair shares, count what its two labellings have.

    The counts are of words, labels gained and lost, levels changed, labels kept, and aligned words.
    """
    same = [(a.alignment, a.label_run, b.label_run) for a, b in pairs if a.alignment == b.alignment]
    return {row[0]: row[1:] for row in connection.execute(_RELABELLED, columns_of(same))} if same else {}
