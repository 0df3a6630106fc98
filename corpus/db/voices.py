"""Read the scores, syllables and speaking time of each genre and speaker, with people's corrections."""

from typing import Any

from corpus.db.connection import Connection, scalar

# Labels are read as they are stored, a string of bytes for each block, since the view `words` would take
# seconds. A block is cut into its sentences only in a passage that has several speakers. `array_send` gives
# a header of 20 bytes, and then each integer after its length.
_VOICES = """
    with voices as (
        select passage_id, min(name collate "C") as speaker, count(*) = 1 as alone
        from store.speaker group by 1
    ), blocks as not materialized (
        select
            label.block_id, genre, speaker, alone, levels, prominence, syllables,
            store.amended(label.emphatic, fix.relabelled, fix.emphatic) as emphatic
        from store.shown
        join voices using (passage_id)
        join store.passage on passage.id = passage_id join store.book on book.id = book_id
        join store.shown_label as label on label.alignment_id = shown.alignment_id
            and run_id = shown.label_run_id
        left join store.block_correction as fix on fix.block_id = label.block_id
    ), timed_sentence as not materialized (
        select block_id, sentence_id, aligned.slots, case when fix.slots && aligned.slots then (
            select max(store.retimed(end_s, slot, fix.slots, fix.ends))
                - min(store.retimed(start_s, slot, fix.slots, fix.starts))
            from store.word where (block_id, sentence_id) = (aligned.block_id, aligned.sentence_id)
        ) else end_s - start_s end as seconds
        from store.aligned_sentence as aligned left join store.block_correction as fix using (block_id)
    ), stretches as (
        select genre, speaker, levels, prominence, syllables, emphatic, seconds
        from blocks join (
            select block_id, sum(seconds) as seconds from timed_sentence group by 1
        ) as timed using (block_id)
        where alone
        union all
        select genre, speaker.name, substring(levels from first for size), prominence[first:first + size - 1],
            substring(syllables from first for size), substring(emphatic from first for size), seconds
        from blocks
        join timed_sentence using (block_id)
        join store.sentence on sentence.id = sentence_id join store.speaker on speaker.id = speaker_id,
        lateral (
            select min(slot) + 1 as first, count(*)::int as size from unnest(slots) as slot where slot >= 0
        ) as spoken
        where not alone
    )
    select genre, speaker, coalesce(string_agg(levels, '') filter (where prominence is null), ''),
        coalesce(string_agg(substring(array_send(prominence) from 21), ''), ''), string_agg(syllables, ''),
        sum(bit_count(emphatic))::bigint, sum(seconds)
    from stretches where seconds > 0 group by 1, 2
"""
_FINGERPRINT = """
    select md5(string_agg(
        (shown.alignment_id, shown.label_run_id, genre, speaker.name)::text, '' order by speaker.id
    )) || (select (max(id), max(undone_at))::text from store.correction)
        || (select coalesce(sum(hashtext(inputs)), 0)::text from store.measuring)
        || (select (count(*), sum(lacks_audio::int))::text from store.followed)
    from store.shown join store.speaker using (passage_id)
    join store.passage on passage.id = passage_id join store.book on book.id = book_id
"""


def read_voice_totals(connection: Connection) -> list[tuple[Any, ...]]:
    """Return each genre and speaker's levels, scores and syllables as bytes, emphatic words, and seconds."""
    return connection.execute(_VOICES, binary=True, prepare=False).fetchall()


def voices_fingerprint(connection: Connection) -> str | None:
    """Return a key that changes when other runs or names are shown, or when a word is corrected."""
    key: str | None = scalar(connection, _FINGERPRINT)
    return key
