"""Read the phones of an alignment as it was stored, before any correction."""

from typing import Any

from corpus.db.connection import Connection


def read_sentence_phones(connection: Connection, alignment_id: int, ids: list[int]) -> list[tuple[Any, ...]]:
    """Read each sentence's id and block, and its phones' word positions, symbols, starts and ends."""
    query = """
        select sentence_id, block_id, positions, symbols, starts, ends
        from store.sentence_phones join store.block on block.id = block_id
        where alignment_id = %s and sentence_id = any(%b::int[])
    """
    return connection.execute(query, [alignment_id, ids], binary=True).fetchall()


def read_word_spans(
    connection: Connection, block_id: int, sentence_id: int
) -> list[tuple[int, float, float]]:
    """Read the position, start and end of a sentence's spoken words."""
    query = """
        select position, start_s, end_s from store.word
        where block_id = %s and sentence_id = %s and slot is not null order by position
    """
    return connection.execute(query, [block_id, sentence_id]).fetchall()
