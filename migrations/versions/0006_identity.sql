-- A recording is known by its sound, and a passage shows only the content that it has now.

alter table store.revision
    add column sound text,
    add column timeline text,
    add column alignment_file text,
    add column imported boolean not null default false,
    add column superseded boolean not null default false,
    add column recording text generated always as (substring(digest from '^(\w+)\+')) stored,
    add column content text generated always as (substring(digest from '(\w+):')) stored;
create index revision_recording_idx on store.revision (recording);
create index revision_content_idx on store.revision (content);
create index alignment_duration_idx on store.alignment (duration_s);
create index revision_sound_idx on store.revision (sound);
-- A path can be longer than a B-tree's key.
create index revision_audio_idx on store.revision using hash (audio);
create index revision_alignment_file_idx on store.revision using hash (alignment_file);

update store.revision set imported = true
where id in (select revision_id from store.alignment join store.run on run.id = run_id where parameters ? 'import');

-- Of a passage's ingested revisions, and of its imported ones, the one that it shows stands, or else the last.
update store.revision set superseded = true
where id not in (
    select distinct on (revision.passage_id, imported) revision.id
    from store.revision
    join store.passage on passage.id = revision.passage_id
    left join store.alignment on alignment.revision_id = revision.id
    order by revision.passage_id, imported, (alignment.id = passage.alignment_id) is true desc,
        alignment.id desc nulls last
);

update store.revision set superseded = true
from store.passage
join store.alignment on alignment.id = passage.alignment_id
join store.revision as present on present.id = alignment.revision_id
where revision.passage_id = passage.id and revision.recording <> present.recording;

create unique index revision_standing_idx on store.revision (passage_id, imported) where not superseded;

-- Without this, a corpus in which nobody chose a label run would go on with another method than it began with.
update store.run set chosen_at = created_at
where id = (select min(id) from store.run where kind = 'label')
    and not exists (select from store.run where chosen_at is not null);

create table store.lexicon (
    digest text primary key,
    entries jsonb not null
);

create or replace view store.shown as
select id as passage_id, alignment_id, label_run_id, measure_run_id
from store.passage
where alignment_id is not null and store.chosen_run() is null
union all (
    select distinct on (alignment.passage_id) alignment.passage_id, alignment.id, labelling.run_id, measuring.run_id
    from store.chosen_run() as chosen, store.alignment
    join store.revision on revision.id = alignment.revision_id
    join store.passage on passage.id = alignment.passage_id
    left join store.alignment as present on present.id = passage.alignment_id
    left join store.labelling on labelling.alignment_id = alignment.id
    left join store.run on run.id = labelling.run_id
    left join store.measuring on measuring.alignment_id = alignment.id
    left join store.run_parent as used on (used.run_id, used.parent_id) = (labelling.run_id, measuring.run_id)
    where store.chosen_run() is not null and chosen in (alignment.run_id, labelling.run_id, measuring.run_id)
        and (not revision.superseded or alignment.run_id = chosen)
    order by
        alignment.passage_id, alignment.id = present.id desc, alignment.revision_id = present.revision_id desc,
        revision.superseded,
        alignment.id desc, labelling.run_id = passage.label_run_id desc, run.chosen_at desc nulls last, run.id desc,
        (used.run_id = chosen) is true desc, measuring.run_id = passage.measure_run_id desc, measuring.run_id desc
);
