-- Outer joins to a key cost nothing when a query uses none of their columns.
-- The columns that are attached to passages are added where the comment marks their place.

create or replace view passages as
select
    shown.passage_id,
    book.title as book,
    passage.name as passage,
    passage.chapter,
    book.reader,
    book.genre,
    revision.language,
    revision.audio,
    alignment.duration_s,
    alignment.sentences,
    alignment.aligned + alignment.doubtful + alignment.unspoken as words,
    alignment.aligned,
    alignment.doubtful,
    alignment.unspoken,
    alignment.guessed,
    alignment.unmatched_s,
    labelling.emphatic + case when shown.alignment_id in (select alignment_id from store.block_correction) then (
        select coalesce(sum(bit_count(again.emphatic) - bit_count(own.emphatic)), 0)::integer
        from store.block
        join store.corrected_label as again on again.block_id = block.id
        join store.block_label as own using (block_id, run_id)
        where block.alignment_id = shown.alignment_id and again.run_id = shown.label_run_id
    ) + (
        select coalesce(sum(bit_count(fix.emphatic) - bit_count(label.emphatic & fix.relabelled)), 0)::integer
        from store.block_correction as fix join store.shown_label as label using (block_id)
        where fix.alignment_id = shown.alignment_id and label.run_id = shown.label_run_id
    ) else 0 end as emphatic,
    transcript.sentence_source,
    transcript.char_start,
    transcript.char_end,
    revision.digest as revision,
    alignment_run.name as alignment_run,
    label_run.name as label_run,
    passage.book_id,
    alignment.run_id as alignment_run_id,
    shown.label_run_id,
    measure_run.name as measure_run,
    shown.measure_run_id,
    (select count(*) from store.placement where alignment_id = shown.alignment_id and not replaced) as corrections,
    (select min(recogniser) from store.recognition where content = revision.content) as recogniser
    /* columns */
from store.shown
join store.alignment on alignment.id = shown.alignment_id
join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id
left join store.revision on revision.id = alignment.revision_id
left join store.transcript on transcript.id = alignment.transcript_id
left join store.labelling on (labelling.alignment_id, labelling.run_id) = (shown.alignment_id, shown.label_run_id)
left join store.run as alignment_run on alignment_run.id = alignment.run_id
left join store.run as label_run on label_run.id = shown.label_run_id
left join store.run as measure_run on measure_run.id = shown.measure_run_id;
