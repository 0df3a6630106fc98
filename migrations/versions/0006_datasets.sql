-- Datasets remember their splits by id, keep repeated sentences for exports of speech, and can be dropped.

-- Ids outlast a change of name. The names that `dataset_group` holds for a corpus are no longer read.
create table store.dataset_speaker (
    dataset_id integer references store.dataset on delete cascade,
    speaker_id integer references store.speaker on delete cascade,
    split store.split not null,
    primary key (dataset_id, speaker_id)
);
create index dataset_speaker_speaker_id_idx on store.dataset_speaker (speaker_id);

insert into store.dataset_speaker
select distinct on (dataset.id, speaker_id) dataset.id, speaker_id, split
from store.dataset
join store.dataset_version as version on version.dataset_id = dataset.id
join store.example on example.version_id = version.id
join store.sentence on sentence.id = example.sentence_id
where unit <> 'sentence'
order by dataset.id, speaker_id, version.number desc;

alter table store.example add column repeated boolean not null default false;
alter table store.dataset add column selection json;

create or replace view examples as
select dataset.name as dataset, version.number as version, split, sentence_id, content::json
from store.dataset
join store.dataset_version as version on version.dataset_id = dataset.id
join store.example on example.version_id = version.id
where not repeated;

-- The name is kept as a digest, because it may have to be erased.
create table store.dropped_version (
    name_digest bytea,
    number integer,
    primary key (name_digest, number)
);
create trigger never_changes before update or delete or truncate on store.dropped_version
execute function store.refuse_update();

create function store.name_digest(name text) returns bytea stable
return sha256(convert_to(name, 'UTF8'));

create function store.check_number() returns trigger language plpgsql as $$
begin
    if exists (
        select from store.dataset join store.dropped_version on name_digest = store.name_digest(name)
        where id = new.dataset_id and number = new.number
    ) then
        raise integrity_constraint_violation using message = 'the number of a dropped version is never used again';
    end if;
    return new;
end $$;

create trigger has_a_new_number before insert on store.dataset_version for each row
execute function store.check_number();

-- A version is deleted whole: its own row takes all the others with it, and they cannot go without it.
create function store.drop_version() returns trigger language plpgsql as $$
begin
    delete from store.example where version_id = old.id;
    insert into store.dropped_version
    select store.name_digest(name), old.number from store.dataset where id = old.dataset_id;
    return null;
end $$;

create function store.check_dropped() returns trigger language plpgsql as $$
begin
    if exists (select from store.dataset_version where id in (select version_id from deleted)) then
        raise integrity_constraint_violation using message = 'a dataset version is only ever deleted whole';
    end if;
    return null;
end $$;

drop trigger never_changes on store.dataset_version;
create trigger never_changes before truncate on store.dataset_version execute function store.refuse_update();
create trigger goes_whole after delete on store.dataset_version for each row execute function store.drop_version();

do $$
declare
    name text;
begin
    foreach name in array array['dataset_run', 'dataset_source', 'dataset_export'] loop
        execute format(
            'alter table store.%1$I drop constraint %2$I, add constraint %2$I
            foreign key (version_id) references store.dataset_version on delete cascade',
            name, name || '_version_id_fkey'
        );
    end loop;
    foreach name in array array['dataset_run', 'dataset_source', 'example'] loop
        execute format(
            'drop trigger never_changes on store.%1$I;
            create trigger never_changes before update or truncate on store.%1$I
            execute function store.refuse_update();
            create trigger goes_with_its_version after delete on store.%1$I referencing old table as deleted
            execute function store.check_dropped()', name
        );
    end loop;
end $$;

-- Erasing alone may delete or rewrite what otherwise never changes. It says so for its own transaction.
create function store.erasing() returns boolean stable
return current_setting('emphora.erasing', true) is not distinct from 'on';

drop trigger never_changes on store.correction;
create trigger never_changes before delete or truncate on store.correction
for each statement when (not store.erasing()) execute function store.refuse_update();

drop trigger never_changes on store.document;
create trigger never_changes before update on store.document
for each statement when (not store.erasing()) execute function store.refuse_update();

drop trigger never_changes on store.run;
create trigger never_changes before update of kind, parameters, digest on store.run
for each statement when (not store.erasing()) execute function store.refuse_update();

-- A name's splits go only with the name, which its versions hold in place, or with what they are splits of.
drop trigger never_changes on store.dataset;
create trigger never_changes before update of id, name, holds, unit or truncate on store.dataset
execute function store.refuse_update();

alter table store.dataset_group drop constraint dataset_group_dataset_id_fkey,
    add constraint dataset_group_dataset_id_fkey foreign key (dataset_id) references store.dataset on delete cascade;

drop trigger never_changes on store.dataset_group;
do $$
declare
    name text;
begin
    foreach name in array array['dataset_group', 'dataset_speaker'] loop
        -- A cascade runs inside a trigger, and a plain `delete` does not.
        execute format(
            'create trigger never_changes before update or truncate on store.%1$I
            execute function store.refuse_update();
            create trigger goes_with_its_owner before delete on store.%1$I for each statement
            when (pg_trigger_depth() = 0 and not store.erasing()) execute function store.refuse_update()', name
        );
    end loop;
end $$;
