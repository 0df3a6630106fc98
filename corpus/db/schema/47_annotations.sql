create or replace view annotations as
select
    book.title as book,
    passage.name as passage,
    case when annotation.unit = 'speaker' then annotation.subject else speaker.name end as speaker,
    word.sentence_id,
    case when annotation.unit = 'word' then place.position end as position,
    case annotation.unit
        when 'word type' then annotation.subject
        when 'word' then coalesce(
            word.word, (select words[annotation.first_word] from store.wording where id = annotation.wording_id)
        )
    end as word,
    annotation.name,
    annotation.value,
    annotating.author,
    annotation.unit as attached_to,
    case
        when case annotation.unit
            when 'word type' then exists (select from store.word where lowercase = annotation.subject offset 0)
            when 'speaker' then exists (
                select from store.speaker join store.passage on passage.id = speaker.passage_id
                where speaker.name = annotation.subject and passage.alignment_id is not null
            )
            when 'passage' then shown.alignment_id is not null
            else place.position is not null
        end then 'applied'
        else 'unplaced'
    end as state,
    annotation.source,
    annotating.created_at,
    annotation.passage_id
from store.annotation
join store.annotating on annotating.id = annotation.made_by
left join store.passage on passage.id = annotation.passage_id
left join store.book on book.id = passage.book_id
left join store.shown on shown.passage_id = annotation.passage_id
left join store.annotation_place as place
    on (place.annotation_id, place.alignment_id) = (annotation.id, shown.alignment_id)
left join store.word on (word.block_id, word.position) = (place.block_id, place.position)
left join store.speaker on speaker.id = word.speaker_id
where annotation.replaced_by is null;

comment on view annotations is 'A row per value that a person has attached, with each author''s side by side.';
comment on column annotations.book is 'The title of the passage''s book; null for a speaker or a word type';
comment on column annotations.passage is 'The passage''s name; null for a speaker or a word type';
comment on column annotations.speaker is 'The annotated speaker, or who says the annotated word or sentence';
comment on column annotations.sentence_id is 'The annotated sentence, or the annotated word''s, in the run shown';
comment on column annotations.position is 'The annotated word''s position in the run shown; null for anything but a word, and if unplaced';
comment on column annotations.word is 'The annotated word or word type';
comment on column annotations.name is 'The column that the value belongs to';
comment on column annotations.value is 'The value, as text';
comment on column annotations.author is 'Who attached it';
comment on column annotations.attached_to is 'speaker, passage, sentence, word or word type';
comment on column annotations.state is 'applied, or unplaced while the corpus lacks what it is about';
comment on column annotations.source is 'The file that it came from, or else task or edited';
comment on column annotations.created_at is 'When it was attached';
comment on column annotations.passage_id is 'Identifies the passage';

comment on view speakers is 'A row per speaker, with the columns that are attached to people.';
comment on column speakers.speaker is 'The speaker''s name, as in the other views';
comment on column speakers.passages is 'Number of passages in which the speaker speaks';
comment on column speakers.pitch_floor_hz is 'The lowest pitch that is looked for, if `measure --pitch-range` has set it';
comment on column speakers.pitch_ceiling_hz is 'The highest pitch that is looked for, if `measure --pitch-range` has set it';
