-- corpus/db/views.py puts the catalogue's columns, and an outer join for each, at the two marks.
create or replace view words as
select
    book, passage, chapter, speaker, genre, word.sentence_id, position, word, spoken, status, confidence,
    start_s, end_s, syllables, standard_duration, level, emphatic, prominence, duration_s, lowercase,
    punctuation, number, print_emphasis, guessed, speaker_label, passage_id, corrected, excluded
    /* columns */
from store.shown_word as word
/* joins */;
