-- The columns of `words` that are in no catalogued layer, with the keys by which the layers' values are found.
create or replace view store.shown_word as
select
    book, passage, chapter, speaker, genre, sentence_id, position, word, spoken, status, confidence, start_s, end_s,
    syllables, case when status = 'aligned' then store.seconds(start_s, end_s, syllables) end as standard_duration,
    level, emphatic, prominence, store.seconds(start_s, end_s) as duration_s, lowercase, punctuation, number,
    print_emphasis, guessed, speaker_label, passage_id, corrected, excluded, block_id, slot, measure_run_id,
    alignment_id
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
        shown.measure_run_id,
        shown.alignment_id
    from store.shown
    join store.block on block.alignment_id = shown.alignment_id
    left join store.shown_label as label on (label.block_id, label.run_id) = (block.id, shown.label_run_id)
    left join store.block_correction as fix on fix.block_id = block.id
    left join store.passage on passage.id = shown.passage_id
    left join store.book on book.id = passage.book_id
    join store.word on word.block_id = block.id
    left join store.speaker on speaker.id = word.speaker_id
) as word;
