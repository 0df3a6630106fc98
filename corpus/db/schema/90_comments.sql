comment on view books is 'A row per book: a title and its reader.';
comment on view passages is 'A row per recording, with the quality of its alignment.';
comment on view sentences is 'A row per sentence, with its tokens and its emphatic pattern.';
comment on view words is 'A row per printed word. SET emphora.run = ''NAME'' shows another run in every view.';
comment on view syllables is 'A row per syllable of a spoken word. It joins words on sentence_id and position.';
comment on view phones is 'A row per phone. It joins words on sentence_id and position.';
comment on view unmatched_speech is 'A row per stretch of speech that is not in the text.';
comment on view events is 'A row per mark or timestamp of a transcript, such as (laughs), which nobody said as a word.';
comment on view corrections is 'A row per correction that a person made, undone or not.';
comment on view runs is 'A row per run, current or not.';

-- A comment with no view is for every column of that name that has no comment of its own.
do $$
declare
    relation text;
    field text;
    meaning text;
begin
    for relation, field, meaning in
        select distinct on (table_name, column_name) table_name, column_name, comments.body
        from information_schema.columns
        join (values
            (null, 'book', 'The book''s title'),
            (null, 'book_id', 'Identifies the book'),
            (null, 'passage', 'The file''s stem, or a table''s recording name'),
            (null, 'passage_id', 'Identifies the passage'),
            (null, 'chapter', 'Groups passages that are clips of one reading; otherwise the passage'),
            (null, 'speaker', 'The reader or the person behind a turn label; where none is named, the book''s title or book/passage:label'),
            (null, 'reader', 'Who reads the book'),
            (null, 'genre', 'The book''s genre'),
            (null, 'language', 'A language code, such as en'),
            (null, 'sentence_id', 'Identifies the sentence in the corpus'),
            (null, 'position', 'The word''s place in its passage, from 1'),
            (null, 'word', 'The word as printed, less the punctuation around it'),
            (null, 'start_s', 'Start, in seconds of the original file'),
            (null, 'end_s', 'End, in seconds of the original file'),
            (null, 'duration_s', 'Length in seconds'),
            (null, 'words', 'Number of printed words, spoken or not'),
            (null, 'passages', 'Number of passages'),
            (null, 'alignment_run_id', 'The run_id of the alignment shown'),
            (null, 'label_run_id', 'The run_id of the labels shown'),
            (null, 'excluded', 'A person excluded the sentence'),
            (null, 'syllable', 'The syllable''s place in its word, from 1'),
            (null, 'stress', 'The syllable''s lexical stress: 0 none, 1 primary, 2 secondary; null if unknown'),
            ('books', 'title', 'The same as book'),
            ('books', 'author', 'Who wrote the text'),
            ('books', 'license', 'The terms of use'),
            ('books', 'source', 'Where the recording comes from'),
            ('books', 'spoken_words', 'Number of aligned and doubtful words'),
            ('passages', 'audio', 'Path of the audio file, if there is one'),
            ('passages', 'sentences', 'Number of sentences, spoken or not'),
            ('passages', 'aligned', 'Number of words timed and trusted'),
            ('passages', 'doubtful', 'Number of words timed but not trusted'),
            ('passages', 'unspoken', 'Number of words not found in the audio'),
            ('passages', 'guessed', 'Number of spoken words whose pronunciation was guessed'),
            ('passages', 'unmatched_s', 'Seconds of speech that is not in the text'),
            ('passages', 'emphatic', 'Number of emphatic words'),
            ('passages', 'recogniser', 'The model that wrote the text, under --transcribe; null for a text of yours'),
            ('passages', 'sentence_source', 'What the sentence breaks come from, such as text or pauses'),
            ('passages', 'char_start', 'Where the passage starts in its text, in characters from 0'),
            ('passages', 'char_end', 'Where the passage ends in its text'),
            ('passages', 'revision', 'A hash of the content, and its language'),
            ('passages', 'alignment_run', 'Name of the alignment run shown'),
            ('passages', 'label_run', 'Name of the label run shown'),
            ('passages', 'measure_run', 'Name of the measure run shown; null until the passage is measured'),
            ('passages', 'measure_run_id', 'The run_id of the measures shown'),
            ('passages', 'corrections', 'Number of corrections that apply'),
            ('sentences', 'corrected', 'A person set the label or a boundary of one of its words'),
            ('sentences', 'number', 'The sentence''s place in its passage, from 1'),
            ('sentences', 'text', 'The sentence as printed, on one line'),
            ('sentences', 'usable', 'Every word is aligned, no other speech but a noted sound falls inside, and it is not excluded'),
            ('sentences', 'partial', 'An imported clip holds only part of this sentence'),
            ('sentences', 'pattern', 'A character per word: 1 emphatic, 0 not, - no label'),
            ('sentences', 'levels', 'The level of each word'),
            ('sentences', 'emphatic', 'Whether each word is emphatic'),
            ('sentences', 'standard_durations', 'The standard duration of each word'),
            ('sentences', 'tokens', 'Words and punctuation marks'),
            ('sentences', 'is_word', 'Whether each token is a word'),
            ('sentences', 'char_starts', 'Where each token starts in the text, in characters from 0'),
            ('sentences', 'char_ends', 'Where each token ends in the text'),
            ('words', 'spoken', 'The word as read aloud'),
            ('words', 'status', 'aligned; doubtful (timed, not trusted); unspoken'),
            ('words', 'confidence', 'From 0 to 1; null where an import gave none'),
            ('words', 'syllables', 'Number of syllables; null if unspoken, or if it has none that can be counted'),
            ('words', 'standard_duration', 'Seconds per syllable; null unless aligned, with counted syllables'),
            ('words', 'level', 'Emphatic level from 1 to 30; null unless aligned, with counted syllables'),
            ('words', 'emphatic', 'Whether the word is emphatic; null unless aligned, and under the paper''s method where it has no level'),
            ('words', 'prominence', 'A real score, for label methods that give one; null under Algorithm 1'),
            ('words', 'lowercase', 'The word in lower case, with straight apostrophes'),
            ('words', 'punctuation', 'The marks between this word and the next in its sentence; may be empty'),
            ('words', 'number', 'The word''s place in its sentence, from 1'),
            ('words', 'print_emphasis', 'The author set it in italics'),
            ('words', 'guessed', 'Its pronunciation was guessed from its spelling'),
            ('words', 'speaker_label', 'The turn''s label in the transcript; it means nothing in other passages'),
            ('words', 'corrected', 'A person set its label, or a boundary of it or of its phones'),
            ('events', 'number', 'The event''s place in its passage, from 1'),
            ('events', 'kind', 'sound, such as a laugh; pause; unclear speech; comment; timestamp'),
            ('events', 'text', 'The mark as it was written'),
            ('events', 'start_s', 'Its start if it is timed, or else the end of the word before; null if that is unspoken'),
            ('events', 'end_s', 'Its end if it is timed, or else the start of the word after; null if that is unspoken'),
            ('events', 'timed', 'The file gives its times'),
            ('events', 'position', 'The position of the word before it; 0 before the first'),
            ('events', 'sentence_id', 'The sentence that it stands in or next to'),
            ('corrections', 'correction_id', 'The number that `emphora corrections undo` takes'),
            ('corrections', 'kind', 'label; start or end, of a word, or the end of a phone; exclude, a sentence'),
            ('corrections', 'phone_number', 'For a boundary inside a word, the place of the phone that ends there; else null'),
            ('corrections', 'phones', 'For a boundary inside a word, the two phones that meet there; else null'),
            ('corrections', 'text', 'The word or sentence, as it was printed then'),
            ('corrections', 'was', 'The label or time that the author saw'),
            ('corrections', 'value', 'The label or time that the author set'),
            ('corrections', 'state', 'applied; replaced by a later one; unplaced in the run shown; undone'),
            ('corrections', 'author', 'Who made it'),
            ('corrections', 'created_at', 'When it was made'),
            ('corrections', 'source', 'The TextGrid that it came from, if any'),
            ('corrections', 'undone_by', 'Who undid it'),
            ('corrections', 'undone_at', 'When it was undone'),
            ('corrections', 'sentence_id', 'Its sentence in the run shown; null if unplaced or undone'),
            ('corrections', 'position', 'Its first word in the run shown; null if unplaced or undone'),
            ('phones', 'phone', 'The symbol: ARPAbet in English, IPA in other languages, or whatever an import used'),
            ('phones', 'phone_number', 'The phone''s place in its word, from 1'),
            ('phones', 'ipa', 'The phone in IPA, without a mark of stress; null for noise, or in an unknown phone set'),
            ('phones', 'is_vowel', 'The phone is a vowel, or a consonant marked as syllabic'),
            ('syllables', 'phones', 'The symbols of its phones, with spaces between them; null if no phones show it'),
            ('syllables', 'ipa', 'The syllable in IPA, without a mark of stress'),
            ('syllables', 'vowel', 'The symbol of the phone that is its nucleus'),
            ('syllables', 'start_s', 'Start, in seconds of the original file; null inside a word without phones'),
            ('syllables', 'end_s', 'End, in seconds of the original file; null inside a word without phones'),
            ('runs', 'run_id', 'Identifies the run'),
            ('runs', 'name', 'The name that --run and emphora.run take'),
            ('runs', 'kind', 'The layer: alignment, measure, label or another'),
            ('runs', 'parent', 'The runs that a measure or label run is made from'),
            ('runs', 'current_passages', 'Number of passages for which this run is the current one'),
            ('runs', 'parameters', 'The recipe: parameters, and versions of algorithms and models'),
            ('runs', 'created_at', 'When the run was made')
        ) as comments (view_name, name, body)
            on comments.name = column_name and coalesce(view_name, table_name) = table_name
        where table_schema = current_schema
            and table_name in (
                'books', 'passages', 'sentences', 'words', 'syllables', 'phones', 'unmatched_speech', 'corrections',
                'runs', 'events'
            )
            and (table_name, column_name) not in (select view, name from store.view_column)
        order by table_name, column_name, view_name nulls last
    loop
        execute format('comment on column %I.%I is %L', relation, field, meaning);
    end loop;
end $$;
