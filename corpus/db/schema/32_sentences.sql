-- corpus/db/views.py adds the catalogue's columns at the marks.
create or replace view sentences as
select
    aligned.sentence_id,
    book.title as book,
    passage.name as passage,
    passage.chapter,
    speaker.name as speaker,
    book.genre,
    revision.language,
    sentence.number,
    sentence.text,
    case when fix.slots && aligned.slots then (
        select min(store.retimed(start_s, slot, fix.slots, fix.starts)) from store.word
        where (block_id, sentence_id) = (aligned.block_id, aligned.sentence_id)
    ) else aligned.start_s end as start_s,
    case when fix.slots && aligned.slots then (
        select max(store.retimed(end_s, slot, fix.slots, fix.ends)) from store.word
        where (block_id, sentence_id) = (aligned.block_id, aligned.sentence_id)
    ) else aligned.end_s end as end_s,
    cardinality(aligned.slots) as words,
    aligned.usable and not amended.excluded as usable,
    sentence.partial,
    case
        when aligned.usable and position(
            '\x00'::bytea in substring(label.levels from aligned.slots[1] + 1 for cardinality(aligned.slots))
        ) = 0 then
            substring(amended.emphatic from aligned.slots[1] + 1 for cardinality(aligned.slots))::text
        when label.emphatic is not null then (
            select string_agg(coalesce(store.word_label(
                nullif(slot, -1), label.levels, label.scored, label.emphatic, fix.relabelled, fix.emphatic
            )::integer::text, '-'), '')
            from unnest(aligned.slots) as slot
        )
    end as pattern,
    array(select nullif(get_byte(label.levels, nullif(slot, -1)), 0) from unnest(aligned.slots) as slot) as levels,
    array(
        select store.word_label(
            nullif(slot, -1), label.levels, label.scored, label.emphatic, fix.relabelled, fix.emphatic
        )
        from unnest(aligned.slots) as slot
    ) as emphatic,
    array(
        select case when status = 'aligned' then store.seconds(
            store.retimed(start_s, slot, fix.slots, fix.starts), store.retimed(end_s, slot, fix.slots, fix.ends),
            nullif(get_byte(label.syllables, slot), 0)
        ) end
        from store.word
        where block_id = aligned.block_id
            and position between aligned.first_position and aligned.first_position + cardinality(aligned.slots) - 1
        order by position
    ) as standard_durations,
    sentence.tokens,
    sentence.is_word,
    sentence.char_starts,
    sentence.char_ends,
    passage.book_id,
    shown.passage_id,
    alignment.run_id as alignment_run_id,
    shown.label_run_id,
    fix.block_id is not null and exists (
        select from unnest(aligned.slots) as slot where get_bit(fix.corrected, nullif(slot, -1)) = 1
    ) as corrected,
    amended.excluded
    /* columns */
from store.shown
join store.block on block.alignment_id = shown.alignment_id
-- PostgreSQL reorders only the first eight, so those by which a few sentences are found come first.
join store.aligned_sentence as aligned on aligned.block_id = block.id
left join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id
left join store.sentence on sentence.id = aligned.sentence_id
left join store.speaker on speaker.id = sentence.speaker_id
left join store.block_label as own on (own.block_id, own.run_id) = (block.id, shown.label_run_id)
left join store.corrected_label as again on (again.block_id, again.run_id) = (block.id, shown.label_run_id)
left join store.block_correction as fix on fix.block_id = block.id
left join store.alignment on alignment.id = shown.alignment_id
left join store.revision on revision.id = alignment.revision_id
cross join lateral (
    select
        coalesce(again.emphatic, own.emphatic) as emphatic, coalesce(again.scored, own.scored) as scored,
        coalesce(again.levels, own.levels) as levels, coalesce(again.syllables, own.syllables) as syllables
) as label
cross join lateral (
    select
        store.amended(label.emphatic, fix.relabelled, fix.emphatic) as emphatic,
        (aligned.sentence_id = any(fix.excluded_sentences)) is true as excluded
) as amended
/* runs */
/* joins */;
