-- corpus/db/views.py adds the catalogue's columns at the marks.
--
-- Speed rests on three things. Whatever a block's words share is worked out once, in `block`, so that a word
-- needs one look-up. An outer join to a key costs nothing in a query that uses none of its columns. And
-- PostgreSQL computes the columns of an outer join's right side as early as it can: the join to `(select)`,
-- which changes no row, keeps it from carrying a block's whole arrays along with each word into a sort.
--
-- `word` and the seven relations in `block` are as many as PostgreSQL will reorder. With more, a query of a
-- few words would first go through every block.
create or replace view words as
select word.* from (select) as anchor left join (
    select
        block.book,
        block.passage,
        block.chapter,
        speaker.name as speaker,
        block.genre,
        word.sentence_id,
        word.position,
        word.word,
        word.spoken,
        word.status,
        word.confidence,
        store.retimed(word.start_s, word.slot, block.slots, block.starts) as start_s,
        store.retimed(word.end_s, word.slot, block.slots, block.ends) as end_s,
        nullif(get_byte(block.syllables, word.slot), 0) as syllables,
        case when word.status = 'aligned' then store.word_seconds(
            word.start_s, word.end_s, word.slot, block.slots, block.starts, block.ends,
            nullif(get_byte(block.syllables, word.slot), 0)
        ) end as standard_duration,
        nullif(get_byte(block.levels, word.slot), 0) as level,
        case
            when block.labelled is null then null
            when get_byte(block.relabelled, word.slot) = ascii('1') then
                get_byte(block.set_emphatic, word.slot) = ascii('1')
            when get_byte(block.labelled, word.slot) = ascii('1') then
                get_byte(block.emphatic, word.slot) = ascii('1')
        end as emphatic,
        store.amount(block.prominence, word.slot) as prominence,
        store.word_seconds(word.start_s, word.end_s, word.slot, block.slots, block.starts, block.ends) as duration_s,
        word.lowercase,
        word.punctuation,
        word.number,
        word.print_emphasis,
        word.guessed,
        nullif(speaker.label, '') as speaker_label,
        block.passage_id,
        (get_byte(block.corrected, word.slot) = ascii('1')) is true as corrected,
        (word.sentence_id = any(block.excluded_sentences)) is true as excluded
        /* columns */
    from store.word
    left join (
        select
            block.id, shown.passage_id, book.title as book, book.genre, passage.name as passage, passage.chapter,
            coalesce(again.levels, own.levels) as levels,
            coalesce(again.syllables, own.syllables) as syllables,
            coalesce(again.prominence, own.prominence) as prominence,
            coalesce(again.labelled, own.labelled) as labelled,
            coalesce(again.emphatic, own.emphatic) as emphatic,
            fix.relabelled, fix.emphatic as set_emphatic, fix.corrected, fix.slots, fix.starts, fix.ends,
            fix.excluded_sentences
            /* editions */
        from store.shown
        join store.block on block.alignment_id = shown.alignment_id
        left join store.passage on passage.id = shown.passage_id
        left join store.book on book.id = passage.book_id
        left join (
            select
                block_id, run_id, prominence, store.padded(levels) as levels, store.padded(syllables) as syllables,
                store.digits(coalesce(scored, store.levelled(level_masks))) as labelled,
                store.digits(emphatic) as emphatic
            from store.block_label
        ) as own on (own.block_id, own.run_id) = (block.id, shown.label_run_id)
        left join (
            select
                block_id, run_id, prominence, store.padded(levels) as levels, store.padded(syllables) as syllables,
                store.digits(coalesce(scored, store.levelled(level_masks))) as labelled,
                store.digits(emphatic) as emphatic
            from store.corrected_label
        ) as again on (again.block_id, again.run_id) = (block.id, shown.label_run_id)
        left join (
            select
                block_id, slots, starts, ends, excluded_sentences, store.digits(relabelled) as relabelled,
                store.digits(emphatic) as emphatic, store.digits(corrected) as corrected
            from store.block_correction
        ) as fix on fix.block_id = block.id
        /* runs */
    ) as block on block.id = word.block_id
    left join store.speaker on speaker.id = word.speaker_id
    /* joins */
    where block.id is not null
) as word on true
where word.position is not null;
