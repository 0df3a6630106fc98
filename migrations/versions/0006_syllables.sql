-- A word whose syllables cannot be counted is stored with 0 syllables and level 0, and shows null for both.

-- Whether a word is emphatic, once corrected. It has a label if it has a level or a score, or a person gave it one.
create function store.word_label(
    slot integer, levels bytea, scored bit varying, labels bit varying, relabelled bit varying, emphatic bit varying
) returns boolean immutable parallel safe
return case when get_byte(levels, slot) > 0 or get_bit(scored, slot) = 1 or get_bit(relabelled, slot) = 1 then
    get_bit(store.amended(labels, relabelled, emphatic), slot) = 1
end;

create or replace function store.check_labels() returns trigger language plpgsql as $$
begin
    if exists (
        select from added,
            lateral (select aligned from store.block where id = block_id limit 1) as block,
            lateral (select bit_or(digit) as levelled from unnest(level_masks) as digit) as levels,
            lateral (select bit_or(digit) as counted from unnest(syllable_masks) as digit) as syllables
        where levelled <> aligned & counted
            or scored & aligned <> scored
            or emphatic & coalesce(scored, levelled) <> emphatic
    ) then
        raise check_violation using
            message = 'aligned words with syllables have levels, and only a word with a level or a score has a label';
    end if;
    return null;
end $$;

create or replace function store.durations(
    slots integer[], starts double precision[], ends double precision[], syllables bytea default ''
) returns double precision[] language plpgsql immutable strict parallel safe as $$
declare
    durations double precision[] := '{}';
begin
    for nth in 1 .. cardinality(slots) loop
        durations[nth] := store.seconds(
            starts[nth], ends[nth],
            case when syllables = '' then 1 else nullif(get_byte(syllables, slots[nth]), 0) end
        );
    end loop;
    return durations;
end $$;

create or replace view store.shown_word as
select
    book, passage, chapter, speaker, genre, sentence_id, position, word, spoken, status, confidence, start_s, end_s,
    syllables, case when status = 'aligned' then store.seconds(start_s, end_s, syllables) end as standard_duration,
    level, emphatic, prominence, store.seconds(start_s, end_s) as duration_s, lowercase, punctuation, number,
    print_emphasis, guessed, speaker_label, passage_id, corrected, excluded, block_id, slot, measure_run_id
from (
    select
        book.title as book,
        passage.name as passage,
        passage.chapter,
        speaker.name as speaker,
        book.genre,
        word.sentence_id,
        word.position,
        word.word,
        word.spoken,
        word.status,
        word.confidence,
        store.retimed(word.start_s, word.slot, fix.slots, fix.starts) as start_s,
        store.retimed(word.end_s, word.slot, fix.slots, fix.ends) as end_s,
        nullif(get_byte(label.syllables, word.slot), 0) as syllables,
        nullif(get_byte(label.levels, word.slot), 0) as level,
        store.word_label(
            word.slot, label.levels, label.scored, label.emphatic, fix.relabelled, fix.emphatic
        ) as emphatic,
        store.amount(label.prominence, word.slot) as prominence,
        word.lowercase,
        word.punctuation,
        word.number,
        word.print_emphasis,
        word.guessed,
        nullif(speaker.label, '') as speaker_label,
        shown.passage_id,
        (get_bit(fix.corrected, word.slot) = 1) is true as corrected,
        (word.sentence_id = any(fix.excluded_sentences)) is true as excluded,
        word.block_id,
        word.slot,
        shown.measure_run_id
    from store.shown
    join store.block on block.alignment_id = shown.alignment_id
    left join store.block_label as label on (label.block_id, label.run_id) = (block.id, shown.label_run_id)
    left join store.block_correction as fix on fix.block_id = block.id
    left join store.passage on passage.id = shown.passage_id
    left join store.book on book.id = passage.book_id
    join store.word on word.block_id = block.id
    left join store.speaker on speaker.id = word.speaker_id
) as word;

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

comment on column words.syllables is 'Number of syllables; null if unspoken, or if it has none that can be counted';
comment on column words.standard_duration is 'Seconds per syllable; null unless aligned, with counted syllables';
comment on column words.level is 'Emphatic level from 1 to 30; null unless aligned, with counted syllables';
comment on column words.emphatic is
    'Whether the word is emphatic; null unless aligned, and under the paper''s method where it has no level';
