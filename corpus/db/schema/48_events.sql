create or replace view events as
select
    book.title as book,
    passage.name as passage,
    coalesce(own.name, nullif(event.label, ''), nearest.name) as speaker,
    event.number,
    event.kind,
    event.text,
    coalesce(event.start_s, case when event.position = 0 then 0 else gap.start_s end) as start_s,
    coalesce(event.end_s, case
        when event.position = alignment.aligned + alignment.doubtful + alignment.unspoken then alignment.duration_s
        when gap.end_s < gap.start_s then gap.start_s
        else gap.end_s
    end) as end_s,
    event.start_s is not null as timed,
    event.position,
    event.sentence_id,
    shown.passage_id
from store.shown
join store.alignment on alignment.id = shown.alignment_id
join store.sentence on sentence.transcript_id = alignment.transcript_id
join store.event on event.sentence_id = sentence.id
left join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id
left join store.speaker as own on (own.passage_id, own.label) = (shown.passage_id, event.label)
left join store.speaker as nearest on nearest.id = sentence.speaker_id
-- The words on either side. A transcript's sentences have consecutive ids, so they are found by index.
cross join lateral (
    select
        min(store.retimed(word.end_s, slot, fix.slots, fix.ends)) filter (where word.position = event.position) as start_s,
        min(store.retimed(word.start_s, slot, fix.slots, fix.starts)) filter (where word.position > event.position) as end_s
    from store.aligned_sentence as aligned
    join store.block on (block.id, block.alignment_id) = (aligned.block_id, alignment.id)
    join store.word on (word.block_id, word.sentence_id) = (block.id, aligned.sentence_id)
    left join store.block_correction as fix on fix.block_id = block.id
    where event.start_s is null and aligned.sentence_id between sentence.id - 1 and sentence.id + 1
        and word.position in (event.position, event.position + 1)
) as gap;
