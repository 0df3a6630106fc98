create or replace view corrections as
select
    correction.id as correction_id,
    book.title as book,
    passage.name as passage,
    correction.kind,
    correction.text,
    correction.was,
    coalesce(correction.emphatic::text, correction.time_s::text) as value,
    case
        when correction.undone_at is not null then 'undone'
        when placement.replaced then 'replaced'
        when not placement.replaced then 'applied'
        else 'unplaced'
    end as state,
    correction.author,
    correction.created_at,
    correction.source,
    correction.undone_by,
    correction.undone_at,
    placement.sentence_id,
    placement.position,
    correction.passage_id,
    correction.phone_number,
    correction.phones
from store.correction
left join store.passage on passage.id = correction.passage_id
left join store.book on book.id = passage.book_id
left join store.shown on shown.passage_id = correction.passage_id
left join store.placement on (placement.alignment_id, placement.correction_id) = (shown.alignment_id, correction.id);
