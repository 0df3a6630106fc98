create or replace view events as
select
    book.title as book,
    passage.name as passage,
    coalesce(own.name, nullif(event.label, ''), nearest.name) as speaker,
    event.number,
    event.kind,
    event.text,
    coalesce(event.start_s, case when event.position = 0 then 0 else before.end_s end) as start_s,
    coalesce(event.end_s, case
        when event.position = alignment.aligned + alignment.doubtful + alignment.unspoken then alignment.duration_s
        when after.start_s < before.end_s then before.end_s
        else after.start_s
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
-- A transcript's sentences have consecutive ids, so the words on either side are found by index.
left join lateral (
    select end_s from words
    where event.start_s is null and (passage_id, position) = (shown.passage_id, event.position)
        and sentence_id in (sentence.id - 1, sentence.id)
    limit 1
) as before on true
left join lateral (
    select start_s from words
    where event.start_s is null and (passage_id, position) = (shown.passage_id, event.position + 1)
        and sentence_id in (sentence.id, sentence.id + 1)
    limit 1
) as after on true;
