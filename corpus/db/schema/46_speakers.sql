-- The columns that are attached to speakers are added where the comment marks their place.

create or replace view speakers as
select speaker, passages, pitch_floor_hz, pitch_ceiling_hz /* columns */
from (
    select speaker.name as speaker, count(distinct speaker.passage_id) as passages,
        max(pitch_floor_hz) as pitch_floor_hz, max(pitch_ceiling_hz) as pitch_ceiling_hz
    from store.shown
    join store.alignment on alignment.id = shown.alignment_id
    join store.speaker on speaker.passage_id = shown.passage_id
    where exists (
        select from store.sentence where speaker_id = speaker.id and transcript_id = alignment.transcript_id
    )
    group by speaker.name
) as person;
