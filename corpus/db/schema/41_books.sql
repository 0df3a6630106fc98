create or replace view books as
select
    book.id as book_id,
    book.title as book,
    book.title,
    book.author,
    book.reader,
    book.genre,
    book.language,
    book.license,
    book.source,
    count(*) as passages,
    sum(alignment.aligned + alignment.doubtful) as spoken_words,
    sum(alignment.duration_s) as duration_s
from store.shown
join store.alignment on alignment.id = shown.alignment_id
join store.passage on passage.id = shown.passage_id
join store.book on book.id = passage.book_id
group by book.id;

create or replace view unmatched_speech as
select
    book.title as book,
    passage.name as passage,
    unmatched.start_s,
    unmatched.end_s,
    store.seconds(unmatched.start_s, unmatched.end_s) as duration_s,
    shown.passage_id
from store.shown
join store.unmatched on unmatched.alignment_id = shown.alignment_id
left join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id;
