-- Measures and scores are kept as whole ten-thousandths, the least integer standing for none.
create function store.amount(amounts integer[], slot integer) returns double precision immutable parallel safe
return nullif(amounts[slot + 1], -2147483648) / 1e4::double precision;

-- `words` less its measures, with the block and slot by which a search finds them.
-- It joins eight relations, which is as many as PostgreSQL will reorder.
create view store.shown_word as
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
        get_byte(label.syllables, word.slot) as syllables,
        nullif(get_byte(label.levels, word.slot), 0) as level,
        case when word.status = 'aligned' then
            get_bit(store.amended(label.emphatic, fix.relabelled, fix.emphatic), word.slot) = 1
        end as emphatic,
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

-- `words` has an outer join for each measure, so a query reads only the measures that it names.
do $$
declare
    measures text[] := array[
        ['pause_before_s', 's', 'The gap since the speaker''s previous word'],
        ['pause_after_s', 's', 'The gap until the speaker''s next word'],
        ['silence_after_s', 's', 'The gap until anyone speaks'],
        ['since_pause_s', 's', 'From the speaker''s last pause of 0.2 s to the word''s end'],
        ['word_s', 's', 'The word''s duration'],
        ['word_stretch', 'log2', 'That over what is usual for its phones and speaker'],
        ['last_vowel_s', 's', 'The last vowel''s duration'],
        ['last_vowel_stretch', 'log2', 'That over what is usual for it and the speaker'],
        ['rhyme_s', 's', 'From the start of the last vowel to the word''s end'],
        ['rhyme_stretch', 'log2', 'That over what is usual for its phones and speaker'],
        ['onset_stretch', 'log2', 'The same for all that precedes the last vowel'],
        ['longest_vowel_s', 's', 'The longest vowel''s duration'],
        ['tempo_change', 'log2', 'The next three words'' stretch less the last three''s'],
        ['f0_hz', 'Hz', 'The mean pitch'],
        ['f0_mean_st', 'semitones', 'The mean pitch over the speaker''s baseline'],
        ['f0_min_st', 'semitones', 'The lowest pitch over the speaker''s baseline'],
        ['f0_max_st', 'semitones', 'The highest pitch over the speaker''s baseline'],
        ['f0_first_st', 'semitones', 'The first pitch over the speaker''s baseline'],
        ['f0_last_st', 'semitones', 'The last pitch over the speaker''s baseline'],
        ['f0_range_st', 'semitones', 'The highest pitch less the lowest'],
        ['f0_slope', 'semitones/s', 'The slope of a line through the word''s pitch'],
        ['f0_end_slope', 'semitones/s', 'The same through its last 0.15 s of voice'],
        ['f0_reset_st', 'semitones', 'The first pitch after the word less the last before'],
        ['f0_accent', 'deviations', 'How far the pitch stands out from that around it'],
        ['voiced_s', 's', 'How long the word has a pitch'],
        ['rms_db', 'dB', 'The RMS energy, where full scale is 0'],
        ['energy_mean_db', 'dB', 'The RMS energy over the speaker''s usual level'],
        ['energy_max_db', 'dB', 'The loudest frame over the speaker''s usual level'],
        ['energy_end_db', 'dB', 'The last 0.1 s over the speaker''s usual level'],
        ['energy_reset_db', 'dB', 'The next word''s loudest frame less this word''s'],
        ['energy_accent', 'deviations', 'How far the energy stands out from that around it'],
        ['speaker_change', 'boolean', 'Someone else speaks before the speaker goes on'],
        ['others_after_s', 's', 'How long others speak before the speaker goes on'],
        ['overlap', '0 to 1', 'The share of the word during which others speak'],
        ['turn_s', 's', 'From the last change of speaker to the word''s end']
    ];
    measure text[];
    columns text := '';
    joins text := '';
begin
    foreach measure slice 1 in array measures loop
        columns := columns || format(
            ', store.amount(%1$I.amounts, word.slot)%2$s as %1$I',
            measure[1], case when measure[2] = 'boolean' then ' > 0' end
        );
        joins := joins || format(
            ' left join store.block_measure as %1$I '
            'on (%1$I.measure, %1$I.block_id, %1$I.run_id) = (%1$L, word.block_id, word.measure_run_id)', measure[1]
        );
    end loop;
    execute format($view$
        create view words as
        select
            book, passage, chapter, speaker, genre, sentence_id, position, word.word, spoken, status, confidence,
            start_s, end_s, syllables, standard_duration, level, emphatic, prominence, duration_s, lowercase,
            punctuation, number, print_emphasis, guessed, speaker_label, passage_id, corrected, excluded %s
        from store.shown_word as word %s
    $view$, columns, joins);
    foreach measure slice 1 in array measures loop
        execute format('comment on column words.%I is %L', measure[1], format('%s (%s)', measure[3], measure[2]));
    end loop;
end $$;
