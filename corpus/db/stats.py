"""Count the books, sentences, words and vocabulary of a corpus."""

from typing import Any

from psycopg.rows import dict_row

from corpus.db.connection import Connection, scalar

_TOTALS = """
    select
        count(distinct author) as authors,
        count(distinct book_id) as books,
        count(distinct genre) as genres,
        count(*) as passages,
        coalesce(sum(spoken_sentences), 0) as sentences,
        coalesce(sum(aligned + doubtful), 0) as words,
        null as vocabulary,
        round(sum(aligned + doubtful)::numeric / nullif(sum(spoken_sentences), 0), 2)::float8
            as mean_sentence_length,
        round(coalesce(sum(duration_s), 0)::numeric / 3600, 3)::float8 as hours,
        coalesce(sum(aligned), 0) as aligned_words,
        coalesce(sum(emphatic), 0) as emphatic_words,
        round(100.0 * sum(emphatic) / nullif(sum(aligned), 0), 2)::float8 as emphatic_percent
    from passages
    join (select passage_id, spoken_sentences from store.alignment join store.shown using (passage_id)
        where id = alignment_id) as spoken using (passage_id)
    join (select id as book_id, author from store.book) as written using (book_id)
"""
_VOCABULARY_BY_READING = """
    select count(*) from (select distinct lowercase from words where status <> 'unspoken') as vocabulary
"""
# Stops at each word's first occurrence in a shown block, which comes soon unless few blocks are shown.
_VOCABULARY_BY_PROBING = """
    select count(*) from store.vocabulary, lateral (
        select from store.word
        where word.lowercase = vocabulary.term and slot is not null
            and (block_id in (select id from store.block join store.shown using (alignment_id))) is true
        order by block_id limit 1
    ) as occurrence
"""


def read_totals(connection: Connection) -> dict[str, Any]:
    """Count what the views show, leaving out unspoken words and sentences that have no other words."""
    [totals] = connection.cursor(row_factory=dict_row).execute(_TOTALS).fetchall()
    stored = scalar(connection, "select coalesce(sum(aligned + doubtful), 0) from store.alignment")
    mostly_shown = totals["words"] * 5 > stored
    totals["vocabulary"] = scalar(
        connection, _VOCABULARY_BY_PROBING if mostly_shown else _VOCABULARY_BY_READING
    )
    return totals
