-- With its owner's rights, like the views that call it, so that a role needs none on the tables.
create function store.chosen_run() returns integer language plpgsql stable parallel safe
security definer set search_path = pg_catalog, pg_temp as $$
declare
    wanted text := current_setting('emphora.run', true);
    chosen integer := (select id from store.run where name = wanted);
begin
    if chosen is null and wanted <> '' then
        raise undefined_object using
            message = format('there is no run named "%s"', wanted), hint = 'The view runs lists them.';
    end if;
    return chosen;
end $$;

-- Each passage's alignment, labels and measures: the current ones, or those of the run named in `emphora.run`.
create view store.shown as
select id as passage_id, alignment_id, label_run_id, measure_run_id
from store.passage
where alignment_id is not null and store.chosen_run() is null
union all (
    select distinct on (alignment.passage_id) alignment.passage_id, alignment.id, labelling.run_id, measuring.run_id
    from store.chosen_run() as chosen, store.alignment
    join store.passage on passage.id = alignment.passage_id
    left join store.alignment as present on present.id = passage.alignment_id
    left join store.labelling on labelling.alignment_id = alignment.id
    left join store.run on run.id = labelling.run_id
    left join store.measuring on measuring.alignment_id = alignment.id
    left join store.run_parent as used on (used.run_id, used.parent_id) = (labelling.run_id, measuring.run_id)
    where store.chosen_run() is not null and chosen in (alignment.run_id, labelling.run_id, measuring.run_id)
    order by
        alignment.passage_id, alignment.id = present.id desc, alignment.revision_id = present.revision_id desc,
        alignment.id desc, labelling.run_id = passage.label_run_id desc, run.chosen_at desc nulls last, run.id desc,
        (used.run_id = chosen) is true desc, measuring.run_id = passage.measure_run_id desc, measuring.run_id desc
);

-- The length of each of some equal parts. It starts from whole microseconds, so that words of one length
-- have one duration wherever in the file they lie.
create function store.seconds(start_s double precision, end_s double precision, parts integer default 1)
returns double precision immutable parallel safe
return round((end_s - start_s) * 1e6::double precision) / (1e6::double precision * parts);

-- In the views below, outer joins to a key cost nothing when a query uses none of their columns.

create view sentences as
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
        when aligned.usable then
            substring(amended.emphatic from aligned.slots[1] + 1 for cardinality(aligned.slots))::text
        when label.emphatic is not null then (
            select string_agg(
                case when get_byte(label.levels, nullif(slot, -1)) > 0 then get_bit(amended.emphatic, slot)::text
                else '-' end, ''
            )
            from unnest(aligned.slots) as slot
        )
    end as pattern,
    array(select nullif(get_byte(label.levels, nullif(slot, -1)), 0) from unnest(aligned.slots) as slot) as levels,
    array(
        select case when get_byte(label.levels, nullif(slot, -1)) > 0 then get_bit(amended.emphatic, slot) = 1 end
        from unnest(aligned.slots) as slot
    ) as emphatic,
    array(
        select case when status = 'aligned' then store.seconds(
            store.retimed(start_s, slot, fix.slots, fix.starts), store.retimed(end_s, slot, fix.slots, fix.ends),
            get_byte(label.syllables, slot)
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
from store.shown
join store.block on block.alignment_id = shown.alignment_id
left join store.block_label as label on (label.block_id, label.run_id) = (block.id, shown.label_run_id)
left join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id
left join store.alignment on alignment.id = shown.alignment_id
left join store.revision on revision.id = alignment.revision_id
join store.aligned_sentence as aligned on aligned.block_id = block.id
left join store.sentence on sentence.id = aligned.sentence_id
left join store.speaker on speaker.id = sentence.speaker_id
left join store.block_correction as fix on fix.block_id = block.id
cross join lateral (
    select
        store.amended(label.emphatic, fix.relabelled, fix.emphatic) as emphatic,
        (aligned.sentence_id = any(fix.excluded_sentences)) is true as excluded
) as amended;

create view phones as
select
    book.title as book,
    passage.name as passage,
    speaker.name as speaker,
    phones.sentence_id,
    phone.position,
    word.word,
    phone.symbol as phone,
    timed.start_s,
    timed.end_s,
    store.seconds(timed.start_s, timed.end_s) as duration_s,
    shown.passage_id
from store.shown
join store.block on block.alignment_id = shown.alignment_id
left join store.passage on passage.id = shown.passage_id
left join store.book on book.id = passage.book_id
join store.sentence_phones as phones on phones.block_id = block.id
left join store.sentence on sentence.id = phones.sentence_id
left join store.speaker on speaker.id = sentence.speaker_id
cross join lateral (
    select unnest(positions) as position, unnest(symbols) as symbol, unnest(starts) as start_s, unnest(ends) as end_s
) as phone
left join store.word on (word.block_id, word.position) = (phones.block_id, phone.position)
left join store.block_correction as fix on fix.block_id = block.id
cross join lateral (
    select
        case when nth is null then phone.start_s
        else store.stretched(phone.start_s, nth, fix.run_starts, fix.run_ends, fix.starts, fix.ends) end as start_s,
        case when nth is null then phone.end_s
        else store.stretched(phone.end_s, nth, fix.run_starts, fix.run_ends, fix.starts, fix.ends) end as end_s
    from (select array_position(fix.positions, phone.position) as nth) as retimed
) as timed;

create view passages as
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
    labelling.emphatic + (
        select coalesce(sum(bit_count(fix.emphatic) - bit_count(label.emphatic & fix.relabelled)), 0)::integer
        from store.block_correction as fix join store.block_label as label using (block_id)
        where fix.alignment_id = shown.alignment_id and label.run_id = shown.label_run_id
    ) as emphatic,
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
    (select count(*) from store.placement where alignment_id = shown.alignment_id and not replaced) as corrections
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

create view books as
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
    sum(passages.aligned + passages.doubtful) as spoken_words,
    sum(passages.duration_s) as duration_s
from store.book join passages on passages.book_id = book.id
group by book.id;

create view unmatched_speech as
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

create view corrections as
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
    correction.passage_id
from store.correction
left join store.passage on passage.id = correction.passage_id
left join store.book on book.id = passage.book_id
left join store.shown on shown.passage_id = correction.passage_id
left join store.placement on (placement.alignment_id, placement.correction_id) = (shown.alignment_id, correction.id);

create view runs as
with covered as (
    select run_id, passage_id, passage.alignment_id = alignment.id as is_current
    from store.alignment join store.passage on passage.id = passage_id
    union all
    select labelling.run_id, passage_id, passage.alignment_id = alignment.id and label_run_id = labelling.run_id
    from store.labelling
    join store.alignment on alignment.id = labelling.alignment_id
    join store.passage on passage.id = passage_id
    union all
    select measuring.run_id, passage_id, passage.alignment_id = alignment.id and measure_run_id = measuring.run_id
    from store.measuring
    join store.alignment on alignment.id = measuring.alignment_id
    join store.passage on passage.id = passage_id
)
select
    run.id as run_id,
    run.name,
    run.kind,
    (
        select string_agg(parent.name, ', ' order by parent.name)
        from store.run_parent join store.run as parent on parent.id = parent_id
        where run_parent.run_id = run.id
    ) as parent,
    count(distinct passage_id) as passages,
    count(*) filter (where is_current) as current_passages,
    run.parameters,
    run.created_at
from store.run left join covered on covered.run_id = run.id
group by run.id;
