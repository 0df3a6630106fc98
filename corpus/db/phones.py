"""Read phones, which are stored as arrays, a sentence to a row."""

from collections.abc import Sequence
from typing import Any

from corpus.db.connection import Connection


def read_sentence_phones(connection: Connection, alignment_id: int, ids: list[int]) -> list[tuple[Any, ...]]:
    """Read each sentence's id and block, and its phones' word positions, symbols and uncorrected times."""
    query = """
        select sentence_id, block_id, positions, symbols, starts, ends
        from store.sentence_phones join store.block on block.id = block_id
        where alignment_id = %s and sentence_id = any(%b::int[])
    """
    return connection.execute(query, [alignment_id, ids], binary=True).fetchall()


def read_word_spans(
    connection: Connection, block_id: int, sentence_id: int
) -> list[tuple[int, float, float]]:
    """Read the position, start and end of a sentence's spoken words, before any correction."""
    query = """
        select position, start_s, end_s from store.word
        where block_id = %s and sentence_id = %s and slot is not null order by position
    """
    return connection.execute(query, [block_id, sentence_id]).fetchall()


def read_shown_phones(connection: Connection, block_ids: Sequence[int]) -> list[tuple[Any, ...]]:
    """Read a row for each sentence of these blocks that has phones, in order, with its corrected times.

    A row has the block's id and the sentence's, and each phone's word position, symbol, start and end.
    """
    times = """
        case when fix.positions && phones.positions then array(
            select store.stretched(
                time_s, array_position(fix.positions, position), run_starts, run_ends, fix.starts, fix.ends
            )
            from unnest(phones.positions, phones.{0}) as phone (position, time_s)
        ) else phones.{0} end
    """
    query = f"""
        select
            wanted.block_id, sentence_id, phones.positions, symbols,
            {times.format("starts")}, {times.format("ends")}
        from unnest(%b::int[]) with ordinality as wanted (block_id, nth)
        left join store.block_correction as fix on fix.block_id = wanted.block_id,
        lateral (select * from store.sentence_phones where block_id = wanted.block_id offset 0) as phones
        order by nth, sentence_id
    """
    return connection.execute(query, [list(block_ids)], binary=True, prepare=False).fetchall()


def read_nuclei(connection: Connection, block_ids: Sequence[int]) -> list[list[int]]:
    """Read, for each word of each block, how many syllables its phones showed when it was stored."""
    query = """
        select array(select vowels from store.word where block_id = wanted.block_id order by position)
        from unnest(%b::int[]) with ordinality as wanted (block_id, nth) order by nth
    """
    return [counts for (counts,) in connection.execute(query, [list(block_ids)], binary=True, prepare=False)]
